import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  repl,
  writeFiles,
} from "../support/mod.ts";

Deno.test("config sets, shows and removes a key, keeps the comments, and hides secrets", async () => {
  const folder = Deno.makeTempDirSync();
  const original = `# Mine
max_depth: 2 # shallow
env_variables: { STAGE: a-long-secret }
mcp_servers: { a: { url: "http://localhost/", headers: { Authorization: Bearer-token-here } } }
`;
  writeFiles(folder, { "fast-rlm/config.yaml": original });
  const config = (...args) => fastRlm(["config", ...args], { env: { XDG_CONFIG_HOME: folder } });
  const path = join(folder, "fast-rlm/config.yaml");

  for (const args of [["max_depth", "1"], ["primary-agent", "cli:x?model=1"], ["prefix", "007"]]) {
    assertExit(await config(...args), 0);
  }
  assertMentions(readFileSync(path, "utf8"), "# Mine\nmax_depth: 1 # shallow\n");
  assert.equal((await config("prefix")).stdout, "007\n");
  const all = await config();
  assertMentions(all.stdout, path, "primary_agent: cli:x?model=1", "max_money_spent: 2", "STAGE");
  assert.doesNotMatch(all.stdout, /a-long-secret|token-here/);

  assertRefused(await config("max_depth", "deep"), "max_depth");
  assertRefused(await config("model", "sonnet"), 'did you mean "primary_agent"');
  await config("prefix", "");
  assert.doesNotMatch(readFileSync(path, "utf8"), /prefix|deep/);
});

Deno.test("without a terminal, nothing is asked and no agent is picked", async () => {
  const options = { config: { primary_agent: undefined } };
  assertRefused(await fastRlm(["Why?"], options), "fast-rlm setup", /fast-rlm\/config\.yaml/);
  assertRefused(await fastRlm(["setup"], options), "terminal");
});

Deno.test("the help opens with examples and twelve flags, and completion offers commands and flags", async () => {
  const { stdout } = await fastRlm(["--help"]);
  assert.equal(stdout.match(/Common options:\n([^]*?)\n\n/)[1].match(/^ {2}-/gm).length, 12);
  assert.ok(stdout.indexOf("Examples:") < stdout.indexOf("Usage:"));
  assertMentions((await fastRlm(["completion", "bash"])).stdout, "fast-rlm complete --");
  assertMentions((await fastRlm(["complete", "--", "res"])).stdout, /^resume\t/m);
  assertMentions((await fastRlm(["complete", "--", "--max-mon"])).stdout, "--max-money-spent");
});

Deno.test("completion leaves a path to the shell", async () => {
  assert.equal((await fastRlm(["complete", "--", "why", "ap"])).stdout, ":0\n");
  assertMentions((await fastRlm(["completion", "bash"])).stdout, /^compopt -o default fast-rlm$/m);
});

Deno.test("a step that fails says why", async () => {
  const run = await fastRlm(["q", "--exec-timeout-ms", "300"], {
    model: [repl("while True: pass"), repl("FINAL(1)")],
  });
  assertMentions(run.stderr, /root step 1 \(TimeoutError: the block was stopped after 0.3 s/);
});
