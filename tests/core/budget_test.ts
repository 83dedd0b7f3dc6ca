import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Budget } from "../../lib/core/calls/budget.ts";
import { Slots } from "../../lib/core/calls/slots.ts";
import { usageOf } from "../../lib/core/usage.ts";

const { signal } = new AbortController();
const CALL = { model: "m", kind: "ask", promptTokens: 1000 };
const LIMITS = { max_money_spent: 2, max_completion_tokens: 1e9 };
const usage = (completion_tokens, cached_tokens = 0) =>
  usageOf({
    prompt_tokens: 1000,
    cached_tokens,
    completion_tokens,
    cost: (3 * (1000 - 0.9 * cached_tokens) + 15 * completion_tokens) / 1e6,
  });

Deno.test("whatever the replies and their order, money goes over by one long call at most", async () => {
  const reply = fc.tuple(fc.constantFrom(1, 200, 16_000, 32_000), fc.constantFrom(0, 1000));
  await fc.assert(
    fc.asyncProperty(
      fc.array(reply, { minLength: 64, maxLength: 200 }),
      fc.scheduler(),
      async (replies, order) => {
        const budget = new Budget(LIMITS, []);
        let spent = 0;
        await order.waitFor(Promise.allSettled(replies.map(async (reply) => {
          const settle = await budget.reserve(CALL, signal);
          await order.schedule(Promise.resolve());
          spent += usage(...reply).cost;
          settle({ usage: usage(...reply) });
        })));
        assert.ok(spent <= LIMITS.max_money_spent + usage(32_000).cost, `$${spent}`);
      },
    ),
    { seed: 3, numRuns: 40 },
  );
});

Deno.test("what was spent before a resume counts, and tells the price of a map", () => {
  const budget = new Budget(LIMITS, [{ ...CALL, usage: usage(100_000) }]);
  const mapOf = (promptTokens) => ({ calls: 9, promptTokens, completionTokens: 0 });
  assert.equal(budget.shortfall("m", mapOf(100_000)), undefined);
  const { limit, needed } = budget.shortfall("m", mapOf(1e6));
  assert.deepEqual([limit, needed.toFixed(2)], ["max_money_spent", "4.50"]);
});

Deno.test("a call that is cancelled as it waits takes no budget and no slot", async () => {
  const [budget, slots, aborter] = [new Budget(LIMITS, []), new Slots(1), new AbortController()];
  const [settle, slot] = [await budget.reserve(CALL, signal), await slots.take(signal)];
  const waiting = [budget.reserve(CALL, aborter.signal), slots.take(aborter.signal)];
  aborter.abort(new Error("gone"));
  for (const waiter of waiting) await assert.rejects(waiter, /gone/);
  settle({});
  slot[Symbol.dispose]();
  await Promise.all([budget.idle(), slots.take(signal)]);
});
