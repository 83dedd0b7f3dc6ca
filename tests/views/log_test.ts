import assert from "node:assert/strict";
import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import {
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  repl,
  writeFiles,
} from "../support/mod.ts";
import { at, call, event, LOG_NAME, logOf, spent } from "./logs.ts";

async function statsOf(events) {
  const run = await fastRlm(["log", "a.jsonl"], { files: { "a.jsonl": logOf(events) } });
  assertExit(run, 0);
  return run.stdout.replace(/ +/g, " ");
}

Deno.test("the statistics of a real run count each call once, by model and by depth", async () => {
  const usage = { input: 1000, cached: 250, output: 10, cost: 0.01 };
  const done = await fastRlm(["q"], {
    model: [{ text: repl("await llm_ask('hi')\nFINAL(await llm_query('go'))"), usage }],
    ask: { text: "hello", usage },
    child: { text: repl("FINAL(1)"), usage },
  });
  const run = await fastRlm(["log", done.logFile, "--stats"]);
  assertMentions(
    run.stdout.replace(/ +/g, " "),
    `Log entries: ${done.log.length}\nTotal runs: 2\nRoot runs: 1\nMax depth: 1\n` +
      "Total tokens: 3,030\nTotal cost: $0.030000\nStatus: answered",
    "root $0.0100 1 0 1,000 25% 10",
    "sub $0.0200 2 0 2,000 25% 20",
    "\n0 $0.0200 2 ",
    "\n1 $0.0100 1 ",
  );
});

Deno.test("a log of the Python package is counted from its steps", async () => {
  const child = { run_id: "b", parent_run_id: "5b1c7e52", depth: 1 };
  const timestamps = (from, to) => ({ llm_call_start: at(from), llm_call_end: at(to) });
  const stats = await statsOf([
    event(0, "execution_result", { step: 0, usage: spent(0, 0, 0) }),
    event(5, "code_generated", {
      ...child,
      step: 1,
      usage: spent(200, 20, 0.5),
      timestamps: timestamps(3, 5),
    }),
    event(6, "code_generated", {
      step: 1,
      usage: spent(100, 10, 0.25),
      timestamps: timestamps(0, 3),
    }),
    event(6, "final_result", { result: 7 }),
  ]);
  assertMentions(stats, "Total tokens: 330\nTotal cost: $0.750000", "answered", "2 0 300 0% 30 5s");
});

const COSTS = {
  "no known cost": [[spent(1, 1, null)], "Total cost: unknown", "big unknown"],
  "an estimate": [[spent(1, 1, 2, { cost_estimated: true })], "$2.000000 (estimated)", "~$2.00"],
  "a partly known cost": [[spent(1, 1, 2), spent(1, 1, null)], "plus 1 call of unknown", "$2.00+"],
};

for (const [name, [usages, ...facts]] of Object.entries(COSTS)) {
  Deno.test(`the statistics never pass off ${name} as exact`, async () => {
    assertMentions(await statsOf(usages.map((usage) => call(0, 1, { spent: usage }))), ...facts);
  });
}

Deno.test("with no target the log written last is read, and other files are passed over", async () => {
  const older = "logs/run_2020-01-01T00-00-00-000Z.jsonl";
  const prepare = ({ dir }) => {
    const files = [`logs/${LOG_NAME}`, older, "logs/data.jsonl"];
    for (const [index, file] of files.entries()) {
      writeFiles(dir, { [file]: logOf([call(0, 1, { spent: spent(index, 0, 0) })]) });
      utimesSync(join(dir, file), index + 1, index + 1);
    }
  };
  const run = await fastRlm(["log"], { prepare });
  assertMentions(run.stderr, older);
  assertMentions(run.stdout, "Total tokens: 1\n");
});

Deno.test("a session lists each query with its spending, and says which log is gone", async () => {
  const state = {
    version: 1,
    queries: [
      { query: "first?", final: "yes", log_file: "gone.jsonl", run_id: "a" },
      { query: "second?", final: [1, 2], log_file: "b.jsonl", run_id: "b" },
    ],
    pending_query: null,
    code_log: [0, 1, 1].map((q, step) => ({ q, step, ok: true, code: "x = 1" })),
    variables: {},
    functions: {},
    dropped: {},
  };
  const files = {
    "chat/state.json": JSON.stringify(state),
    "b.jsonl": logOf([call(0, 1, { spent: spent(40, 2, 0.5), reply: "from the second log" })]),
  };
  const run = await fastRlm(["log", "chat", "--stats", "--html", "r.html"], { files });
  assertMentions(
    run.stdout.replace(/\s+/g, " "),
    "first? Answer: yes Steps: 1 Tokens: unknown Cost: unknown Log: gone.jsonl (cannot be read)",
    "second? Answer: [1,2] Steps: 2 Tokens: 42 Cost: $0.500000 Log: b.jsonl",
    "Total cost: $0.500000 The totals leave out 1 log",
  );
  assertMentions(readFileSync(join(run.dir, "r.html"), "utf8"), "from the second log");
});

const MISTAKES = {
  "no log to be found": [[], "no log in logs"],
  "a missing log": [["absent.jsonl"], "absent.jsonl"],
  "a missing session": [["chat/state.json"], "no log or session"],
  "a file that is no log": [["notes.txt"], "not a fast-rlm log"],
  "a log that was edited": [["edited.jsonl"], "edited.jsonl is damaged"],
  "--tui in a pipe": [["a.jsonl", "--tui"], "needs a terminal"],
  "a report that would replace a log": [["--html", "a.jsonl"], "ending in .html"],
  "a report that cannot be written": [["a.jsonl", "--html", "notes.txt/r.html"], "Cannot write"],
};

for (const [mistake, [args, message]] of Object.entries(MISTAKES)) {
  Deno.test(`log explains ${mistake}`, async () => {
    const files = {
      "a.jsonl": logOf([call(0, 1)]),
      "notes.txt": "hello",
      "edited.jsonl": logOf([event(0, "run_end", { gaps: 7 })]),
    };
    const run = await fastRlm(["log", ...args], { files });
    assertRefused(run, message);
    assert.equal(readFileSync(join(run.dir, "a.jsonl"), "utf8"), files["a.jsonl"]);
  });
}
