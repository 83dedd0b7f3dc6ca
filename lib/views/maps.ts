/**
 * The maps of a log: each instruction, with the items that it was given and their results.
 * @module
 */

import { z } from "zod";
import { withoutHash } from "../core/item_cache.ts";
import type { JsonText } from "../core/repl.ts";

/** Two lists of one length, since a million pairs would take far more memory. */
export interface Rows {
  items: string[];
  results: JsonText[];
}

/** It holds each distinct item once. */
export interface MapRecord extends Rows {
  instruction: string;
  /** How many of the results came from the cache. */
  cached: number;
}

const eventSchema = z.object({
  job: z.string(),
  instruction: z.string().catch(""),
  cached: z.boolean().catch(false),
  items: z.array(z.string()),
  results: z.array(z.string()),
}).refine(({ items, results }) => items.length === results.length);

export class MapReader {
  readonly #byJob = new Map<string, MapRecord>();

  get maps(): MapRecord[] {
    return [...this.#byJob.values()];
  }

  /** Takes a `map_results` event and gives its rows, unless it is damaged. */
  add(event: unknown): Rows | undefined {
    const { data } = eventSchema.safeParse(event);
    if (!data) return;
    const { job, instruction, results } = data;
    const items = data.items.map(withoutHash);
    const map = this.#byJob.getOrInsert(job, { instruction, cached: 0, items: [], results: [] });
    for (const item of items) map.items.push(item);
    for (const result of results) map.results.push(result);
    if (data.cached) map.cached += items.length;
    return { items, results };
  }
}

/** A string as it is, and anything else as JSON. */
export function resultText(result: JsonText): string {
  try {
    return result.startsWith('"') ? JSON.parse(result) : result;
  } catch {
    return result;
  }
}
