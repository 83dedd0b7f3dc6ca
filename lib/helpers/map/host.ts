/**
 * `llm_map`: one result for each item. The model judges each; this code sees that none is missing,
 * and that none is paid for twice, whichever agent of the run asks.
 * @module
 */

import { z } from "zod";
import { digestOf } from "../../core/operations/keys.ts";
import {
  defineOperation,
  Mistake,
  type Operations,
  type Scope,
  Setback,
} from "../../core/operations/operation.ts";
import { checkOfRequest } from "../../core/operations/schemas.ts";
import { paragraphs } from "../../core/prompts.ts";
import type { JsonText } from "../../core/repl.ts";
import { checkFor } from "../../core/schema.ts";
import { countOf, excerpt, formatCount } from "../../core/text.ts";
import { labelByClassifier } from "./agreement.ts";
import { audit, isAudited, opinionsOn, secondOpinions } from "./audit.ts";
import { recoverFormat1 } from "./format1.ts";
import { choicesOf, examplesFor, type MapJob } from "./packs.ts";
import { mapPrice } from "./price.ts";
import { MapResults, TEXT_SCHEMA } from "./results.ts";
import { savedMap } from "./saved.ts";
import { fill } from "./work.ts";

const schema = z.object({
  items: z.array(z.string()),
  instruction: z.string().min(1),
  schema: z.string().nullable(),
  /** Each item with its result as JSON. */
  examples: z.array(z.tuple([z.string(), z.string()])).default([]),
  agreement: z.number().min(0.5).lt(1).nullish(),
  /** For the steps of `llm_themes`: which one this is, and a map whose results it starts from. */
  step: z.enum(["proposing themes", "merging themes"]).optional(),
  inherits: z.object({ instruction: z.string(), schema: z.string(), except: z.string() })
    .optional(),
});
type Request = z.output<typeof schema>;

export default function operations(): Operations {
  const audited = new Set<string>();
  const map = defineOperation({
    schema,
    identity: ({ items, instruction, schema }) => [instruction, schema, ...sampleOf(items)],
    want: ({ items, instruction }) => ({
      kind: "map",
      subject: digestOf(instruction),
      parts: items,
      count: items.length,
    }),
    async run(request, scope) {
      const { items, inherits, agreement } = request;
      const results = new MapResults(await jobOf(request, scope), scope);
      const { job } = results;
      const overrides = new Map(request.examples);
      const counts = new Map<string, number>();
      for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
      const examples = [...overrides].filter(([item]) => counts.has(item));
      const distinct = [...counts.keys().filter((item) => !overrides.has(item))];
      if (scope.run.ledger.hasFormat1) recoverFormat1(distinct, results, scope);
      if (inherits) inherit(distinct, { results, inherits }, scope);

      const { fault, guesses } = agreement
        ? await labelByClassifier(distinct, { counts, results, agreement }, scope)
        : { fault: await fill(results, distinct, scope), guesses: new Map<string, JsonText>() };
      const resultOf = (item: string): JsonText | undefined =>
        overrides.get(item) ?? guesses.get(item) ?? results.get(item);
      const lost = distinct.filter((item) => resultOf(item) === undefined);
      results.logList(counts, lost, fault);
      results.logOverrides("example", examples);
      if (lost.length > 0) throw unfinished(items.map(resultOf), fault);
      results.logOverrides("classifier", guesses);

      if (job.asksDoubt) {
        for (const item of [...guesses.keys(), ...overrides.keys()]) counts.delete(item);
        const opinions = await secondOpinions(counts, results, scope);
        for (const [item, result] of opinions) overrides.set(item, result);
        results.logOverrides("second opinion", opinions);
        const name = digestOf(job.instruction, job.schema);
        if (!audited.has(name) && await audit([...counts.keys()], results, scope)) {
          audited.add(name);
        }
      }
      return `[${items.map(resultOf)}]`;
    },
  });
  return { map, map_price: mapPrice, saved_map: savedMap };
}

async function jobOf(request: Request, scope: Scope): Promise<MapJob> {
  const { step, agreement } = request;
  // Masked before they are cut, which could leave half a secret.
  const examples = request.examples
    .map(([item, result]): [string, JsonText] => [scope.run.mask.hide(item), result]);
  const schema = request.schema ?? TEXT_SCHEMA;
  const check = await (request.schema === null ? checkFor(schema) : checkOfRequest(schema, scope));
  const isClosed = choicesOf(schema).length > 0;
  if (agreement && !isClosed) {
    throw new Mistake('agreement needs a closed set of results: bool, or {"enum": […]}');
  }
  for (const [item, result] of examples) {
    const fault = check(JSON.parse(result));
    if (fault) {
      throw new Mistake(`The example for "${excerpt(item, 80)}" misses the schema: ${fault}`);
    }
  }
  const { primary } = scope.run;
  return {
    // With the examples in it, it is another job to the cache when they change.
    instruction: paragraphs(request.instruction, examplesFor(examples)),
    schema,
    check,
    asksDoubt: isClosed && isAudited(scope.run),
    // Merging is the weak step, and is given no items, so it goes to the stronger model.
    ...step === "merging themes"
      ? { purpose: `${step} by ${primary.name}`, model: primary }
      : { purpose: step },
  };
}

/** Takes over the earlier map's labels, with the second opinions that replaced some of them. */
function inherit(
  items: string[],
  { results, inherits }: { results: MapResults; inherits: NonNullable<Request["inherits"]> },
  scope: Scope,
): void {
  const { except } = inherits;
  const earlier = new MapResults({ ...results.job, ...inherits }, scope);
  const opinions = opinionsOn(earlier, scope);
  const settled = items.filter((item) => opinions.get(item) !== except);
  results.inherit(earlier, settled, except);
  opinionsOn(results, scope).inherit(opinions, settled, except);
}

function unfinished(found: (JsonText | undefined)[], fault: string): Error {
  const missing = [...found.keys()].filter((index) => found[index] === undefined);
  return new Setback(
    `there is no result for ${formatCount(missing.length)} of ${
      countOf(found.length, "item")
    }: ${fault}`,
    `They are at index ${missing.slice(0, 10).join(", ")}. ` +
      "The rest are kept: with the same instruction and schema, they cost nothing again.",
  );
}

/** Enough to tell one list from another, where hashing all of it would take seconds. */
function sampleOf(items: string[]): string[] {
  return [`${items.length}`, items[0] ?? "", items[items.length >> 1] ?? "", items.at(-1) ?? ""];
}
