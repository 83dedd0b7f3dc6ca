/**
 * What `llm_map` needs from the store that keeps its results between runs. The store is for one
 * model, and one that cannot be used acts as an empty one.
 * @module
 */

import { paragraphs, prompt } from "./prompts.ts";
import type { JsonText } from "./repl.ts";
import { excerpt, formatCount } from "./text.ts";

const SHOWN = { instruction: 400, schema: 200, maps: 5 };

export interface CachedJob {
  instruction: string;
  schema: JsonText;
  /** Set for a job that only serves another, and so is not offered to later runs. */
  purpose?: string;
}

/** A map that an earlier run made on the same inputs. */
export interface SavedMap extends CachedJob {
  id: string;
  count: number;
  /** The start of one item, which shows how the items were written. */
  example: string;
}

export interface ItemCache {
  count(job: CachedJob): number;
  get(job: CachedJob, items: string[]): (JsonText | undefined)[];
  put(job: CachedJob, results: [item: string, result: JsonText][]): void;
  /** The latest first. */
  savedMaps(): SavedMap[];
}

/** A model never repeats its wording by chance, so it is shown the maps that it can reuse. */
export function describeSavedMaps(saved: SavedMap[]): string {
  const { maps = [], fields = [] } = Object.groupBy(
    saved,
    ({ example }) => fieldOf(example) ? "fields" : "maps",
  );
  const lines = (list: SavedMap[], head: (map: SavedMap) => string): string =>
    list.map((map) =>
      `- ${head(map)}: ${excerpt(map.instruction, SHOWN.instruction)} ${
        excerpt(map.schema, SHOWN.schema)
      }`
    ).join("\n");
  return paragraphs(
    maps.length > 0 && prompt("saved_maps", {
      maps: lines(
        maps.slice(0, SHOWN.maps),
        ({ id, count, example }) =>
          `"${id}", ${formatCount(count)} items like ${JSON.stringify(example)}`,
      ),
    }),
    fields.length > 0 && prompt("saved_fields", {
      fields: lines(
        fields,
        ({ id, example }) => `${JSON.stringify(fieldOf(example))}: saved_map("${id}")`,
      ),
    }),
  );
}

/** `llm_extract` keeps each field as a map. An item is that field's name and a hash of what was read. */
export function fieldItem(name: string, digest: string): string {
  return `field:${digest}:${name}`;
}

/** The field's name in an item that `fieldItem` made. Undefined for an item of `llm_map`. */
export function fieldOf(item: string): string | undefined {
  return item.match(/^field:[\da-f]{16}:(.+)$/s)?.[1];
}

/** A longer item is recorded by its start and a hash. */
export const RECORDED_LENGTH = 300;

/** What a log holds of an item, as a person reads it. */
export function withoutHash(recorded: string): string {
  return recorded.length > RECORDED_LENGTH ? recorded.slice(0, RECORDED_LENGTH + 1) : recorded;
}
