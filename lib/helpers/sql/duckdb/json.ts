/**
 * JSON and JSONL. DuckDB finds the fields. Those at the top that hold numbers or dates are then read
 * as text, to be checked and converted as a CSV's are.
 * @module
 */

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { blocksOf, markLengthOf } from "../../../files/spans.ts";
import { dateKind } from "../tables/dates.ts";
import { identifier, literal } from "../tables/quoting.ts";
import { IS_MISSING } from "../tables/shapes.ts";
import type { Guess } from "../tables/table.ts";
import { type ParsedQuery, uses } from "./guard.ts";
import type { Links } from "./links.ts";
import type { Table, TablePart } from "./protocol.ts";
import { rowsFrom } from "./rows.ts";
import { addsFilename, structOf, type TableSource } from "./source.ts";
import { Typing } from "./typing.ts";

/** Looking for fields in every record takes several times as long as a query. */
const MAX_SURVEYED_BYTES = 32e6;
const SAMPLE_ROWS = 5000;
const MAX_OBJECT_BYTES = 1e9;
const CONVERTED = /^(U?BIGINT|HUGEINT|DOUBLE|DATE|TIMESTAMP.*)$/;
const NESTED = /^(STRUCT|MAP)|\[\]$/;

export class JsonSource implements TableSource {
  readonly typing = new Typing();
  readonly #columns = this.typing.poolFor({ mark: "." });
  readonly #table: Table;
  #paths: string[] | undefined;
  #links: string[] = [];
  #types: [string, string][] | undefined;
  /** For a column whose name is not its only key, the keys. */
  readonly #keys = new Map<string, string[]>();
  #readsAll: boolean;
  /** Nested values stay JSON. */
  #isFlat = false;
  #objectBytes = 2 ** 24;

  constructor(table: Table) {
    this.#table = table;
    this.#readsAll = table.parts.reduce((sum, { end }) => sum + end, 0) <= MAX_SURVEYED_BYTES;
  }

  link(links: Links, folder: string): void {
    this.#paths ??= this.#table.parts.map((part) => withoutByteOrderMark(part, folder));
    this.#links = this.#table.parts.map(({ name }, n) => links.add(name, this.#paths![n]!));
  }

