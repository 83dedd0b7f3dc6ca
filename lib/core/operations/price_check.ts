/**
 * Checks the price of a batch of asks, or of a map so large that sending its items here would take
 * long. Python gives only their number and size.
 * @module
 */

import { z } from "zod";
import { BYTES_PER_TOKEN } from "../usage.ts";
import { admit } from "./admit.ts";
import { digestOf } from "./keys.ts";
import { forecastBySize } from "./map/packs.ts";
import { MapResults, TEXT_SCHEMA } from "./map/results.ts";
import { defineOperation } from "./operation.ts";

const size = z.object({ count: z.int().positive(), length: z.number().nonnegative() });

/** Replies false if the model's price is not yet known, so that one call should go first. */
export const batchPrice = defineOperation({
  schema: size,
  identity: ({ count, length }) => [`${count} ${length}`],
  want: ({ count, length }) => ({ kind: "call", subject: `batch ${count} ${length}`, count }),
  async run({ count, length }, scope) {
    const { calls: { budget }, sub, ledger, spares } = scope.run;
    // Any of these may be among the batch, and would cost nothing.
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

/** `count` and `length` are of the distinct items, and `total` counts them all. */
export const mapPrice = defineOperation({
  schema: size.extend({ total: z.int(), instruction: z.string(), schema: z.string().nullable() }),
  identity: ({ instruction, schema, total }) => [instruction, schema, `${total}`],
  want: ({ instruction, total: count }) => ({
    kind: "map",
    subject: `price ${count} ${digestOf(instruction)}`,
    count,
  }),
  async run({ count, length, instruction, schema }, scope) {
    const job = { instruction, schema: schema ?? TEXT_SCHEMA };
    const unknown = count - MapResults.countKnown(job, scope.run);
    if (unknown > 0) await admit("llm_map", forecastBySize(unknown, length / count), scope);
    return "null";
  },
});
