import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { basename, resolve } from "node:path";
import { assertAnswer, assertExit, assertMentions, fastRlm, repl } from "../support/mod.ts";

const ANSWER = [repl("print('working')"), repl("FINAL({'é': 1})")];

Deno.test("stdout holds only the answer at full verbosity", async () => {
  const run = await fastRlm(["q", "--verbosity", "full"], { model: ANSWER });
  assertAnswer(run, { é: 1 });
  assertMentions(run.stderr, "working", basename(run.logFile));
  assert.doesNotMatch(run.stderr, /May start|allow-run/);
  assert.deepEqual(run.leftovers, []);
});

Deno.test("--json gives the answer, the log and the usage", async () => {
  const usage = { input: 70, cached: 20, output: 9, reasoning: 4, cost: 0.5 };
  const run = await fastRlm(["q", "--json"], { model: [{ text: repl("FINAL(42)"), usage }] });
  assertExit(run, 0);
  const { log_file, ...rest } = run.json;
  assert.equal(resolve(run.dir, log_file), run.logFile);
  assert.deepEqual(rest, {
    status: "answered",
    results: 42,
    error: null,
    gaps: [],
    notes: [],
    sources: [],
    files: [],
    coverage: null,
    usage: {
      calls: 1,
      prompt_tokens: 70,
      completion_tokens: 9,
      total_tokens: 79,
      cached_tokens: 20,
      reasoning_tokens: 4,
      cost: 0.5,
    },
  });
});

const FAILURES = {
  "a model that fails for good": [["--api-max-retries", "0"], 1, "overloaded"],
  "a missing input": [["--input-file", "absent.log"], 2, "absent.log"],
  "an unknown flag": [["--bogus"], 2, "--bogus"],
};

for (const [cause, [flags, code, reason]] of Object.entries(FAILURES)) {
  Deno.test(`--json reports ${cause}, with exit ${code}`, async () => {
    const run = await fastRlm(["q", "--json", ...flags], { model: { failure: "overloaded" } });
    assertExit(run, code);
    assert.partialDeepStrictEqual(run.json, { status: "failed", results: null });
    assertMentions(run.json.error, reason);
  });
}

Deno.test("a log folder of the user's own gets no .gitignore", async () => {
  const run = await fastRlm(["q"], { files: { "logs/app.log": "" }, model: ANSWER });
  assert.deepEqual(readdirSync(resolve(run.dir, "logs")).sort(), [
    "app.log",
    basename(run.logFile),
  ]);
});
