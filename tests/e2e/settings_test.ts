import assert from "node:assert/strict";
import {
  assertAnswer,
  assertMentions,
  assertRefused,
  fastRlm,
  repl,
  scripted,
} from "../support/mod.ts";

Deno.test("flags beat --config, which beats the user's file; no other file counts", async () => {
  const run = await fastRlm(["q", "--config", "my.yaml", "--max-money-spent", "3"], {
    config: { max_money_spent: 1, max_completion_tokens: 1000, max_global_calls: 11 },
    files: {
      "my.yaml": `max_money_spent: 2.5\nmax_completion_tokens: 2222\nprimary_agent: ${
        scripted("b")
      }`,
      "config.yaml": "max_global_calls: 1",
      "deno.json": '{"imports": {"pyodide": "./nothing.ts"}}',
      "package.json": '{"dependencies": {"pyodide": "0.1.0"}}',
    },
    model: (request) => repl(`FINAL("${request.model}")`),
  });
  assertAnswer(run, "b");
  assertMentions(run.stderr, "$3", "2,222 completion", "11 calls");
});

const MISTAKES = {
  "a run with no query": [[], {}, "no query"],
  "a limit out of range": [["q", "--max-concurrency", "0"], {}, "max_concurrency"],
  "a misspelt config key": [["q"], { config: { max_dept: 1 } }, "max_dept", "max_depth"],
  "a config value of the wrong type": [["q"], { config: { max_depth: "deep" } }, "max_depth"],
  "a config file that does not parse": [["q", "--config", "c.yaml"], {
    files: { "c.yaml": "a: [" },
  }, "c.yaml"],
  "a missing config file": [["q", "--config", "absent.yaml"], {}, "absent.yaml"],
  "a misspelt flag": [["q", "--max-dpeth", "1"], {}, "--max-depth"],
  "a limit that is no number": [["q", "--max-money-spent", "lots"], {}, /max.money.spent/],
  "a run with no agent": [["q"], { config: { primary_agent: undefined } }, "--primary-agent"],
  "an unknown agent": [["q", "--primary-agent", "cli:clod?model=m"], {}, "clod", "claude-code"],
  "a malformed schema": [["q", "--output-schema", '{"type": "strng"}'], {}, /schema/i],
  "a log folder that is a file": [["q", "--log-dir", "taken"], { files: { taken: "" } }, "taken"],
};

for (const [mistake, [args, options, ...facts]] of Object.entries(MISTAKES)) {
  Deno.test(`${mistake} is refused before anything is spent`, async () => {
    const run = await fastRlm([...args, "--json"], options);
    assertRefused(run, ...facts);
    assert.partialDeepStrictEqual(run.json, { status: "failed", results: null, log_file: null });
  });
}
