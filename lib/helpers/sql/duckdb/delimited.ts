/**
 * CSV and its kin, and sheets. DuckDB reads a big, regular file as it is, and strictly: its lenient
 * modes drop cells and rows in silence. Any other file is first written out again as clean CSV.
 * @module
 */

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { excerpt } from "../../../core/text.ts";
import { readSpan } from "../../../files/spans.ts";
import { Columns, usualMarkOf } from "../tables/columns.ts";
import {
  firstRows,
  isBlank,
  isTotal,
  type Layout,
  layoutOf,
  mayBeUnquoted,
  recordsOf,
  SAMPLE_BYTES,
} from "../tables/layout.ts";
import { literal } from "../tables/quoting.ts";
import { formatRows, QuoteError, rowsOf, TableError } from "../tables/rows.ts";
import type { Links } from "./links.ts";
import type { Part, Table } from "./protocol.ts";
import { filenameOption, type Source, structOf } from "./source.ts";

interface File {
  part: Part;
  layout: Layout;
  needsCleaning: boolean;
  clean?: string;
  link?: string;
}

const NOT_UTF8 = "bytes that are not UTF-8 were read as \ufffd (--encoding names another encoding)";
const TAIL_BYTES = 4096;
const ROWS_PER_WRITE = 5000;
const MAX_LINE_BYTES = 2 ** 25;

export class DelimitedSource implements Source {
  readonly columns = new Columns();
  readonly notes: string[] = [];
  readonly #files: File[];
  readonly #isGlob: boolean;

  constructor({ parts, isGlob }: Table) {
    this.#isGlob = isGlob;
    this.#files = parts.map((part) => naming(part, () => this.#sample(part)));
  }

  link(links: Links, folder: string): void {
    for (const file of this.#files) {
      if (file.needsCleaning) file.clean ??= naming(file.part, () => this.#clean(file, folder));
      file.link = links.add(file.part.name, file.clean ?? file.part.path);
    }
  }

  select(): Promise<string> {
    const filename = filenameOption(this.#isGlob, this.#files.flatMap((f) => f.layout.columns));
    const selects = [...Map.groupBy(this.#files, optionsOf)].map(([options, files]) =>
      `SELECT * FROM read_csv([${
        files.map(({ link }) => literal(link!))
      }], ${options}, ${filename})`
    );
    return Promise.resolve(selects.join(" UNION ALL BY NAME "));
  }

  recover(error: string): boolean {
    const asIs = this.#files.filter(({ needsCleaning }) => !needsCleaning);
    const repeatsHeader = ({ layout }: File): boolean =>
      layout.columns.some((name) => error.includes(`\x1e${name}\x1e${name}\x1e`));
    const suspects = /CSV (Error|Parser)/.test(error) ? asIs : asIs.filter(repeatsHeader);
    const named = suspects.filter(({ link }) => error.includes(`file = ${link}\n`));
    for (const file of named.length > 0 ? named : suspects) file.needsCleaning = true;
    return suspects.length > 0;
  }

  #sample(part: Part): File {
    const isSheet = part.format === "sheet";
    const layout = layoutOf({ ...part, isSheet });
    this.columns.usualMark ??= usualMarkOf(layout.delimiter, isSheet);
    if (isSheet || part.end <= SAMPLE_BYTES) return { part, layout, needsCleaning: true };
    const rows = [...firstRows({ ...part, isSheet }, layout)];
    const records = [...recordsOf(rows, layout)];
    this.columns.add(layout.columns, records);
    const lastRows = readSpan({ ...part, start: part.end - TAIL_BYTES }).trimEnd().split(/\r?\n/)
      .slice(1).map((line) => line.replaceAll('"', "").split(layout.delimiter));
    const isRegular = records.length === rows.length - layout.skip && !layout.padded &&
      layout.skip <= 1 && !lastRows.some((row) => isBlank(row) || isTotal(row));
    return { part, layout, needsCleaning: !isRegular };
  }

  #clean(file: File, folder: string): string {
    const { part, layout } = file;
    const path = join(folder, `table-${crypto.randomUUID()}`);
    // One example of each kind is enough.
    const notes = new Map<string, string>();
    const leaveOut = (row: string): unknown =>
      notes.set(row, `left out "${row}" at its foot, which is not a record`);
    const onMarks = (marks: string): unknown =>
      notes.getOrInsert(
        marks.slice(0, 5),
        `its rows are read without their marks, such as ${
          excerpt(marks, 80)
        }; search() finds those`,
      );
    const rows = rowsOf({ ...part, isSheet: part.format === "sheet" }, layout, { onMarks });
    let batch: string[][] = [];
    const write = (): void => {
      this.columns.add(layout.columns, batch);
      const text = formatRows(batch);
      if (text.includes("\ufffd")) notes.set("", NOT_UTF8);
      appendFileSync(path, text);
      batch = [];
    };
    try {
      for (const record of recordsOf(rows, layout, leaveOut)) {
        if (batch.push(record) === ROWS_PER_WRITE) write();
      }
    } catch (error) {
      if (!(error instanceof QuoteError && mayBeUnquoted(layout.delimiter))) throw error;
      if (!layout.quoted) throw error;
      layout.quoted = false;
      return this.#clean(file, folder);
    }
    write();
    this.notes.push(...notes.values().map((note) => `${part.name}: ${note}`));
    return path;
  }
}

function optionsOf({ layout, clean }: File): string {
  const { delimiter, quoted, skip } = clean ? { delimiter: ",", quoted: true, skip: 0 } : layout;
  const quote = literal(quoted ? '"' : "");
  return [
    `columns = ${structOf(layout.columns.map((name) => [name, "VARCHAR"]))}`,
    `delim = ${literal(delimiter)}, quote = ${quote}, escape = ${quote}, header = ${skip > 0}`,
    "auto_detect = false, compression = 'none', hive_partitioning = false",
    ...clean ? [`max_line_size = ${MAX_LINE_BYTES}, buffer_size = ${MAX_LINE_BYTES}`] : [],
  ].join(", ");
}

function naming<T>({ name }: Part, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    if (!(cause instanceof TableError)) throw cause;
    const wayOut = "Use search(), Python, or read_csv(name, …) with options of your own";
    throw new Error(`${name} cannot be read as a table: ${cause.message}. ${wayOut}.`, { cause });
  }
}