  async select(connection: DuckDBConnection, reading: ParsedQuery): Promise<string> {
    if (reading.hasStar) this.#readAll();
    this.#types ??= await this.#survey(connection);
    // A nested key that the sample lacks would be dropped, and a later 1.5 rounded, with
    // no error to learn from.
    const isNested = this.#types.some(([name, type]) => NESTED.test(type) && uses(reading, name));
    if (isNested && this.#readAll()) return await this.select(connection, reading);
    const filename = addsFilename(this.#table.isGlob, this.#types.map(([name]) => name));
    return this.typing.typed(this.#columns, this.#records(this.#types, filename));
  }

  guesses(): Guess[] {
    const respelled = [...this.#keys].map(([column, keys]) => ({
      kind: "keys",
      column: keys.length > 1 ? column : undefined,
      text: `${identifier(column)} holds the values of ${keys.map(literal).join(" and ")}`,
    }));
    return [...respelled, ...this.typing.guesses()];
  }

  recover(error: string): boolean {
    if (this.typing.widen(error)) return true;
    if (error.includes("Duplicate name") && !this.#isFlat) return this.#isFlat = true;
    const largest = this.#table.parts.reduce((most, { end }) => Math.max(most, end), 0);
    if (error.includes("maximum_object_size") && this.#objectBytes < largest) {
      return (this.#objectBytes = largest) <= MAX_OBJECT_BYTES;
    }
    return /Binder Error|JSON transform error/.test(error) && this.#readAll();
  }

  /** Switches to finding the fields in every record. False if that was already so. */
  #readAll(): boolean {
    if (this.#readsAll) return false;
    this.#types = undefined;
    return this.#readsAll = true;
  }

  async #survey(connection: DuckDBConnection): Promise<[string, string][]> {
    const rowsOf = (query: string): Promise<string[][]> => rowsFrom(connection, query);
    const options = [
      "dateformat = 'iso', timestampformat = 'iso', union_by_name = true",
      // Or else records whose keys vary would become one column, a map.
      "field_appearance_threshold = 0, map_inference_threshold = 2000",
      ...this.#readsAll ? ["sample_size = -1"] : [],
      ...this.#isFlat ? ["maximum_depth = 1"] : [],
    ];
    const reader = `read_json(${this.#files()}, ${options})`;
    const described = await this.#respell(connection, await rowsOf(`DESCRIBE FROM ${reader}`));
    const types = described.map(([name, type]): [string, string] => [
      name!,
      CONVERTED.test(type!) ? "VARCHAR" : type!,
    ]);
    const from = `(${this.#records(types, false)})`;
    const sampled = described.filter(([, type]) => type === "VARCHAR" || CONVERTED.test(type!));
    const cells = sampled.map(([name]) => `left(coalesce(${identifier(name!)}, ''), 100)`);
    const rows = await rowsOf(`SELECT ${[...cells, 0]} FROM ${from} LIMIT ${SAMPLE_ROWS}`);
    for (const [n, [name, type]] of sampled.entries()) {
      let values = rows.map((row) => row[n]!).filter(Boolean);
      // JSON has no dates, but it does have numbers: one in quotes is meant as text.
      if (type === "VARCHAR" && !areDates(values)) continue;
      if (values.length === 0) {
        const cell = identifier(name!);
        values = (await rowsOf(`SELECT ${cell} FROM ${from} WHERE ${cell} NOTNULL LIMIT 1`)).flat();
      }
      this.#columns.add(name!, values);
    }
    return types;
  }

  /**
   * DuckDB renames a key that differs from another only in case, as `userid_1`, and then cannot find
   * it. Such keys share a column, unless some record has both.
   */
  async #respell(connection: DuckDBConnection, described: string[][]): Promise<string[][]> {
    const names = described.map(([name]) => name!);
    const twinOf = (name: string): string | undefined =>
      names.find((other) =>
        other !== name && other.toLowerCase() === unnumbered(name).toLowerCase()
      );
    const objects = `read_json_objects(${this.#files()})`;
    const dropped = new Set<string>();
    this.#keys.clear();
    for (const name of names.filter((name) => name !== unnumbered(name) && twinOf(name))) {
      const [twin, key] = [twinOf(name)!, unnumbered(name)];
      const has = (...keys: string[]): string =>
        `bool_or(${keys.map((key) => `json_exists(json, ${pointerTo(key)})`).join(" AND ")})`;
      const query = `SELECT ${has(name)}, ${has(twin, key)} FROM ${objects}`;
      const [[isReal, hasBoth]] = await rowsFrom(connection, query) as [string[]];
      if (isReal) continue;
      const isAlike = new Set([name, twin].map((it) =>
        described[names.indexOf(it)]![1]
      )).size === 1;
      if (hasBoth || !isAlike) this.#keys.set(name, [key]);
      else {
        this.#keys.getOrInsert(twin, [twin]).push(key);
        dropped.add(name);
      }
    }
    return described.filter(([name]) => !dropped.has(name!));
  }

  #records(types: [string, string][], hasFilename: boolean): string {
    const files = `${this.#files()}, filename = ${hasFilename}`;
    if (this.#keys.size === 0) {
      return `SELECT * FROM read_json(${files}, columns = ${structOf(types)}, records = 'auto')`;
    }
    const columns = types.map(([name, type]) => {
      const values = (this.#keys.get(name) ?? [name])
        .map((key) => `(json ${type === "VARCHAR" ? "->>" : "->"} ${pointerTo(key)})::${type}`);
      return `coalesce(${values}) AS ${identifier(name)}`;
    });
    return `SELECT ${[
      ...columns,
      ...hasFilename ? ["filename"] : [],
    ]} FROM read_json_objects(${files})`;
  }

  #files(): string {
    return `[${this.#links.map(literal)}], format = 'auto', compression = 'uncompressed', ` +
      `hive_partitioning = false, maximum_object_size = ${this.#objectBytes}`;
  }
}

function unnumbered(name: string): string {
  return name.replace(/(_\d+)$/, "");
}

function pointerTo(key: string): string {
  return literal(`/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`);
}

/** Whether the values are dates, even if they could be read in two ways. */
function areDates(cells: string[]): boolean {
  const values = cells.filter((cell) => !IS_MISSING.test(cell));
  const kind = values.length > 0 ? dateKind(values) : undefined;
  return kind !== undefined && values.every((value) => !/^\d+:/.test(value));
}

/** DuckDB would take the mark for a part of the JSON. */
function withoutByteOrderMark(part: TablePart, folder: string): string {
  const [head] = blocksOf({ ...part, end: Math.min(part.end, 3) });
  const start = head ? markLengthOf(head) : 0;
  if (start === 0) return part.path;
  const path = join(folder, `table-${crypto.randomUUID()}`);
  for (const block of blocksOf({ ...part, start })) appendFileSync(path, block);
  return path;
}
