// The documented CI step, on the real claude, with no terminal, no stored login and a read-only home.
import assert from "node:assert/strict";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { assertExit, assertMentions, offlineTest, repl, writeFiles } from "../support/mod.ts";
import { newUser, readOnly, ROOT, sharedCaches } from "./support.ts";

const SCRIPT = join(ROOT, "examples/explain_build.sh");
const TOKEN = { CLAUDE_CODE_OAUTH_TOKEN: "a-dummy-token" };
const KEY = { ANTHROPIC_API_KEY: "a-dummy-key" };
const DIAGNOSE = repl(`[cause] = [line for line in context.splitlines() if line.startswith("error")]
FINAL({"cause": cause, "flaky": "timed out" in cause})`);

async function runStep(error, login, model = DIAGNOSE) {
  await using user = await newUser();
  user.model = model;
  writeFiles(user.dir, { "build.log": `${"compiling\n".repeat(50_000)}${error}\nstopped\n` });
  writeFiles(user.root, { "bin/fast-rlm": `#!/bin/sh\nexec deno run -A '${ROOT}/main.ts' "$@"` });
  chmodSync(join(user.root, "bin/fast-rlm"), 0o755);
  const run = await user.run(["setsid", "--wait", ...readOnly(user.home), SCRIPT, "build.log"], {
    ...sharedCaches(),
    ...login,
    PATH: `${user.root}/bin:${Deno.env.get("PATH")}`,
    ANTHROPIC_BASE_URL: user.loopback.url,
  });
  assert.deepEqual(readdirSync(user.home), []);
  assert.doesNotMatch(run.stdout + run.stderr, /a-dummy/);
  return { ...run, requests: user.loopback.requests };
}

offlineTest(
  "by token, the step explains a failed build, and bills no key that is also set",
  async () => {
    const run = await runStep("error: ##[error]x", { ...TOKEN, ...KEY });
    assertExit(run, 0);
    assert.deepEqual(JSON.parse(run.stdout), { cause: "error: ##[error]x", flaky: false });
    assert.doesNotMatch(run.stdout + run.stderr, /##\[/);
    const { headers } = run.requests[0];
    assert.deepEqual([headers.authorization, headers["x-api-key"]], [
      "Bearer a-dummy-token",
      undefined,
    ]);
  },
);

offlineTest("by key, the step asks for a flaky build to be retried", async () => {
  const run = await runStep("error: the download timed out", KEY);
  assertExit(run, 75);
  assert.equal(run.requests[0].headers["x-api-key"], "a-dummy-key");
});

offlineTest("the step tells a missing login, a refused one and a spent plan apart", async () => {
  const cases = [
    [{}, undefined, 2, "CLAUDE_CODE_OAUTH_TOKEN"],
    [TOKEN, { failure: "unauthorized" }, 1, "the run failed"],
    [TOKEN, { failure: "usage_limit" }, 3, "a limit was reached"],
  ];
  for (const [login, model, code, message] of cases) {
    const run = await runStep("error", login, model);
    assertExit(run, code);
    assertMentions(run.stderr, message);
    assert.equal(run.stdout, "");
  }
});
