import assert from "node:assert/strict";
import { join } from "node:path";
import { requestLog } from "../../lib/samples/request_log.ts";
import { assertAnswer, assertExit, assertMentions, fastRlm, repl } from "../support/mod.ts";

Deno.test("the demo computes the right answer with no login, and says what is recorded", async () => {
  const run = await fastRlm(["demo"]);
  assertExit(run, 0);
  const { slowByCause, text } = requestLog();
  assertMentions(run.stdout, ...Object.entries(slowByCause).map((pair) => pair.join(" ")), "[1]");
  const line = text.split("\n").findIndex((line) => line.includes("duration_ms=8996")) + 1;
  assertMentions(run.stderr, "recorded", " -m ", `[1] app.log, line ${line}:`, "causes.svg");
});

Deno.test("the log is private, versioned, and has the Python package's events", async () => {
  const run = await fastRlm(["q", "--prefix", "mine"], {
    model: [repl("print(await llm_query('x'), await llm_ask('y'))"), repl("FINAL([1])")],
    child: repl("FINAL('child')"),
    ask: "plain",
  });
  assert.match(run.logFile, /logs\/mine_\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z\.jsonl$/);
  assert.equal(Deno.statSync(run.logFile).mode & 0o777, 0o600);
  assert.match(Deno.readTextFileSync(join(run.dir, "logs/.gitignore")), /^\/\*_.*Z\*$/m);
  const [start] = run.log;
  assert.equal(start.format_version, 2);
  const root = { level: 30, run_id: start.run_id, depth: 0 };
  assert.partialDeepStrictEqual(run.log, [
    { ...root, event_type: "agent_start" },
    { ...root, event_type: "execution_result", step: 0 },
    { event_type: "final_result", depth: 1, parent_run_id: start.run_id, result: "child" },
    { ...root, event_type: "execution_result", step: 1, output: "child plain", hasError: false },
    { ...root, event_type: "code_generated", step: 2, code: "FINAL([1])" },
    { ...root, event_type: "final_result", result: [1] },
    { ...root, event_type: "agent_end" },
  ]);
  const { timestamps } = run.log.find((line) => line.event_type === "code_generated");
  assert.deepEqual(Object.keys(timestamps).sort(), [
    "execution_end",
    "execution_start",
    "llm_call_end",
    "llm_call_start",
  ]);
  assert.equal(run.log.reduce((sum, line) => sum + (line.usage?.total_tokens ?? 0), 0), 440);
});

Deno.test("progress goes to stderr, with no control code from the data", async () => {
  const model = () => [repl(String.raw`print("\x1b[2Jgone")`), repl("FINAL('%s done')")];
  const full = await fastRlm(["q", "--verbosity", "full"], { model: model() });
  assertAnswer(full, "%s done");
  assertMentions(full.stderr, "[2Jgone");
  assert.ok(!full.stderr.includes("\x1b"));

  const quiet = await fastRlm(["q", "-q"], { model: model() });
  assert.match(quiet.stderr, /^Log: .*\n$/);
});
