/**
 * Runs one query in a database of its own, which can read that query's files and no others.
 * @module
 */

import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { messageOf } from "../../../core/errors.ts";
import type { JsonText } from "../../../core/repl.ts";
import { formatCount } from "../../../core/text.ts";
import { MAX_ANSWER_BYTES } from "../../setup.ts";
import { identifier, literal } from "../tables/quoting.ts";
import { DelimitedSource } from "./delimited.ts";
import { describe } from "./describe.ts";
import type { ParsedQuery } from "./guard.ts";
import { JsonSource } from "./json.ts";
import { Links } from "./links.ts";
import { notesOf } from "./notes.ts";
import { ParquetSource } from "./parquet.ts";
import type { Facts, RunOrder, Table } from "./protocol.ts";
import type { TableSource } from "./source.ts";

type Result = Facts & { json: JsonText };

export const NO_EXTENSIONS = {
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  allow_community_extensions: "false",
  allow_persistent_secrets: "false",
};

const SOURCES = {
  delimited: DelimitedSource,
  sheet: DelimitedSource,
  json: JsonSource,
  parquet: ParquetSource,
};
/** One thread gives rows, ties and sums of floats in the same order every time. */
const MAX_ONE_THREAD_BYTES = 16e6;
/** DuckDB keeps to this share of the limit, and moves the rest of its work to the temp folder. */
const MEMORY_SHARE = 0.5;
const MAX_TEMP_SIZE = "20GB";
const MAX_ATTEMPTS = 50;
const MAX_KEPT_SOURCES = 20;
const ROWS_LOGGED = 5;

/** What has been learned about a table serves its later queries. */
const sources = new Map<string, TableSource>();

export async function runQuery(order: RunOrder, reading: ParsedQuery): Promise<Result> {
  const tables = new Map(
    order.tables.filter(({ name }) => reading.tables.includes(name))
      .map((table) => [table.name, sourceOf(table)]),
  );
  const notes = (): string[] =>
    [...tables].flatMap(([name, source]) => notesOf(name, source, reading));
  const attempts = MAX_ATTEMPTS + order.tables.flatMap(({ parts }) => parts).length;
  for (let attempt = 1;; attempt++) {
    try {
      return { ...await tryQuery(order, reading, tables), notes: notes() };
    } catch (error) {
      const message = messageOf(error);
      if (attempt < attempts && tables.values().some((each) => each.recover(message))) continue;
      // Such as why a column is text, or that a row of names was taken for a record.
      const causes = /^(Binder|Conversion) Error/.test(message) ? notes() : [];
      throw new Error([withoutAdvice(error), ...causes.map((note) => `Note: ${note}.`)].join("\n"));
    }
  }
}

/** Without the line that quotes our own SQL, or advice on options that the model did not set. */
export function withoutAdvice(error: unknown): string {
  return messageOf(error).split(/\n+(?:LINE \d+:|Possible (?:fixes|solutions)|Try )/i)[0]!.trim();
}

function sourceOf(table: Table): TableSource {
  const formats = new Set(table.parts.map(({ format }) => SOURCES[format]));
  const [TableSource] = formats;
  if (!TableSource || formats.size > 1) {
    throw new Error(`'${table.name}' matches files of several formats; name one kind of file.`);
  }
  if (sources.size > MAX_KEPT_SOURCES) sources.clear();
  return sources.getOrInsertComputed(JSON.stringify(table), () => new TableSource(table));
}

async function tryQuery(
  order: RunOrder,
  reading: ParsedQuery,
  tables: Map<string, TableSource>,
): Promise<Omit<Result, "notes">> {
  using links = new Links(order.folder);
  const parts = order.tables.flatMap(({ parts }) => parts);
  for (const table of order.tables.filter(({ name }) => reading.files.includes(name))) {
    for (const { name, path } of table.parts) links.add(name, path);
  }
  for (const source of tables.values()) source.link(links, order.folder);
  const isSmall =
    parts.reduce((sum, { start, end }) => sum + end - start, 0) < MAX_ONE_THREAD_BYTES;

  using open = new DisposableStack();
  const instance = await DuckDBInstance.create(":memory:", {
    ...NO_EXTENSIONS,
    ...isSmall && { threads: "1" },
    memory_limit: `${Math.floor(order.maxMemoryMb * MEMORY_SHARE)}MiB`,
    temp_directory: join(Deno.cwd(), ".spilled"),
    max_temp_directory_size: MAX_TEMP_SIZE,
  });
  open.defer(() => instance.closeSync());
  const connection = open.adopt(await instance.connect(), (it) => it.closeSync());
  await connection.run(`
    SET TimeZone = 'UTC';
    SET enable_external_file_cache = false;
    SET allowed_paths = [${[...links.names].map(literal)}]::VARCHAR[];
    SET enable_external_access = false;
    SET lock_configuration = true;
    SELECT setseed(0)`);

  for (const [name, source] of tables) {
    const select = await source.select(connection, reading);
    await connection.run(`CREATE VIEW ${identifier(name)} AS ${select}`);
  }
  if (order.query === undefined) {
    const description = await describe(connection, ...[...tables][0]!);
    return { json: JSON.stringify(description), count: description.count, start: [] };
  }
  const rows = await rowsOf(connection, reading.query);
  if (reading.isUnordered && !isSmall) rows.sort();
  return { json: `[${rows}]`, count: rows.length, start: rows.slice(0, ROWS_LOGGED) };
}

/** DuckDB writes the JSON, so no number passes through a double. */
async function rowsOf(connection: DuckDBConnection, query: string): Promise<string[]> {
  const result = await connection.stream(
    `SELECT to_json("the row")::VARCHAR FROM query(${literal(query)}) "the row"`,
  );
  const rows: string[] = [];
  let bytes = 0;
  for await (const chunk of result) {
    for (const row of chunk.getColumnValues(0) as string[]) {
      rows.push(row);
      bytes += row.length;
    }
    if (bytes > MAX_ANSWER_BYTES) {
      throw new Error(
        `The result is too large to return: it passed ${MAX_ANSWER_BYTES / 1e6} MB at ` +
          `${formatCount(rows.length)} rows. Aggregate in SQL, select fewer columns, or draw a ` +
          "sample with ORDER BY random() LIMIT 100000.",
      );
    }
  }
  return rows;
}
