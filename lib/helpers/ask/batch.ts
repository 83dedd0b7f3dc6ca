/**
 * Checks the price of a batch of `llm_ask` calls, from their number and size.
 * @module
 */

import { z } from "zod";
import { admit } from "../../core/operations/admit.ts";
import { defineOperation } from "../../core/operations/operation.ts";
import { BYTES_PER_TOKEN } from "../../core/usage.ts";

/** Replies false if the model's price is not yet known, so that one call should go first. */
export const batchPrice = defineOperation({
  schema: z.object({ count: z.int().positive(), length: z.number().nonnegative() }),
  identity: ({ count, length }) => [`${count} ${length}`],
  want: ({ count, length }) => ({ kind: "call", subject: `batch ${count} ${length}`, count }),
  async run({ count, length }, scope) {
    const { calls: { budget }, sub, ledger, spares } = scope.run;
    // Any result that is already paid for may be among the batch, and would cost nothing.
    const calls = count - ledger.results.size - spares.size;
    if (calls <= 0) return "true";
    await admit("batch_llm_query", {
      calls,
      promptTokens: length / count * calls / BYTES_PER_TOKEN,
      completionTokens: calls * budget.shortestReply(sub.name, "ask"),
    }, scope);
    return `${budget.knowsPriceOf(sub.name)}`;
  },
});
