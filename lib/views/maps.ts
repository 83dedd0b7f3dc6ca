/**
 * The maps of a log: each instruction, with the items that it was given and their results.
 * @module
 */

import type { RunEvent } from "../core/events.ts";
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

/** Adds an event's rows to the map of its job, and gives them. */
export function addRows(
  maps: Map<string, MapRecord>,
  event: Extract<RunEvent, { event_type: "map_results" }>,
): Rows {
  const { job, instruction = "", results } = event;
  const items = event.items.map(withoutHash);
  const map = maps.getOrInsert(job, { instruction, cached: 0, items: [], results: [] });
  for (const item of items) map.items.push(item);
  for (const result of results) map.results.push(result);
  if (event.cached) map.cached += items.length;
  return { items, results };
}

/** A string as it is, and anything else as JSON. */
export function resultText(result: JsonText): string {
  try {
    return result.startsWith('"') ? JSON.parse(result) : result;
  } catch {
    return result;
  }
}
