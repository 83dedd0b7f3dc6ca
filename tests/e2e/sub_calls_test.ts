import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  allText,
  assertAnswer,
  assertBestEffort,
  assertMentions,
  fastRlm,
  hang,
  isPlain,
  lastText,
  repl,
} from "../support/mod.ts";

Deno.test("a child gets its own context, instruction and schema, on the sub-agent", async () => {
  const run = await fastRlm(["root's secret"], {
    model: repl("FINAL(await llm_query({'ids': [10**20, 1]}, int, instruction='Add the ids'))"),
    child: [repl("FINAL('text')"), repl("FINAL(sum(context['ids']))")],
  });
  assert.equal(run.stdout, "100000000000000000001\n");
  assertMentions(lastText(run.requests[1]), "Add the ids", "integer");
  assert.doesNotMatch(allText(run.requests[1]), /root's secret/);
});

Deno.test("children that batch again overlap up to one limit, and keep their order", async () => {
  let [inFlight, peak] = [0, 0];
  const counted = (reply) => async (request) => {
    peak = Math.max(peak, ++inFlight);
    await sleep(200);
    inFlight--;
    return reply(request);
  };
  const run = await fastRlm(["q", "--max-concurrency", "3"], {
    model: repl("FINAL(await batch_llm_query(*[llm_query([i]) for i in range(5)]))"),
    child: counted(() =>
      repl("FINAL(await batch_llm_query([llm_ask(f'{context[0]}.{j}') for j in range(3)]))")
    ),
    ask: counted(lastText),
  });
  assertAnswer(run, [0, 1, 2, 3, 4].map((i) => [0, 1, 2].map((j) => `${i}.${j}`)));
  assert.equal(peak, 3);
});

Deno.test("a failed or cut call leaves an error in its place, and the rest stay usable", async () => {
  const answers = { a: "A", b: { failure: "rejected" }, c: { text: "half", truncated: true } };
  const run = await fastRlm(["q"], {
    model: repl(`results = await batch_llm_query(*map(llm_ask, "abc"))
FINAL([r if isinstance(r, str) else type(r).__name__ for r in results])`),
    ask: (request) => answers[lastText(request)],
  });
  assertBestEffort(run, ["A", "LLMError", "LLMError"], "2 sub-calls got no reply");
});

Deno.test("llm_ask with a schema gives the checked value, asking again if it must", async () => {
  const run = await fastRlm(["q"], {
    model: repl("FINAL([await llm_ask('n', list[int]), await llm_ask('w', {'enum': ['yes']})])"),
    ask: ['["one"]', "Here:\n```json\n[1, 2]\n```", "yes"],
  });
  assertAnswer(run, [[1, 2], "yes"]);
  assertMentions(lastText(run.requests[2]), "must be integer");
});

Deno.test("a sub-call that is too deep or too large is a Python error, and is not sent", async () => {
  const run = await fastRlm(["q", "--max-depth", "0", "--max-prompt-tokens", "5000"], {
    model: [
      repl("await llm_query('x')"),
      repl("await llm_ask('word ' * 50_000)"),
      repl("FINAL('done')"),
    ],
  });
  assertBestEffort(run, "done", "1 sub-call got no reply");
  assert.doesNotMatch(run.stderr, /child agent/);
  assert.doesNotMatch(run.requests[0].system, /await llm_query/);
  assertMentions(lastText(run.requests[1]), "max_depth");
  assertMentions(lastText(run.requests[2]), "max_prompt_tokens");
  assert.equal(run.requests.filter(isPlain).length, 0);
});

Deno.test("a child that runs out of turns is an error that its parent can work round", async () => {
  const run = await fastRlm(["q", "--max-calls", "2"], {
    model: [repl("await llm_query('x')"), repl("FINAL('did it myself', despite='I did its work')")],
    child: repl("print('thinking')"),
  });
  assertAnswer(run, "did it myself");
  assertMentions(lastText(run.requests.at(-1)), "no answer", "2 turns");
});

Deno.test("a wide batch overlaps up to the limit, and keeps its order", async () => {
  const full = Promise.withResolvers();
  let inFlight = 0;
  let peak = 0;
  const run = await fastRlm(["q", "--max-concurrency", "4"], {
    model: [repl("FINAL(await batch_llm_query(*[llm_ask(str(i)) for i in range(60)]))")],
    async ask(request) {
      peak = Math.max(peak, ++inFlight);
      if (inFlight === 4) full.resolve();
      // The first call may run alone, to learn its cost.
      if (lastText(request) !== "0") await full.promise;
      await sleep(Number(lastText(request)) % 3 * 20);
      inFlight--;
      return lastText(request);
    },
  });
  assertAnswer(run, Array.from({ length: 60 }, (_, i) => `${i}`));
  assert.equal(peak, 4);
});

Deno.test("children that batch again do not deadlock on a single slot", async () => {
  const run = await fastRlm(["q", "--max-concurrency", "1"], {
    model: [repl("FINAL(await batch_llm_query(*[llm_query([i]) for i in range(3)]))")],
    child: repl("FINAL(await batch_llm_query(*[llm_ask(f'{context[0]}{c}') for c in 'ab']))"),
    ask: lastText,
  });
  assertAnswer(run, [["0a", "0b"], ["1a", "1b"], ["2a", "2b"]]);
});

Deno.test("an agent at the deepest level can start no child", async () => {
  const run = await fastRlm(["q", "--max-depth", "1"], {
    model: [repl("FINAL(await llm_query('one'))")],
    child: [repl("await llm_query('two')"), repl("FINAL('leaf')")],
  });
  assertAnswer(run, "leaf");
  assertMentions(lastText(run.requests[2]), /depth|deep/i);
});

Deno.test("a call that was never awaited cannot pass for text", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("FINAL(llm_ask('a'))"), repl("FINAL(f'{llm_ask(\"a\")}')"), repl("FINAL(1)")],
  });
  assertAnswer(run, 1);
  for (const request of run.requests.slice(1)) assertMentions(lastText(request), "await");
});

Deno.test("a 429, a 503 and a call that never ends are each tried again", async () => {
  const run = await fastRlm(["q", "--api-timeout-ms", "3000"], {
    model: [
      repl("kept = 5"),
      { failure: "rate_limit", retryAfterSeconds: 1 },
      { failure: "overloaded" },
      (_, signal) => hang(signal),
      repl("FINAL(kept)"),
    ],
  });
  assertAnswer(run, 5);
  assert.deepEqual(run.leftovers, []);
});

Deno.test("a timeout catches the slow call, and not the quick ones that were asked after it", async () => {
  const run = await fastRlm(["q"], {
    model: repl(`import asyncio
calls = [asyncio.wait_for(llm_ask(prompt), 3) for prompt in ["slow", "a", "b"]]
FINAL([r if isinstance(r, str) else "late" for r in await batch_llm_query(calls)])`),
    ask: (request, signal) => lastText(request) === "slow" ? hang(signal) : lastText(request),
  });
  assertAnswer(run, ["late", "a", "b"]);
});

Deno.test("text that holds a fence comes back whole under a string schema", async () => {
  const reply = "The bug is in:\n```python\nx = 1\n```\nIt should be 2.";
  assertAnswer(
    await fastRlm(["q"], { model: repl("FINAL(await llm_ask('?', str))"), ask: reply }),
    reply,
  );
});
