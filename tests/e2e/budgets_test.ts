import assert from "node:assert/strict";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  hang,
  lastText,
  repl,
  startFastRlm,
} from "../support/mod.ts";

const FAN_OUT = repl(`results = await batch_llm_query(*[llm_ask(str(i)) for i in range(40)])
FINAL(sum(isinstance(r, str) for r in results))`);

Deno.test("a wide fan-out passes the money limit by one call at most", async () => {
  const run = await fastRlm(["q", "--json", "--max-money-spent", "1"], {
    model: { text: FAN_OUT, usage: { cost: 0.01 } },
    ask: { text: "ok", usage: { cost: 0.25 } },
    child: [],
  });
  assertExit(run, 3);
  assert.partialDeepStrictEqual(run.json, { status: "stopped", results: 4, usage: { calls: 5 } });
  assert.equal(run.json.usage.cost.toFixed(2), "1.01");
  assert.equal(run.requests.length, 5);
  assertMentions(run.stderr, "--max-money-spent", "best effort");
});

Deno.test("children that fail side by side share one budget, and the totals add up", async () => {
  const priced = (text, cost) => ({ text, usage: { cost } });
  const run = await fastRlm(["q", "--json", "--max-money-spent", "1"], {
    model: priced(repl("await batch_llm_query(*[llm_query(str(i)) for i in range(20)])"), 0),
    child: priced(repl("1 / 0"), 0.25),
  });
  assertExit(run, 3);
  const spent = run.requests.filter(({ model }) => model === "sub").length * 0.25;
  assert.ok(spent >= 0.75 && spent <= 1.25, `Spent ${spent}`);
  assert.partialDeepStrictEqual(run.json.usage, { cost: spent, calls: run.requests.length });
  assert.equal(run.log.reduce((sum, line) => sum + (line.usage?.cost ?? 0), 0), spent);
});

Deno.test("no call starts past the limit on calls or on completion tokens", async () => {
  const calls = await fastRlm(["q", "--max-global-calls", "4"], { model: FAN_OUT, ask: "ok" });
  assertExit(calls, 3);
  assert.equal(calls.requests.length, 4);

  const tokens = await fastRlm(["q", "--max-completion-tokens", "25"], { model: repl("1") });
  assertExit(tokens, 3);
  assert.equal(tokens.requests.length, 3);
  assert.equal(tokens.stdout, "");
});

Deno.test("an answer that has been paid for is kept, though it crosses the limit", async () => {
  assertAnswer(await fastRlm(["q"], { model: { text: repl("FINAL(1)"), usage: { cost: 9 } } }), 1);
});

Deno.test("when the turns run out, a closing call gives a best effort, marked as such", async () => {
  const run = await fastRlm(["q", "--max-calls", "1"], {
    model: [repl("found = 3\nprint('debug')"), repl("FINAL(found)")],
  });
  assertExit(run, 3);
  assert.equal(run.stdout, "3\n");
  assertMentions(run.stderr, "best effort", "--max-calls");
  assertMentions(lastText(run.requests[1]), "debug", "must end now");
});

Deno.test("a closing call that fails says why, and prints never pass for an answer", async () => {
  const run = await fastRlm(["q", "--max-calls", "1", "--json"], {
    model: [repl("print('debug')"), { failure: "rejected" }],
  });
  assertExit(run, 3);
  assert.equal(run.json.results, null);
  assertMentions(run.json.error, "closing call failed");
});

Deno.test("a history that cannot fit max_prompt_tokens is not sent", async () => {
  const run = await fastRlm(["q", "--max-prompt-tokens", "50"], { model: [] });
  assertExit(run, 3);
  assertMentions(run.stderr, "--max-prompt-tokens");
});

Deno.test("the run's time limit ends code that is still running, and leaves nothing", async () => {
  const run = await fastRlm(["q", "--run-timeout-ms", "3000"], {
    model: repl("sum(range(10**13))"),
  });
  assertExit(run, 3);
  assertMentions(run.stderr, "--run-timeout-ms");
  assert.deepEqual(run.leftovers, []);
});

Deno.test("--run-timeout-ms ends a run that waits on its model", async () => {
  const run = await fastRlm(["q", "--json", "--run-timeout-ms", "1500"], {
    model: (_, signal) => hang(signal),
  });
  assertExit(run, 3);
  assert.deepEqual(run.leftovers, []);
});

for (const [signal, code] of [["SIGINT", 130], ["SIGTERM", 143], ["SIGKILL", 137]]) {
  Deno.test(`${signal} during a sub-call ends the run with ${code}, and leaves nothing`, async () => {
    const started = await startFastRlm(["q", "--json"], {
      model: repl("await llm_ask('x')"),
      ask: (_, hangUp) => (started.kill(signal), hang(hangUp)),
    });
    const run = await started.finished;
    assertExit(run, code);
    assert.deepEqual(run.leftovers, []);
    if (signal !== "SIGKILL") assert.equal(run.json.status, "stopped");
  });
}

Deno.test("a cheap turn of the root's does not let dear sub-calls on its model start all at once", async () => {
  const run = await fastRlm(["q", "--json", "--max-money-spent", "0.5"], {
    model: { text: FAN_OUT, usage: { output: 100, cost: 0.0085 } },
    ask: { text: "ok", usage: { output: 8000, cost: 0.2 } },
  });
  assertExit(run, 3);
  assert.ok(run.json.usage.cost < 0.5 + 0.2, `$${run.json.usage.cost}`);
});

Deno.test("one short reply does not let long ones pass the money limit by more than one", async () => {
  const usageOf = (output) => ({ input: 100, output, cost: (100 * 3 + output * 15) / 1e6 });
  const run = await fastRlm(
    ["q", "--json", "--max-money-spent", "0.5", "--max-concurrency", "64"],
    {
      model: { text: repl("await llm_ask('short')") + "\n" + FAN_OUT, usage: usageOf(50) },
      ask: (request) => ({
        text: "ok",
        usage: usageOf(lastText(request) === "short" ? 2 : 16_000),
      }),
    },
  );
  assertExit(run, 3);
  assert.ok(run.json.usage.cost < 0.5 + 0.25, `$${run.json.usage.cost}`);
});

Deno.test("attempts that fail or time out count against the limit on calls", async () => {
  for (const ask of [{ failure: "cut_stream" }, (_, signal) => hang(signal)]) {
    const flags = ["--json", "--max-global-calls", "3", "--api-timeout-ms", "2000"];
    const run = await fastRlm(["q", ...flags], { model: FAN_OUT, ask });
    assertExit(run, 3);
    assert.deepEqual([run.requests.length, run.json.usage.calls], [3, 3]);
  }
});
