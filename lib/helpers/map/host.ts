/**
 * `llm_map`: one result for each item. The model judges each; this code sees that none is missing,
 * and that none is paid for twice, whichever agent of the run asks.
 * @module
 */

import { z } from "zod";
import { checkFor } from "../../core/schema.ts";
import { formatCount } from "../../core/text.ts";
import { digestOf } from "../../core/operations/keys.ts";
import { recoverFormat1 } from "./format1.ts";
import { MapResults, TEXT_SCHEMA } from "./results.ts";
import { mapPrice } from "./price.ts";
import { savedMap } from "./saved.ts";
import { MapWork } from "./work.ts";
import { defineOperation, type Operations, type Scope } from "../../core/operations/operation.ts";
import { checkOfRequest } from "../../core/operations/schemas.ts";

const map = defineOperation({
  schema: z.object({
    items: z.array(z.string()),
    instruction: z.string().min(1),
    schema: z.string().nullable(),
  }),
  identity: ({ items, instruction, schema }) => [instruction, schema, ...sampleOf(items)],
  want: ({ items, instruction }) => ({
    kind: "map",
    subject: digestOf(instruction),
    parts: items,
    count: items.length,
  }),
  async run({ items, instruction, schema }, scope) {
    const check = await (schema === null ? checkFor(TEXT_SCHEMA) : checkOfRequest(schema, scope));
    const results = new MapResults({ instruction, schema: schema ?? TEXT_SCHEMA, check }, scope);
    const distinct = [...new Set(items)];
    if (scope.run.ledger.hasFormat1) recoverFormat1(distinct, results, scope);
    results.takeFromCache(distinct);
    const fault = await fill(results, distinct, scope);

    const found = items.map((item) => results.get(item));
    if (!found.includes(undefined)) return `[${found}]`;
    const missing = [...found.keys()].filter((index) => found[index] === undefined);
    throw new Error(
      `there is no result for ${formatCount(missing.length)} of ${formatCount(items.length)} ` +
        `items (at index ${missing.slice(0, 10).join(", ")}): ${fault}. ` +
        "The rest are kept: with the same instruction and schema, they cost nothing again.",
    );
  },
});

export default function operations(): Operations {
  return { map, map_price: mapPrice, saved_map: savedMap };
}

/** Enough to tell one list from another, where hashing all of it would take seconds. */
function sampleOf(items: string[]): string[] {
  return [`${items.length}`, items[0] ?? "", items[items.length >> 1] ?? "", items.at(-1) ?? ""];
}

/** Gives the last fault met. Items that another map is at are waited for, and taken if it fails. */
async function fill(results: MapResults, items: string[], scope: Scope): Promise<string> {
  let fault = "";
  for (let wanted = results.missing(items); wanted.length > 0; wanted = results.missing(wanted)) {
    const claim = results.claim(wanted);
    fault = await new MapWork(results, scope).run(claim.mine).finally(claim.release) || fault;
    await claim.othersDone;
    wanted = claim.theirs;
  }
  return fault;
}
