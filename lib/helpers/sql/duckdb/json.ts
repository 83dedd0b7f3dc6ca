/**
 * JSON and JSONL. DuckDB finds the fields. Those at the top that hold numbers or dates are then read
 * as text, to be checked and converted as a CSV's are.
 * @module
 */

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { blocksOf, markLengthOf } from "../../../files/spans.ts";
import { Columns } from "../tables/columns.ts";
import { areDates } from "../tables/kinds.ts";
import { identifier, literal } from "../tables/quoting.ts";
import type { Reading } from "./guard.ts";
import type { Links } from "./links.ts";
import type { Part, Table } from "./protocol.ts";
import { filenameOption, type Source, structOf } from "./source.ts";

/** Looking for fields in every record takes several times as long as a query. */
const MAX_SURVEYED_BYTES = 32e6;
const SAMPLE_ROWS = 5000;
const MAX_OBJECT_BYTES = 1e9;
const CONVERTED = /^(U?BIGINT|HUGEINT|DOUBLE|DATE|TIMESTAMP.*)$/;
const NESTED_INTEGER = /INT[,)[]/;

export class JsonSource implements Source {
  readonly columns = new Columns();
  readonly notes: string[] = [];
  readonly #table: Table;
  #paths: string[] | undefined;
  #links: string[] = [];
  #types: [string, string][] | undefined;
  #readsAll: boolean;
  #objectBytes = 2 ** 24;

  constructor(table: Table) {
    this.#table = table;
    this.#readsAll = table.parts.reduce((sum, { end }) => sum + end, 0) <= MAX_SURVEYED_BYTES;
    this.columns.usualMark = ".";
  }

  link(links: Links, folder: string): void {
    this.#paths ??= this.#table.parts.map((part) => withoutByteOrderMark(part, folder));
    this.#links = this.#table.parts.map(({ name }, n) => links.add(name, this.#paths![n]!));
  }

  async select(connection: DuckDBConnection, { hasStar }: Reading): Promise<string> {
    if (hasStar) this.#readAll();
    const types = this.#types ??= await this.#survey(connection);
    const filename = filenameOption(this.#table.isGlob, types.map(([name]) => name));
    return `SELECT * FROM ${this.#reader(types, filename)}`;
  }

  recover(error: string): boolean {
    const largest = this.#table.parts.reduce((most, { end }) => Math.max(most, end), 0);
    if (error.includes("maximum_object_size") && this.#objectBytes < largest) {
      return (this.#objectBytes = largest) <= MAX_OBJECT_BYTES;
    }
    return /Binder Error|JSON transform error/.test(error) && this.#readAll();
  }

  /** False if it already does. */
  #readAll(): boolean {
    if (this.#readsAll) return false;
    this.#types = undefined;
    return this.#readsAll = true;
  }

  async #survey(connection: DuckDBConnection): Promise<[string, string][]> {
    const rowsOf = async (query: string): Promise<string[][]> =>
      (await connection.runAndReadAll(query)).getRows() as string[][];
    const options = [
      "dateformat = 'iso', timestampformat = 'iso', union_by_name = true",
      // Or else records whose keys vary would become one column, a map.
      "field_appearance_threshold = 0, map_inference_threshold = 2000",
      ...this.#readsAll ? ["sample_size = -1"] : [],
    ];
    const described = await rowsOf(`DESCRIBE FROM ${this.#reader(null, options.join(", "))}`);
    // DuckDB would round a later 1.5 to fit.
    if (described.some(([, type]) => NESTED_INTEGER.test(type!)) && this.#readAll()) {
      return await this.#survey(connection);
    }
    const types = described.map(([name, type]): [string, string] => [
      name!,
      CONVERTED.test(type!) ? "VARCHAR" : type!,
    ]);
    const from = this.#reader(types, "filename = false");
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
      this.columns.add([name!], values.map((value) => [value]));
    }
    return types;
  }

  #reader(types: [string, string][] | null, options: string): string {
    const columns = types ? `columns = ${structOf(types)}, records = 'auto', ` : "";
    return `read_json([${this.#links.map(literal)}], ${columns}${options}, format = 'auto', ` +
      `compression = 'uncompressed', hive_partitioning = false, ` +
      `maximum_object_size = ${this.#objectBytes})`;
  }
}

/** DuckDB would take the mark for a part of the JSON. */
function withoutByteOrderMark(part: Part, folder: string): string {
  const [head] = blocksOf({ ...part, end: Math.min(part.end, 3) });
  const start = head ? markLengthOf(head) : 0;
  if (start === 0) return part.path;
  const path = join(folder, `table-${crypto.randomUUID()}`);
  for (const block of blocksOf({ ...part, start })) appendFileSync(path, block);
  return path;
}
