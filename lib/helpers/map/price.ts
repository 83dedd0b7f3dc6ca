/**
 * Checks the price of a map so large that sending its items here would take long.
 * @module
 */

import { z } from "zod";
import { admit } from "../../core/operations/admit.ts";
import { digestOf } from "../../core/operations/keys.ts";
import { forecastBySize } from "./packs.ts";
import { MapResults, TEXT_SCHEMA } from "./results.ts";
import { defineOperation } from "../../core/operations/operation.ts";

/** `count` and `length` are of the distinct items, and `total` counts them all. */
export const mapPrice = defineOperation({
  schema: z.object({
    count: z.int().positive(),
    length: z.number().nonnegative(),
    total: z.int(),
    instruction: z.string(),
    schema: z.string().nullable(),
  }),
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
