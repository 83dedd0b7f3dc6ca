/**
 * The results of one job, an instruction with a schema, item by item. They are recorded apart from
 * the calls that gave them, so a resume does not depend on how the items were packed.
 * @module
 */

import type { JsonText } from "../../repl.ts";
import { digestOf } from "../keys.ts";
import type { Scope } from "../operation.ts";
import type { MapJob } from "./packs.ts";

export interface Claim {
  /** No other map is at these. */
  mine: string[];
  theirs: string[];
  othersDone: Promise<unknown>;
  release(): void;
}

/** A longer item is recorded by its start and a hash. */
const RECORDED_LENGTH = 300;

/** For each job's results, the items that a map is at, and that map's end. */
const underWay = new WeakMap<object, Map<string, Promise<void>>>();

export class MapResults {
  readonly #id: string;
  readonly #known: Map<string, JsonText>;

  constructor(readonly job: MapJob, private readonly scope: Scope) {
    this.#id = digestOf(job.instruction, job.schema);
    this.#known = scope.run.ledger.items.getOrInsert(this.#id, new Map());
  }

  get(item: string): JsonText | undefined {
    return this.#known.size > 0 ? this.#known.get(this.#nameOf(item)) : undefined;
  }

  missing(items: string[]): string[] {
    return items.filter((item) => this.get(item) === undefined);
  }

  add(found: Map<string, JsonText>): void {
    if (found.size === 0) return;
    const items = [...found.keys()].map((item) => this.#nameOf(item));
    const results = [...found.values()];
    items.forEach((item, index) => this.#known.set(item, results[index]!));
    this.scope.emit({ event_type: "map_results", job: this.#id, items, results });
  }

  claim(items: string[]): Claim {
    const claimed = underWay.getOrInsertComputed(this.#known, () => new Map());
    const { mine = [], theirs = [] } = Object.groupBy(
      items,
      (item) => claimed.has(item) ? "theirs" : "mine",
    );
    const { promise, resolve } = Promise.withResolvers<void>();
    for (const item of mine) claimed.set(item, promise);
    return {
      mine,
      theirs,
      othersDone: Promise.all(new Set(theirs.map((item) => claimed.get(item)))),
      release() {
        for (const item of mine) claimed.delete(item);
        resolve();
      },
    };
  }

  /** Masked first, as the model sees it, since a cut could leave half a secret. */
  #nameOf(item: string): string {
    const text = this.scope.run.mask.hide(item);
    if (text.length <= RECORDED_LENGTH) return text;
    return `${text.slice(0, RECORDED_LENGTH).toWellFormed()}… ${digestOf(text)}`;
  }
}
