import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { basename, resolve } from "node:path";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  hang,
  repl,
  startFastRlm,
} from "../support/mod.ts";

const ANSWER = [repl("print('working')"), repl("FINAL({'é': 1})")];

Deno.test("stdout holds only the answer at full verbosity, and stderr shows what may be spawned", async () => {
  const run = await fastRlm(["q", "--verbosity", "full"], { model: ANSWER });
  assertAnswer(run, { é: 1 });
  assertMentions(run.stderr, "working", basename(run.logFile));
  assert.equal(run.stderr.match(/--allow-run=(\S+)/)[1], Deno.execPath());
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

async function signalDuringCall(name) {
  const live = await startFastRlm(["q", "--json"], {
    model: [repl("await llm_ask('Wait')")],
    ask(_, signal) {
      live.kill(name);
      return hang(signal);
    },
  });
  return await live.finished;
}

for (const [name, code] of [["SIGINT", 130], ["SIGTERM", 143]]) {
  Deno.test(`${name} stops the run with exit ${code}, and leaves nothing behind`, async () => {
    const run = await signalDuringCall(name);
    assertExit(run, code);
    assert.equal(run.json.status, "stopped");
    assert.deepEqual(run.leftovers, []);
  });
}

Deno.test("a run that is killed outright leaves nothing behind", async () => {
  assert.deepEqual((await signalDuringCall("SIGKILL")).leftovers, []);
});

Deno.test("the log has upstream's events and fields, and a version", async () => {
  const { log } = await fastRlm(["q"], {
    model: [repl("print(await llm_query('x'))"), repl("FINAL(2)")],
    child: [repl("FINAL(1)")],
  });
  const events = (type) => log.filter(({ event_type }) => event_type === type);
  const [root, child] = events("agent_start");
  assert.ok(Number.isInteger(log[0].version));
  for (const { level, time, run_id, depth } of log) {
    assert.equal(level, 30);
    assert.equal(new Date(time).toISOString(), time);
    assert.equal(run_id, [root, child][depth].run_id);
  }
  assert.deepEqual([root.parent_run_id, child.parent_run_id], [undefined, root.run_id]);
  assert.deepEqual(events("final_result").map(({ result }) => result), [1, 2]);
  assert.deepEqual(events("agent_end").map(({ depth }) => depth), [1, 0]);
  assert.deepEqual(events("code_generated").map(({ code }) => code), ["FINAL(1)", "FINAL(2)"]);

  const [look, step] = events("execution_result").filter(({ depth }) => depth === 0);
  assert.equal(look.step, 0);
  assert.partialDeepStrictEqual(step, { step: 1, hasError: false, usage: { total_tokens: 110 } });
  assert.equal(step.output.trim(), "1");
  assert.deepEqual(Object.keys(step.timestamps).sort(), [
    "execution_end",
    "execution_start",
    "llm_call_end",
    "llm_call_start",
  ]);
});

Deno.test("the log is private, and a folder made for it is kept out of git", async () => {
  const run = await fastRlm(["q", "--log-dir", "new/logs", "--prefix", "audit"], { model: ANSWER });
  assertMentions(run.logFile, "/new/logs/audit_");
  assert.equal(Deno.statSync(run.logFile).mode & 0o777, 0o600);
  assertMentions(Deno.readTextFileSync(resolve(run.dir, "new/logs/.gitignore")), /^\*$/m);
});

Deno.test("a log folder of the user's own gets no .gitignore", async () => {
  const run = await fastRlm(["q"], { files: { "logs/app.log": "" }, model: ANSWER });
  assert.deepEqual(readdirSync(resolve(run.dir, "logs")).sort(), [
    "app.log",
    basename(run.logFile),
  ]);
});
