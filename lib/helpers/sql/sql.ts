/**
 * Finds the files and sheets behind a query's tables, and has the SQL process run it.
 * @module
 */

import { join } from "node:path";
import type { JsonText } from "../../core/repl.ts";
import type { OpenFile } from "../../files/file.ts";
import { Engine } from "../engine.ts";
import type { Order, Part, Table } from "./duckdb/protocol.ts";
import type { HelperSetup } from "../setup.ts";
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
  readonly #process: Engine<Order, { notes: string[] }>;

  constructor(setup: HelperSetup) {
    this.#setup = setup;
    this.#process = new Engine("helpers/sql/duckdb", setup);
  }

  /** The names of the tables that a query reads. */
  async tablesOf(query: string, signal: AbortSignal): Promise<string> {
    return (await this.#process.ask({ query }, signal)).json;
  }

  /** `opened` has the files of all the tables. */
  async run(
    request: SqlRequest,
    opened: OpenFile[],
    signal: AbortSignal,
  ): Promise<{ json: JsonText; notes: string[] }> {
    const { folder, limits: { maxMemoryMb } } = this.#setup;
    using written = new DisposableStack();
    const byNumber = new Map(opened.map((each) => [each.file, each]));
    const tables: Table[] = [];
    for (const table of request.tables) {
      const { name } = table;
      if ("rows" in table) {
        tables.push({ name, parts: [this.#write(table.rows, written)], isGlob: false });
        continue;
      }
      const files = table.files.map((file) => byNumber.get(file)!);
      const parts = files.filter(({ problem, format }) => !problem || format.table === "parquet")
        // In a glob, an empty file is one with no rows.
        .filter(({ end }) => end > 0 || !table.isGlob)
        .map((content) => this.#partOf(content, table.sheet));
      if (parts.length === 0) {
        throw new Error(`${literal(name)} cannot be read: ${files[0]?.problem ?? "it is empty"}.`);
      }
      tables.push({ name, parts, isGlob: table.isGlob });
    }
    return await this.#process.ask({ query: request.query, tables, folder, maxMemoryMb }, signal);
  }

  #write(rows: string, written: DisposableStack): Part {
    const name = `list-${crypto.randomUUID()}.jsonl`;
    const path = join(this.#setup.folder, name);
    Deno.writeTextFileSync(path, rows);
    written.defer(() => Deno.removeSync(path));
    return { name, path, start: 0, end: Deno.statSync(path).size, format: "json" };
  }

  #partOf(
    { name, path, end, pages, isConverted, format: named }: OpenFile,
    sheet: string | null,
  ): Part {
    // Piped input has no extension, and some programs export plain text under a workbook's name.
    const format = named.readers
      ? isConverted ? "sheet" : "delimited"
      : named.table ?? (named.loadsAs === "text" ? "delimited" : "json");
    if (format !== "sheet" && sheet === null) return { name, path, start: 0, end, format };
    const sheets = pages.filter((page) => page.name !== undefined);
    if (sheets.length === 0) throw new Error(`${name} has no sheets. Use search() or page().`);
    const chosen = sheet === null
      ? sheets.filter(({ start, end }) => end > start)
      : sheets.filter(({ name }) => name!.toLowerCase() === sheet.toLowerCase());
    if (chosen.length === 1) {
      return { name, path, start: chosen[0]!.start, end: chosen[0]!.end, format };
    }
    const names = sheets.map((each) => literal(`${name}/${each.name}`));
    throw new Error(`Name one sheet of ${name}: ${names.join(", ")}.`);
  }
}
