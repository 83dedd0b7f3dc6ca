/**
 * The results of one job, an instruction with a schema, item by item. They are recorded apart from
 * the calls that gave them, so a resume does not depend on how the items were packed, and the
 * cache can give them to a later run.
 * @module
 */

import { Buffer } from "node:buffer";
import { noteMarks } from "../../core/calls/ledger.ts";
import type { Labeller } from "../../core/events.ts";
import { type CachedJob, RECORDED_LENGTH } from "../../core/item_cache.ts";
import type { JsonText } from "../../core/repl.ts";
import type { Run } from "../../core/run.ts";
import { digestOf } from "../../core/operations/keys.ts";
import type { Scope } from "../../core/operations/operation.ts";
import type { MapJob } from "./packs.ts";

type Named = [item: string, result: JsonText];

export interface Claim {
  /** Items that no running map had claimed. */
  mine: string[];
  theirs: string[];
  othersDone: Promise<unknown>;
  release(): void;
}

const ITEMS_PER_EVENT = 10_000;
export const TEXT_SCHEMA = '{"type":"string"}';

/** For each job's results, the items that a running map has claimed, and that map's end. */
const underWay = new WeakMap<object, Map<string, Promise<void>>>();

export class MapResults<Job extends CachedJob = MapJob> {
  /** Why an item's last call gave it no result. */
  readonly faults = new Map<string, string>();
  readonly #id: string;
  readonly #known: Map<string, JsonText>;
  /** The job as the model sees it, with any secret masked. */
  readonly #cachedJob: CachedJob;

  constructor(readonly job: Job, private readonly scope: Scope) {
    this.#id = idOf(job);
    this.#cachedJob = scope.run.mask.hide({
      instruction: job.instruction,
      schema: job.schema,
      purpose: job.purpose,
    });
    this.#known = scope.run.ledger.items.getOrInsert(this.#id, new Map());
  }

  /** How many items, at most, would cost nothing. */
  static countKnown(job: CachedJob, { ledger, cache, mask }: Run): number {
    return (ledger.items.get(idOf(job))?.size ?? 0) + (cache?.count(mask.hide(job)) ?? 0);
  }

  get(item: string): JsonText | undefined {
    return this.#known.size > 0 ? this.#known.get(this.#nameOf(item)) : undefined;
  }

  markOf(item: string): "free" | "doubt" | undefined {
    return this.scope.run.ledger.marks.get(this.#id)?.get(this.#nameOf(item));
  }

  /** Takes the results that another job has for these items, unless they are `except`. */
  inherit(from: MapResults, items: string[], except: JsonText): void {
    const found = this.missing(items).map((item) => [item, from.get(item) ?? except] as const);
    this.add(new Map(found.filter(([, result]) => result !== except)), {
      inherited_from: from.#id,
    });
  }

  /** Logs results that did not come from the sub-agent. They are never kept as its own. */
  logOverrides(by: Labeller, found: Iterable<[item: string, result: JsonText]>): void {
    for (const some of batchesOf(found)) {
      const [items, results] = [
        some.map(([item]) => this.#nameOf(item)),
        some.map(([, result]) => result),
      ];
      this.scope.emit({ event_type: "map_overrides", job: this.#id, by, items, results });
    }
  }

  logList(counts: Map<string, number>, lost: string[], fault: string): void {
    const repeats = counts.entries().filter(([, count]) => count > 1);
    this.scope.emit({
      event_type: "map_list",
      job: this.#id,
      instruction: this.#known.size === 0 && !this.job.purpose
        ? this.#cachedJob.instruction
        : undefined,
      count: counts.size,
      repeats: [...repeats.map(([item, count]): [string, number] => [this.#nameOf(item), count])],
      lost: lost.slice(0, ITEMS_PER_EVENT)
        .map((item) => [this.#nameOf(item), this.faults.get(item) ?? fault]),
    });
  }

  missing(items: string[]): string[] {
    return items.filter((item) => this.get(item) === undefined);
  }

  /** For results that have passed their checks. `key` names their call. */
  add(
    found: Map<string, JsonText>,
    fields: { key?: string; doubts?: number[]; inherited_from?: string } = {},
  ): void {
    const { cache, mask } = this.scope.run;
    const named = [...found].map(([item, result]): Named => [this.#nameOf(item), result]);
    this.#record(named, fields);
    cache?.put(this.#cachedJob, named.filter(([, result]) => mask.hide(result) === result));
  }

  /** `bytesOf` is how much a model read for an item. */
  takeFromCache(items: string[], bytesOf: (item: string) => number = Buffer.byteLength): void {
    const { cache } = this.scope.run;
    if (!cache?.count(this.#cachedJob)) return;
    const missing = this.missing(items);
    const names = missing.map((item) => this.#nameOf(item));
    const results = cache.get(this.#cachedJob, names);
    const hits = results
      .flatMap((result, index): Named[] => result === undefined ? [] : [[names[index]!, result]]);
    const new_bytes = missing.filter((_, index) => results[index] !== undefined)
      .reduce((sum, item) => sum + bytesOf(item), 0);
    this.#record(hits, { cached: true, new_bytes });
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

  #record(
    named: Named[],
    fields: { cached?: boolean; key?: string; new_bytes?: number; doubts?: number[] },
  ): void {
    if (named.length === 0) return;
    // So that a log names each job once, however many calls it takes.
    const job = this.#known.size === 0 ? this.#cachedJob : {};
    for (const [item, result] of named) this.#known.set(item, result);
    const [items, results] = [named.map(([item]) => item), named.map(([, result]) => result)];
    noteMarks(this.scope.run.ledger, { job: this.#id, items, ...fields });
    this.scope.emit({
      event_type: "map_results",
      job: this.#id,
      ...job,
      purpose: this.job.purpose,
      ...fields,
      items,
      results,
    });
  }

  /** Masked first, as the model sees it, since a cut could leave half a secret. */
  #nameOf(item: string): string {
    const text = this.scope.run.mask.hide(item);
    if (text.length <= RECORDED_LENGTH) return text;
    return `${text.slice(0, RECORDED_LENGTH).toWellFormed()}… ${digestOf(text)}`;
  }
}

function* batchesOf<T>(all: Iterable<T>): Generator<T[]> {
  let some: T[] = [];
  for (const each of all) {
    if (some.push(each) < ITEMS_PER_EVENT) continue;
    yield some;
    some = [];
  }
  if (some.length > 0) yield some;
}

function idOf({ instruction, schema, purpose }: CachedJob): string {
  return digestOf(instruction, schema, ...purpose ? [purpose] : []);
}
