import assert from "node:assert/strict";
import {
  assertAnswer,
  assertBestEffort,
  assertMentions,
  fastRlm,
  isPlain,
  lastText,
  repl,
} from "../support/mod.ts";

Deno.test("a large batch of asks that the budget cannot cover is refused after one call", async () => {
  const ask = { text: "ok", usage: { cost: 0.05 } };
  const batch = "FINAL(len(await batch_llm_query(*[llm_ask(str(i)) for i in range(100)])))";
  const first = await fastRlm(["q"], { model: [repl(batch), repl("FINAL(0)")], child: [], ask });
  assertBestEffort(first, 0, "100 sub-calls", /refused.*about \$[45]\./);
  assert.equal(first.requests.filter(isPlain).length, 1);

  const run = await fastRlm(["resume", first.logFile, "--max-money-spent", "9"], {
    model: [],
    ask,
  });
  assertAnswer(run, 100);
  assert.equal(run.requests.length, 99);
});

Deno.test("a huge map is refused by its size, unless its items repeat", async () => {
  const map = (items) => repl(`FINAL(len(await llm_map(${items}, "Judge.", bool)))`);
  const run = await fastRlm(["q"], {
    model: [map(`[f"line {n:>60}" for n in range(300_000)]`), repl("FINAL(0)")],
    ask: [],
  });
  assertBestEffort(run, 0, "300,000 items");
  assertMentions(lastText(run.requests[1]), "--max-completion-tokens", "patterns");
  const ask = (request) => lastText(request).match(/^\d{3}\|/m)[0] + "true";
  assertAnswer(await fastRlm(["q"], { model: [map(`["x" * 60] * 300_000`)], ask }), 300_000);
});
