/**
 * Finds what the SQL process is to read for an input: the file itself, the cells of its sheets, or a
 * web page's tables or YAML's records, which are written out once.
 * @module
 */

import { join } from "node:path";
import { countOf, excerpt, listOf } from "../../core/text.ts";
import type { OpenFile } from "../../files/file.ts";
import type { Page } from "../../files/places.ts";
import { readSpan, type Span } from "../../files/spans.ts";
import type { HelperSetup } from "../setup.ts";
import type { TablePart } from "./duckdb/protocol.ts";
import { literal } from "./tables/quoting.ts";
import type { Guess } from "./tables/table.ts";

export class Parts {
  readonly #found = new Map<string, Promise<TablePart[]>>();

  constructor(private readonly setup: HelperSetup) {}

  /** A part that is one of several has a `sheet`. */
  all(file: OpenFile): Promise<TablePart[]> {
    return this.#found.getOrInsertComputed(`${file.name}\0${file.path}`, () => this.#find(file));
  }

  async one(file: OpenFile, sheet: string | null): Promise<TablePart> {
    const all = await this.all(file);
    const named = all.filter((part) => part.sheet !== undefined);
    if (all.length === 0 || (sheet !== null && named.length === 0)) {
      throw new Error(`${file.name} has no sheets or tables. Use search() or page().`);
    }
    const chosen = sheet === null ? all : all.filter((it) => isSheet(it, sheet));
    if (chosen.length === 1) return chosen[0]!;
    const names = named.map((part) => literal(`${file.name}/${part.sheet}`));
    throw new Error(`Name one sheet or table of ${file.name}: ${listOf(names, 40)}.`);
  }

  /** The caller may remove the file when it is done. */
  write(text: string): Span {
    const path = join(this.setup.folder, `table-${crypto.randomUUID()}`);
    Deno.writeTextFileSync(path, text);
    return spanOf(path);
  }

  async #find(file: OpenFile): Promise<TablePart[]> {
    const { name, path, end, format, pages, isConverted } = file;
    const { converter } = this.setup.catalog;
    const job = { name, path: "", size: 0 };
    if (format.loadsAs === "yaml") {
      const json = await converter.run("yamlToJson", { ...job, yaml: readSpan(file) });
      return [{ name, ...this.write(json), format: "json" }];
    }
    // Programs export a web page, or plain text, under a workbook's name.
    const isDisguised = format.table === "sheet" && pages.length === 0;
    if (format.isHtml || (isDisguised && isConverted)) {
      const html = format.isHtml
        ? readSpan(file)
        : Deno.readTextFileSync(this.setup.catalog.files[file.file]!.path);
      const tables = await converter.run("htmlTables", { ...job, html });
      return tables.map(({ csv, merges }, n) => ({
        name,
        sheet: `${n + 1}`,
        ...this.write(csv),
        merges,
        format: "sheet",
      }));
    }
    if (format.readers && isConverted) return pages.flatMap((page) => sheetOf(name, page));
    // Piped input has no extension.
    return [{
      name,
      path,
      start: 0,
      end,
      format: isDisguised ? "delimited" : format.table ?? "delimited",
    }];
  }
}

export function isSheet(part: TablePart, sheet: string): boolean {
  return part.sheet?.toLowerCase() === sheet.toLowerCase();
}

function sheetOf(name: string, { name: sheet, cells }: Page): TablePart[] {
  if (!cells?.columns) return [];
  const { path, merges, hiddenRows, remarks } = cells;
  const guesses: Guess[] = [];
  if (hiddenRows.length > 0) {
    const rows = listOf(hiddenRows.map((row) => `${row + 1}`), 3);
    guesses.push({
      kind: "hidden",
      text: `read ${countOf(hiddenRows.length, "hidden row")} like the others (${rows})`,
    });
  }
  const [, example] = remarks.find(([, text]) => !text.startsWith("[link")) ?? [];
  if (example) {
    const text = `its rows are read without their marks, such as ${
      excerpt(example, 80)
    }; search() finds those`;
    guesses.push({ kind: "marks", text });
  }
  return [{ name, sheet, ...spanOf(path), merges, guesses, format: "sheet" }];
}

function spanOf(path: string): Span {
  return { path, start: 0, end: Deno.statSync(path).size };
}
