/**
 * Finds the files and sheets behind a query's tables, and has the SQL process run it.
 * @module
 */

import { join } from "node:path";
import { isBinary } from "../core/binary.ts";
import type { Findings, SqlRequest } from "../core/engines.ts";
import type { JsonText } from "../core/repl.ts";
import type { Content, Contents, Unread } from "./contents.ts";
import { SqlProcess } from "./duckdb/process.ts";
import type { Part, Table } from "./duckdb/protocol.ts";
import type { EngineSetup } from "./job.ts";
import { tableFormatOf } from "./tables/formats.ts";
import { literal } from "./tables/quoting.ts";

export class Sql implements AsyncDisposable {
  readonly #setup: EngineSetup;
  readonly #contents: Contents;
  readonly #process: SqlProcess;

  constructor(setup: EngineSetup, contents: Contents) {
    this.#setup = setup;
    this.#contents = contents;
    this.#process = new SqlProcess(setup);
  }

  /** The names of the tables that a query reads. */
  async tablesOf(query: string, signal: AbortSignal): Promise<JsonText> {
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

  [Symbol.asyncDispose](): Promise<void> {
    return this.#process[Symbol.asyncDispose]();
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
    const named = tableFormatOf(this.#setup.input.files[file]!);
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
