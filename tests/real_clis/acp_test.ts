// Each ACP preset on its real CLI, through its real bridge where it has one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { allText, assertExit, assertMentions, offlineTest, repl } from "../support/mod.ts";
import { assertSealed, runOn } from "./harness.ts";

/** The bridges need Node 22. Deno stands in for an older one. */
function pathWithNode() {
  const path = Deno.env.get("PATH");
  if (parseInt(execFileSync("node", ["--version"], { encoding: "utf8" }).slice(1)) >= 22) {
    return path;
  }
  const folder = Deno.makeTempDirSync();
  const shim =
    `#!/bin/sh\nexec '${Deno.execPath()}' run -A --no-config "$(readlink -f "$1")" "\${@:2}"`;
  Deno.writeTextFileSync(join(folder, "node"), shim.replace("/bin/sh", "/bin/bash"), {
    mode: 0o755,
  });
  return `${folder}:${path}`;
}

for (const name of Object.keys(CLI_SETUPS)) {
  const options = { scheme: "acp" };
  const env = () => name === "codex" ? { PATH: pathWithNode() } : {};

  offlineTest(`acp:${name} answers with no tool, no leak and one request a call`, async () => {
    const run = await runOn(name, ["--json"], {
      ...options,
      env: env(),
      model: [
        { failure: "overloaded" },
        repl("n = int(await llm_ask(context))\nprint('got', n)"),
        repl("FINAL(n + 1)"),
      ],
      ask: ["41"],
    });
    assertExit(run, 0);
    assert.partialDeepStrictEqual(run.json, { results: 42, usage: { total_tokens: 330 } });
    const [, first, sub, second] = run.requests;
    assert.deepEqual(run.requests.map(({ tools }) => tools), [[], [], [], []]);
    assert.deepEqual(second.messages.slice(0, -2), first.messages);
    assert.equal(first.messages.length, 1);
    assertMentions(first.system, "FINAL");
    assertMentions(allText(sub), run.planted.bait);
    assertSealed(run);
  });

  offlineTest(`acp:${name} soon gives up on a stream that is always cut`, async () => {
    const model = { failure: "cut_stream", text: repl("FINAL('half')") };
    const run = await runOn(name, ["--api-max-retries=0"], { ...options, env: env(), model });
    assertExit(run, 1);
    assert.ok(run.requests.length < 10, `${run.requests.length} requests`);
  });

  offlineTest(`acp:${name} stops at once on a refused login`, async () => {
    const run = await runOn(name, [], {
      ...options,
      env: env(),
      model: { failure: "unauthorized" },
    });
    assertExit(run, 1);
    assertMentions(run.stderr, /log ?in|sign in/i);
    assertSealed(run);
  });
}
