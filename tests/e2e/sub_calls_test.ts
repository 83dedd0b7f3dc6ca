import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  allText,
  assertAnswer,
  assertMentions,
  fastRlm,
  hang,
  lastText,
  repl,
} from "../support/mod.ts";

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

Deno.test("one failed call in a batch leaves its exception among the results", async () => {
  const code =
    "got = await batch_llm_query(*[llm_ask(str(i)) for i in range(4)])\nFINAL([None if isinstance(r, Exception) else r for r in got])";
  const run = await fastRlm(["q", "--api-max-retries", "0"], {
    model: [repl(code)],
    ask: (request) => lastText(request) === "2" ? { failure: "rejected" } : lastText(request),
  });
  assertAnswer(run, ["0", "1", null, "3"]);
});

Deno.test("sub-calls go to the sub-agent, and a child sees only what it is handed", async () => {
  const run = await fastRlm(["the root's task"], {
    model: [
      repl(
        "secret = 1\nFINAL([await llm_ask('plain'), await llm_query('piece', instruction='shout it')])",
      ),
    ],
    ask: "asked",
    child: [repl("FINAL([context.upper(), 'secret' in globals()])")],
  });
  assertAnswer(run, ["asked", ["PIECE", false]]);
  const [, plain, child] = run.requests;
  assert.deepEqual(run.requests.map(({ model }) => model), ["root", "sub", "sub"]);
  assert.deepEqual(plain.messages, [{ role: "user", text: "plain" }]);
  assertMentions(allText(child), "shout it", "piece");
  assert.ok(!allText(child).includes("the root's task"));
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

Deno.test("a sub-call's schema is checked, and a bad reply is asked for again", async () => {
  const run = await fastRlm(["q"], {
    model: [
      repl("FINAL([await llm_ask('Count', list[int]), await llm_query('x', {'type': 'integer'})])"),
    ],
    ask: ['["one"]', "[1, 2]"],
    child: [repl("FINAL('three')"), repl("FINAL(3)")],
  });
  assertAnswer(run, [[1, 2], 3]);
});

Deno.test("an answer that fails --output-schema goes back to the model", async () => {
  const run = await fastRlm(["q", "--output-schema", "@schema.json"], {
    files: { "schema.json": '{"type": "object", "required": ["count"]}' },
    model: [repl("n = 2\nFINAL({'total': n})"), repl("FINAL({'count': n})")],
  });
  assertAnswer(run, { count: 2 });
  assertMentions(allText(run.requests[0]), '"count"');
  assertMentions(lastText(run.requests[1]), "count");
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
