/**
 * The maps of a log: each instruction, with the items that it was given and their results.
 * @module
 */

import type { Labeller, RunEvent } from "../core/events.ts";
import { fieldOf, withoutHash } from "../core/item_cache.ts";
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
  /** By the index of a row, who gave its result, if the sub-agent did not. */
  labellers: Map<number, Labeller>;
  /** The items that never got a result. */
  lost: [item: string, reason: string][];
  /** How many more never got one. A log names only so many. */
  unnamed: number;
  /** How many different lists it was given. An estimate or a filter gives one in each round. */
  lists: number;
  /** How often each row occurs, and then each lost item, if just one list held all of them. */
  occurrences?: number[];
}

/** Leaves out the jobs that only serve another, and those of `llm_extract`. */
export function mapsIn(events: RunEvent[]): MapRecord[] {
  const maps = new Map<string, MapRecord>();
  const replaced = new Set<string | undefined>();
  const mapOf = ({ job, instruction = "" }: { job: string; instruction?: string }): MapRecord =>
    maps.getOrInsert(job, {
      instruction,
      cached: 0,
      items: [],
      results: [],
      labellers: new Map(),
      lost: [],
      unnamed: 0,
      lists: 0,
    });
  for (const event of events) {
    if (event.event_type === "map_list" && event.instruction) mapOf(event);
    if (event.event_type !== "map_results" || event.purpose || fieldOf(event.items[0] ?? "")) {
      continue;
    }
    const [map, { items, results }] = [mapOf(event), event];
    for (const item of items) map.items.push(item);
    for (const result of results) map.results.push(result);
    if (event.cached) map.cached += items.length;
    replaced.add(event.inherited_from);
  }
  // A resume logs these again.
  const latest = events.slice(
    events.findLastIndex(({ event_type }) => event_type === "run_start") + 1,
  );
  const byJob = Map.groupBy(latest, (event) => "job" in event && event.job);
  return [...maps].filter(([job]) => !replaced.has(job))
    .map(([job, map]) => completed(map, byJob.get(job) ?? []))
    .filter(({ items, lost }) => items.length + lost.length > 0);
}

/** Adds the results that the sub-agent did not give, and what is known of the lists. */
function completed(map: MapRecord, events: RunEvent[]): MapRecord {
  const rows = new Map(map.items.map((item, row) => [item, row]));
  for (const event of events) {
    if (event.event_type !== "map_overrides") continue;
    event.items.forEach((item, n) => {
      const row = rows.getOrInsert(item, map.items.length);
      // The model may have read it in a later map.
      if (event.by === "classifier" && row < map.items.length) return;
      [map.items[row], map.results[row]] = [item, event.results[n]!];
      map.labellers.set(row, event.by);
    });
  }
  const lists = events.filter((event) => event.event_type === "map_list");
  const lost = [...new Map(lists.flatMap(({ lost }) => lost))].filter(([item]) => !rows.has(item));
  const named = rows.size + lost.length;
  const longest = lists.reduce((most, { count }) => Math.max(most, count), named);
  const different = new Map(
    lists.map((list) => [`${list.count} ${list.repeats.toSorted()}`, list]),
  );
  const wholes = [...different.values()].filter(({ count }) => count === longest);
  const whole = wholes.length === 1 && longest === named ? wholes[0] : undefined;
  const repeats = new Map(whole?.repeats);
  return {
    ...map,
    items: map.items.map(withoutHash),
    lost: lost.map(([item, reason]) => [withoutHash(item), reason]),
    unnamed: lost.length > 0 ? longest - named : 0,
    lists: different.size,
    occurrences: whole &&
      [...map.items, ...lost.map(([item]) => item)].map((item) => repeats.get(item) ?? 1),
  };
}

/** A string as it is, and anything else as JSON. */
export function resultText(result: JsonText): string {
  try {
    return result.startsWith('"') ? JSON.parse(result) : result;
  } catch {
    return result;
  }
}
