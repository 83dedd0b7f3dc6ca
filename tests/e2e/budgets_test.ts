import assert from "node:assert/strict";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  hang,
  lastText,
  repl,
} from "../support/mod.ts";

const KEEP_GOING = repl("print('debug noise')");
const total = (run, field) => run.log.reduce((sum, line) => sum + (line.usage?.[field] ?? 0), 0);

function assertStopped(run, limit) {
  assertExit(run, 3);
  assert.equal(run.json.status, "stopped");
  assertMentions(JSON.stringify(run.json.error), limit);
  assertMentions(run.stderr, limit);
}

Deno.test("a wide fan-out passes the money limit by one call at most, and the totals add up", async () => {
  const priced = (text, cost) => ({ text, usage: { cost } });
  const run = await fastRlm(["q", "--json", "--max-money-spent", "1"], {
    model: priced(repl("await batch_llm_query(*[llm_query(str(i)) for i in range(20)])"), 0),
    child: priced(repl("1 / 0"), 0.25),
  });
  assertStopped(run, /money/);
  const spent = run.requests.filter(({ model }) => model === "sub").length * 0.25;
  assert.ok(spent >= 0.75 && spent <= 1.25, `Spent ${spent}`);
  assert.partialDeepStrictEqual(run.json.usage, { cost: spent, calls: run.requests.length });
  assert.equal(total(run, "cost"), spent);
});

Deno.test("an answer that has been paid for is kept, though it crosses a limit", async () => {
  const run = await fastRlm(["q", "--max-money-spent", "1"], {
    model: [{ text: repl("FINAL(1)"), usage: { cost: 5 } }],
  });
  assertAnswer(run, 1);
});

Deno.test("with no price, the cost is unknown and the user learns that the limit cannot bind", async () => {
  const run = await fastRlm(["q", "--json", "--max-money-spent", "1"], {
    model: [repl("FINAL(1)")],
  });
  assert.equal(run.json.usage.cost, null);
  assertMentions(run.stderr, /(no|unknown) (cost|price)|cost.*unknown/i, /money/);
});

Deno.test("--max-completion-tokens stops the run", async () => {
  const run = await fastRlm(["q", "--json", "--max-completion-tokens", "1000"], {
    model: { text: KEEP_GOING, usage: { output: 600 } },
  });
  assertStopped(run, /completion.tokens/);
  assert.equal(run.requests.length, 2);
});

Deno.test("--max-global-calls counts sub-calls too", async () => {
  const run = await fastRlm(["q", "--json", "--max-global-calls", "5"], {
    model: repl("await batch_llm_query(*[llm_ask(str(i)) for i in range(20)])"),
    ask: "fine",
  });
  assertStopped(run, /global.calls/);
  assert.ok(run.requests.length <= 5);
});

Deno.test("a sub-call over --max-prompt-tokens is a Python error, and is never sent", async () => {
  const run = await fastRlm(["q", "--max-prompt-tokens", "5000"], {
    model: [repl("await llm_ask('word ' * 50_000)"), repl("FINAL(1)")],
  });
  assertAnswer(run, 1);
  assertMentions(lastText(run.requests[1]), "Error", /tokens|characters/);
});

Deno.test("--run-timeout-ms ends a run that waits on its model", async () => {
  const run = await fastRlm(["q", "--json", "--run-timeout-ms", "1500"], {
    model: (_, signal) => hang(signal),
  });
  assertStopped(run, /run.timeout/);
  assert.deepEqual(run.leftovers, []);
});

Deno.test("when the turns run out, a closing call gives a best effort, marked as such", async () => {
  const run = await fastRlm(["q", "--json", "--max-calls", "2"], {
    model: [repl("found = [1, 2]"), KEEP_GOING, repl("FINAL(found)")],
  });
  assertStopped(run, /turns|calls/);
  assert.deepEqual(run.json.results, [1, 2]);
  assertMentions(run.stderr, /best.effort/i);
});

Deno.test("when the closing call fails, no print passes for an answer and the user is told why", async () => {
  const run = await fastRlm(["q", "--max-calls", "1", "--api-max-retries", "0"], {
    model: [KEEP_GOING, { failure: "overloaded" }],
  });
  assertExit(run, 3);
  assert.equal(run.stdout, "");
  assertMentions(run.stderr, /turns|calls/, "overloaded");
});
