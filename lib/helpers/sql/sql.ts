/**
 * Finds the files and sheets behind a query's tables, and has the SQL process run it.
 * @module
 */

import { join } from "node:path";
import { isBinary } from "../../files/binary.ts";
import type { Findings } from "../../files/catalog.ts";
import type { Content, Contents, Unread } from "../../files/contents.ts";
import { Engine } from "../engine.ts";
import type { Order, Part, Table } from "./duckdb/protocol.ts";
import type { HelperSetup } from "../setup.ts";
import { tableFormatOf } from "./tables/formats.ts";
import { literal } from "./tables/quoting.ts";

export interface SqlRequest {
  query: string;
  /** Files of the input, or rows that code has built, as JSONL. */
  tables: (
    | { name: string; files: number[]; sheet: string | null; isGlob: boolean }
    | { name: string; rows: string }
  )[];
}

export class Sql {
  readonly #setup: HelperSetup;
  readonly #contents: Contents;
  readonly #process: Engine<Order, { notes: string[] }>;

  constructor(setup: HelperSetup) {
    this.#setup = setup;
    this.#contents = setup.catalog.contents;
    this.#process = new Engine("helpers/sql/duckdb", setup);
  }

  /** The names of the tables that a query reads. */
  async tablesOf(query: string, signal: AbortSignal): Promise<string> {
    return (await this.#process.ask({ query }, signal)).json;
  }

  async run(request: SqlRequest, signal: AbortSignal): Promise<Findings> {
    const { folder, limits: { maxMemoryMb } } = this.#setup;
    using written = new DisposableStack();
    const unread: Unread = [];
    const read: Content[] = [];
    const tables: Table[] = [];
    for (const table of request.tables) {
      const { name } = table;
      if ("rows" in table) {
        tables.push({ name, parts: [this.#write(table.rows, written)], isGlob: false });
        continue;
      }
      const contents = await this.#contents.checked(table.files, unread);
      // In a glob, an empty file is one with no rows.
      const parts = contents.filter(({ end }) => end > 0 || !table.isGlob)
        .map((content) => this.#partOf(content, table.sheet));
      if (parts.length === 0) {
        throw new Error(`${literal(name)} cannot be read: ${unread[0]?.problem ?? "it is empty"}.`);
      }
      for (const content of contents) read.push(content);
      tables.push({ name, parts, isGlob: table.isGlob });
    }
    const asked = this.#process.ask({ query: request.query, tables, folder, maxMemoryMb }, signal);
    await asked.catch(() => {});
    // A log that grew while it was read has been replaced by a copy, so this happens once.
    const grown = read.filter((content) => content.isOriginal && !this.#contents.inspect(content));
    if (grown.length > 0) return await this.run(request, signal);
    const used = read.map(({ file }) => file);
    return { ...await asked, used, whole: used, unread };
  }

  #write(rows: string, written: DisposableStack): Part {
    const name = `list-${crypto.randomUUID()}.jsonl`;
    const path = join(this.#setup.folder, name);
    Deno.writeTextFileSync(path, rows);
    written.defer(() => Deno.removeSync(path));
    return { name, path, start: 0, end: Deno.statSync(path).size, format: "json" };
  }

  #partOf(content: Content, sheet: string | null): Part {
    const { name, path, start, end, file } = content;
    // Some programs export plain text under a workbook's name.
    const named = tableFormatOf(this.#setup.catalog.files[file]!);
    const isPlain = named === "sheet" && /\.xls$/i.test(name) && content.isOriginal;
    const format = isPlain ? "delimited" : named;
    const head = format === "delimited" && this.#contents.inspect(content);
    if (head && isBinary(head)) {
      throw new Error(`${name} is binary. If it is a SQLite database, use the sqlite3 module.`);
    }
    if (format !== "sheet" && sheet === null) return { name, path, start, end, format };
    const sheets = this.#contents.pagesOf(content).filter((page) => page.name !== undefined);
    if (sheets.length === 0) throw new Error(`${name} has no sheets. Use search() or page().`);
    const chosen = sheet === null
      ? sheets.filter(({ start, end }) => end > start)
      : sheets.filter(({ name }) => name!.toLowerCase() === sheet.toLowerCase());
    if (chosen.length === 1) return { ...chosen[0]!, name, format };
    const names = sheets.map((each) => literal(`${name}/${each.name}`));
    throw new Error(`Name one sheet of ${name}: ${names.join(", ")}.`);
  }
}
