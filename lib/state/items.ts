/**
 * Keeps each item's result between runs, in SQLite, which makes it safe under concurrent runs and
 * kills. Items are stored only as hashes, but for one example of each map.
 * @module
 */

import { hash } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { getBuiltinModule } from "node:process";
import type { DatabaseSync } from "node:sqlite";
import type { CachedJob, ItemCache, SavedMap } from "../core/item_cache.ts";
import type { JsonText } from "../core/repl.ts";
import { excerpt } from "../core/text.ts";
import { storesFolder } from "./store.ts";

export interface CacheOptions {
  /** All that decides the model's results: its back end, address, id and effort. */
  model: string;
  /** Equal for runs on the same files, whatever they hold by now. */
  inputs: string;
  maxBytes?: number;
}

const MAX_BYTES = 500e6;
const EXAMPLE_LENGTH = 100;
const MAPS_SHOWN = 20;

const SET_UP = `
PRAGMA busy_timeout = 5000;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS jobs (
  number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, model TEXT, instruction TEXT,
  schema TEXT, count INTEGER DEFAULT 0, used REAL
);
CREATE TABLE IF NOT EXISTS results (
  job INTEGER REFERENCES jobs ON DELETE CASCADE, item BLOB, result TEXT, PRIMARY KEY (job, item)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS uses (
  job INTEGER REFERENCES jobs ON DELETE CASCADE, inputs TEXT, example TEXT,
  PRIMARY KEY (job, inputs)
) WITHOUT ROWID;`;

export class ItemStore implements ItemCache, Disposable {
  readonly #path = join(storesFolder(), "results-v1", "results.db");
  readonly #model: string;
  readonly #inputs: string;
  readonly #maxBytes: number;
  #database?: DatabaseSync;

  constructor({ model, inputs, maxBytes = MAX_BYTES }: CacheOptions) {
    [this.#model, this.#inputs] = [hash("sha256", model), hash("sha256", inputs)];
    this.#maxBytes = maxBytes;
  }

  count(job: CachedJob): number {
    return this.#read((database) => this.#find(database, job)?.count) ?? 0;
  }

  get(job: CachedJob, items: string[]): (JsonText | undefined)[] {
    const found = this.#read((database) => {
      const { number } = this.#find(database, job) ?? {};
      if (number === undefined) return;
      const select = database.prepare("SELECT result FROM results WHERE job = ? AND item = ?");
      return items.map((item) => select.get(number, keyOf(item))?.result as JsonText | undefined);
    }) ?? [];
    const hit = items.find((_, index) => found[index] !== undefined);
    if (hit !== undefined) this.#write((database) => this.#noteUse(database, job, hit));
    return found;
  }

  put(job: CachedJob, results: [item: string, result: JsonText][]): void {
    if (results.length === 0) return;
    this.#write((database) => {
      const number = this.#noteUse(database, job, results[0]![0]);
      const insert = database.prepare("INSERT OR IGNORE INTO results VALUES (?, ?, ?)");
      let added = 0;
      for (const [item, result] of results) {
        added += Number(insert.run(number, keyOf(item), result).changes);
      }
      database.prepare("UPDATE jobs SET count = count + ? WHERE number = ?").run(added, number);
      this.#trim(database);
    });
  }

  savedMaps(): SavedMap[] {
    const query = `SELECT substr(id, 1, 6) AS id, instruction, schema, count, example
      FROM jobs JOIN uses ON job = number WHERE model = ? AND inputs = ? ORDER BY used DESC LIMIT ?`;
    return this.#read((database) =>
      database.prepare(query).all(this.#model, this.#inputs, MAPS_SHOWN) as unknown as SavedMap[]
    ) ?? [];
  }

  [Symbol.dispose](): void {
    this.#database?.close();
    this.#database = undefined;
  }

  #idOf({ instruction, schema, purpose }: CachedJob): string {
    return hash(
      "sha256",
      JSON.stringify([this.#model, instruction, schema, ...purpose ? [purpose] : []]),
    );
  }

  #find(database: DatabaseSync, job: CachedJob): { number: number; count: number } | undefined {
    const row = database.prepare("SELECT number, count FROM jobs WHERE id = ?").get(
      this.#idOf(job),
    );
    return row as { number: number; count: number } | undefined;
  }

  /** Gives the job's number. */
  #noteUse(database: DatabaseSync, job: CachedJob, item: string): number {
    const { number } = database.prepare(
      `INSERT INTO jobs (id, model, instruction, schema, used) VALUES (?, ?, ?, ?, ?)
      ON CONFLICT (id) DO UPDATE SET used = excluded.used RETURNING number`,
    ).get(this.#idOf(job), this.#model, job.instruction, job.schema, Date.now())!;
    if (job.purpose) return Number(number);
    database.prepare("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)")
      .run(number!, this.#inputs, excerpt(item, EXAMPLE_LENGTH));
    return Number(number);
  }

  /** Drops whole maps, from the one that was used longest ago. */
  #trim(database: DatabaseSync): void {
    const size = database.prepare(`SELECT (page_count - freelist_count) * page_size AS bytes
      FROM pragma_page_count, pragma_freelist_count, pragma_page_size`);
    const drop = database.prepare(
      "DELETE FROM jobs WHERE number = (SELECT number FROM jobs ORDER BY used, number LIMIT 1)",
    );
    while (Number(size.get()!.bytes) > this.#maxBytes && drop.run().changes);
  }

  /** A run that makes no map creates no store, and loads no SQLite where there is none. */
  #read<Result>(work: (database: DatabaseSync) => Result): Result | undefined {
    return this.#database || existsSync(this.#path) ? this.#attempt(work) : undefined;
  }

  #write(work: (database: DatabaseSync) => void): void {
    this.#attempt((database) => {
      database.exec("BEGIN IMMEDIATE");
      work(database);
      database.exec("COMMIT");
    });
  }

  #attempt<Result>(work: (database: DatabaseSync) => Result): Result | undefined {
    try {
      return work(this.#database ?? this.#open());
    } catch (error) {
      // Closing undoes a write that was left half done. The results are then paid for again.
      this[Symbol.dispose]();
      if (/malformed|not a database/.test(`${error}`)) {
        rmSync(dirname(this.#path), { recursive: true, force: true });
      }
    }
  }

  #open(): DatabaseSync {
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    if (!existsSync(this.#path)) writeFileSync(this.#path, "", { flag: "a", mode: 0o600 });
    this.#database = new (getBuiltinModule("node:sqlite").DatabaseSync)(this.#path);
    this.#database.exec(SET_UP);
    return this.#database;
  }
}

function keyOf(item: string): Uint8Array {
  return hash("sha256", item, "buffer").subarray(0, 16);
}
