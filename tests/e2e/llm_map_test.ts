import assert from "node:assert/strict";
import {
  assertAnswer,
  assertBestEffort,
  assertExit,
  assertMentions,
  fastRlm,
  isPlain,
  itemsOf,
  lastText,
  mapping,
  repl,
} from "../support/mod.ts";

const ITEMS = `items = [f"ticket number {n % 900} is about something" for n in range(1000)]`;
const MAP = `await llm_map(items, "Give the ticket's number.", int)`;
const CHECKED = repl(`${ITEMS}\nFINAL(${MAP} == [n % 900 for n in range(1000)])`);
const numberIn = (item) => item.match(/\d+/)[0];
const sent = (run) => run.requests.filter(isPlain).flatMap(itemsOf).map(([, item]) => item);

Deno.test("items are packed, equal ones go once, and little is sent beside them", async () => {
  const run = await fastRlm(["q"], { model: CHECKED, ask: mapping(numberIn) });
  assertAnswer(run, true);
  const calls = run.requests.filter(isPlain);
  assert.equal(sent(run).length, 900);
  assert.ok(calls.slice(0, -1).every((call) => itemsOf(call).length >= 25));
  assert.ok(calls.reduce((sum, { bytes }) => sum + bytes, 0) / sent(run).join("").length <= 1.3);
});

Deno.test("only what is missing, doubled, cut or off the schema is asked for again", async () => {
  let calls = 0;
  const run = await fastRlm(["q", "--max-concurrency", "1"], {
    model: CHECKED,
    ask(request) {
      const lines = itemsOf(request).map(([id, item]) => `${id}|${numberIn(item)}`);
      if (calls++ > 0) return "Here you are:\n```\n" + lines.reverse().join("\n") + "\n```\nDone.";
      const [, wrong, doubled, ...rest] = lines;
      const text = [`${wrong} or so`, doubled, `${doubled}0`, ...rest].join("\n").slice(0, -1);
      return { text, truncated: true };
    },
  });
  assertAnswer(run, true);
  assert.equal(sent(run).length, 904);
});

Deno.test("a partial result is an error, and a second try pays only for the rest", async () => {
  let healed = false;
  const run = await fastRlm(["q"], {
    model: [CHECKED, () => (healed = true, CHECKED)],
    ask: mapping((item) => numberIn(item) === "5" && !healed ? "unsure" : numberIn(item)),
  });
  assertAnswer(run, true);
  assertMentions(
    lastText(run.requests.findLast((request) => !isPlain(request))),
    "2 of 1,000",
    "5, 905",
  );
  assert.equal(sent(run).length, 903);
});

Deno.test("when nothing usable comes back, it gives up early", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("await llm_map(range(50_000), 'Double it.', int)"), repl("FINAL(0)")],
    ask: "I would rather not.",
  });
  assertBestEffort(run, 0, "50,000 items");
  assert.ok(run.requests.length < 15, `${run.requests.length} requests`);
});

Deno.test("a map that the budget cannot cover is refused with its estimate", async () => {
  for (
    const [flag, limit, asks] of [["--max-global-calls", "4", 0], ["--max-money-spent", "1", 1]]
  ) {
    const run = await fastRlm(["q", flag, limit], {
      model: [CHECKED, repl("FINAL('too dear')")],
      child: [],
      ask: (request) => ({ text: mapping(numberIn)(request), usage: { output: 900, cost: 0.3 } }),
    });
    assertBestEffort(run, "too dear", "refused", flag);
    assert.equal(run.requests.filter(isPlain).length, asks);
    assertMentions(lastText(run.requests.at(-1)), "refused", "about", flag);
  }
});

Deno.test("a map that is stopped half-way resumes without sending an item twice", async () => {
  let calls = 0;
  const first = await fastRlm(["q", "--max-concurrency", "1"], {
    model: CHECKED,
    ask: (request) => ++calls > 3 ? { failure: "usage_limit" } : mapping(numberIn)(request),
  });
  assertExit(first, 3);
  const run = await fastRlm(["resume", first.logFile], { model: [], ask: mapping(numberIn) });
  assertAnswer(run, true);
  const paid = first.requests.filter(isPlain).slice(0, 3).flatMap(itemsOf);
  assert.equal(paid.length + sent(run).length, 900);
});

Deno.test("one item that the provider rejects is found, and the rest are done", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("await llm_map(range(100), 'Repeat it.', int)"), repl("FINAL(0)")],
    ask: (request) =>
      /\|3$/m.test(lastText(request)) ? { failure: "rejected" } : mapping(numberIn)(request),
  });
  assertMentions(lastText(run.requests.at(-1)), "1 of 100 items", "at index 3.");
});

Deno.test("under the same budget, a resume pays nothing for a refused map or one finished in halves", async () => {
  let calls = 0;
  const first = await fastRlm(["q", "--max-money-spent", "1"], {
    model: [CHECKED, repl(`items = items[50:350]\nfound = ${MAP}`), { failure: "usage_limit" }],
    child: [],
    ask: (request) =>
      ++calls === 2
        ? { failure: "rejected" }
        : { text: mapping(numberIn)(request), usage: { output: 900, cost: 0.2 } },
  });
  assertExit(first, 3);
  const run = await fastRlm(["resume", first.logFile], {
    model: repl("FINAL(sum(found), despite='only these were wanted')"),
    ask: [],
  });
  assertAnswer(run, 59850);
});

Deno.test("every example in the system prompt runs", async () => {
  let examples;
  const run = await fastRlm(["I love it\nI hate it"], {
    model({ system }) {
      examples ??= system.match(/```repl\n[^]*?\n```/g);
      return examples.shift() ?? repl("FINAL('ran')");
    },
    ask: mapping(() => "other"),
  });
  assertAnswer(run, "ran");
  const steps = run.log.filter(({ event_type, step }) => event_type === "execution_result" && step);
  assert.deepEqual(steps.map(({ hasError }) => hasError), [false, false]);
});
