/**
 * CSV and its kin, and sheets. Each file has a layout and a locale of its own.
 * @module
 */

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { DuckDBConnection } from "@duckdb/node-api";
import { countOf, excerpt, listOf } from "../../../core/text.ts";
import { blocksOf } from "../../../files/spans.ts";
import { accountOf, choicesOf, mainOf } from "../tables/account.ts";
import type { Columns, Locale } from "../tables/columns.ts";
import {
  extentOf,
  type Layout,
  layoutOf,
  localeOfTable,
  overruledLayoutOf,
} from "../tables/file.ts";
import { identifier, literal } from "../tables/quoting.ts";
import { TableError } from "../tables/rows.ts";
import type { Guess, Table as Found } from "../tables/table.ts";
import type { ParsedQuery } from "./guard.ts";
import type { Links } from "./links.ts";
import type { Table, TablePart } from "./protocol.ts";
import {
  type Linked,
  numberedRows,
  rawCells,
  recordsByContent,
  recordsByPosition,
} from "./records.ts";
import { type Doubt, doubtIn } from "./row_check.ts";
import { rowsFrom } from "./rows.ts";
import { addsFilename, type TableSource } from "./source.ts";
import { Typing } from "./typing.ts";

interface File extends Linked {
  locale: Locale;
  pool?: Columns;
  /** Its date order is that of the other files. */
  borrowsOrder?: boolean;
  /** A copy that is all UTF-8, which DuckDB insists on. */
  decoded?: string;
  isCounted?: boolean;
}

/** A file is read whole to settle a doubt only where that takes seconds, or at most a minute. */
const MAX_REREAD_BYTES: Record<Doubt, number> = { label: 2e7, shape: 5e8 };
const NOT_UTF8 = "bytes that are not UTF-8 were read as \ufffd (--encoding names another encoding)";

export class DelimitedSource implements TableSource {
  typing = new Typing();
  readonly #table: Table;
  #files: File[];

  constructor(table: Table) {
    this.#table = table;
    this.#files = table.parts.map((part) => this.#open(part, false));
    this.#sample();
  }

  link(links: Links, folder: string): void {
    for (const file of this.#files) {
      if (file.extent?.hasBadBytes) file.decoded ??= decoded(file.part, folder);
      file.link = links.add(file.part.name, file.decoded ?? file.part.path);
    }
  }

  async select(connection: DuckDBConnection, reading: ParsedQuery): Promise<string> {
    const { isGlob, pick } = this.#table;
    await this.#checkCounts(connection);
    if (pick === "cells") return union(this.#files.map((file) => rawCells(file, isGlob)));
    const hasFilename = addsFilename(isGlob, [...this.typing.kinds().keys()]);
    const pools = [...Map.groupBy(this.#files, ({ pool }) => pool!)]
      .map(([pool, files]) => ({ pool, files, select: recordsOf(files, hasFilename) }));
    for (const { pool, files, select } of pools) {
      const isSampled = files.some(({ extent, table }) =>
        !extent || table.count > table.sample.length
      );
      if (isSampled) await this.typing.probe(connection, pool, select, reading);
    }
    const all = union(pools.map(({ pool, select }) => this.typing.typed(pool, select, cleanText)));
    return hasFilename ? `SELECT * EXCLUDE filename, filename FROM (${all})` : all;
  }

  recover(error: string): boolean {
    if (this.typing.widen(error)) return true;
    const large = this.#files.filter(({ extent }) => !extent);
    const raised = doubtIn(error);
    const named = large.filter(({ link }) =>
      link === raised?.link || error.includes(`file = ${link}\n`)
    );
    const [first] = named;
    if (raised && first && first.part.end > MAX_REREAD_BYTES[raised.doubt]) {
      first.doubted = { ...first.doubted, [raised.doubt]: raised.row };
      return true;
    }
    const suspects = named.length === 0 && /CSV (Error|Parser)/.test(error) ? large : named;
    if (/parallel scanner/.test(error) && suspects.some(({ isSerial }) => !isSerial)) {
      for (const file of suspects) file.isSerial = true;
      return true;
    }
    if (suspects.length === 0) return false;
    this.#files = this.#files.map((file) =>
      suspects.includes(file) ? this.#open(file.part, true) : file
    );
    this.#sample();
    return true;
  }

  guesses(): (Guess & { file?: string })[] {
    const own = this.#files.flatMap((file) =>
      [
        ...this.#table.pick === "cells" ? [] : this.#layoutGuesses(file),
        ...file.part.guesses ?? [],
        ...file.decoded ? [{ kind: "bytes", text: NOT_UTF8 }] : [],
      ].map((guess) => ({ ...guess, file: labelOf(file.part) }))
    );
    return [...own, ...this.#lackingColumns(), ...this.typing.guesses()];
  }

  account(): string[] {
    const [{ part, ...layout }] = this.#files as [File];
    if (this.#table.pick === "cells") return [];
    const which = this.#files.length > 1
      ? [`${countOf(this.#files.length, "file")}; the first is ${part.name}.`]
      : [];
    return [...which, ...accountOf(labelOf(part), layout.table, layout, part.merges !== undefined)];
  }

  #open(part: TablePart, isWhole: boolean): File {
    const { pick } = this.#table;
    const name = labelOf(part);
    try {
      if (pick === "cells") return { ...extentOf(part), part, link: "", locale: {} } as File;
      const layout = part.overrule
        ? overruledLayoutOf(part, part.overrule)
        : layoutOf(part, { isWhole: isWhole || pick !== undefined });
      const table = part.overrule ? layout.tables[0]! : chosen(name, layout, pick);
      if (table.problem) throw new TableError(table.problem);
      return { ...layout, table, part, link: "", locale: localeOfTable(table, layout.dialect) };
    } catch (cause) {
      if (!(cause instanceof TableError)) throw cause;
      const wayOut = /quoted cell|empty|too large/.test(cause.message)
        ? "Use search(), Python, or read_csv(name, …) with options of your own"
        : `Query ${literal(`${name}#cells`)}, or give table() its header and rows`;
      throw new Error(`${name} cannot be read as a table: ${cause.message}. ${wayOut}.`, { cause });
    }
  }

  /** A file that leaves its date order open takes that of the files which are written like it. */
  #sample(): void {
    this.typing = new Typing();
    if (this.#table.pick === "cells") return;
    for (const kin of Map.groupBy(this.#files, ({ dialect }) => dialect.delimiter).values()) {
      const shared = <Key extends keyof Locale>(key: Key): Locale[Key] => {
        const found = new Set(kin.map(({ locale }) => locale[key]).filter(Boolean));
        return found.size === 1 ? [...found][0] : undefined;
      };
      const [mark, order] = [shared("mark"), shared("order")];
      for (const file of kin) {
        const { locale, table: { columns, sample } } = file;
        file.pool = this.typing.poolFor({
          mark: locale.mark ?? mark,
          order: locale.order ?? order,
        });
        file.borrowsOrder = !locale.order && order !== undefined;
        for (const { name, index } of columns) {
          file.pool.add(
            name,
            index === undefined ? ["heading"] : sample.map(({ cells }) => cells[index]),
          );
        }
      }
    }
  }

  #layoutGuesses({ part, table, tables, borrowsOrder, pool, doubted = {} }: File): Guess[] {
    const others = tables.length > 1 && this.#table.pick === undefined
      ? [{ kind: "others", text: `read only the largest of ${choicesOf(labelOf(part), tables)}` }]
      : [];
    const dated = table.columns.filter(({ index }) =>
      borrowsOrder &&
      table.sample.slice(0, 50).some(({ cells }) =>
        /^\d\d?[-/]\d\d?[-/]\d{4}/.test(cells[index!] ?? "")
      )
    );
    const text = `read its dates with the ${pool!.locale.order} first, as in the other files`;
    return [
      ...others,
      ...table.guesses,
      ...Object.values(doubted).map((row) => ({
        kind: "unsettled",
        text: `kept as records the rows like "${excerpt(row, 60)}", which may be totals or ` +
          "headings: the file is too large to settle that",
      })),
      ...dated.map(({ name }) => ({ kind: "order", column: name, text })),
    ];
  }

  /** A column that was renamed between files would be summed over only some of them. */
  #lackingColumns(): Guess[] {
    if (this.#files.length < 2) return [];
    const owned = this.#files.map(({ table }) =>
      new Set(table?.columns.map(({ name }) => name.toLowerCase()))
    );
    return [...this.typing.kinds().keys()].flatMap((column) => {
      const lacking = this.#files.filter((_, n) => !owned[n]!.has(column.toLowerCase()));
      if (lacking.length === 0) return [];
      const instead = [...owned[this.#files.indexOf(lacking[0]!)]!].filter((name) =>
        owned.some((it) => !it.has(name))
      );
      const text = `${identifier(column)} is NULL for ${
        listOf(lacking.map(({ part }) => part.name), 3)
      }, ` +
        `with no such column${
          instead.length > 0 ? ` but ${listOf(instead.map(identifier), 3)}` : ""
        }`;
      return [{ kind: `lacks ${column}`, column, text }];
    });
  }

  /** Positions only mean something if DuckDB finds the rows that the layout was made from. */
  async #checkCounts(connection: DuckDBConnection): Promise<void> {
    const unchecked = this.#files.filter(({ extent, isCounted }) => extent && !isCounted);
    for (const files of Map.groupBy(unchecked, ({ dialect }) => JSON.stringify(dialect)).values()) {
      const query = `SELECT filename, count(*)::VARCHAR FROM (${numberedRows(files)}) GROUP BY ALL`;
      const counts = new Map(await rowsFrom(connection, query) as [string, string][]);
      for (const file of files) {
        if (Number(counts.get(file.link) ?? 0) !== file.extent!.positions) {
          throw new Error(
            `${
              labelOf(file.part)
            } cannot be read as a table: its quotes leave open where its rows ` +
              "end. Use search(), Python, or read_csv(name, …) with options of your own.",
          );
        }
        file.isCounted = true;
      }
    }
  }
}

/**
 * Text that looks the same is made the same. The apostrophe that keeps a saved cell from being a
 * formula goes too.
 */
function cleanText(cell: string): string {
  const unguarded = `regexp_replace(${cell}, '^''([=+@-])', '\\1')`;
  const cleaned = `nullif(trim(nfc_normalize(replace(${unguarded}, '\u00a0', ' '))), '')`;
  // That is slow, and few cells need it. A space and an apostrophe sort before '('.
  const isClean =
    `${cell} >= '(' AND NOT suffix(${cell}, ' ') AND strlen(${cell}) = length(${cell})`;
  return `CASE WHEN ${isClean} THEN ${cell} ELSE ${cleaned} END`;
}

function labelOf({ name, sheet }: TablePart): string {
  return sheet === undefined ? name : `${name}/${sheet}`;
}

function chosen(name: string, { tables }: Layout, pick?: number): Found {
  const table = pick === undefined ? mainOf(tables) : tables[pick - 1];
  if (!table) throw new Error(`Name one of ${choicesOf(name, tables)}.`);
  return table;
}

/** Files that are laid out alike share one reader, which keeps a glob of thousands quick. */
function recordsOf(files: File[], hasFilename: boolean): string {
  const alike = Map.groupBy(
    files,
    (file) =>
      file.extent
        ? JSON.stringify([
          file.dialect,
          file.table.columns.map((it) => ({ ...it, steps: !!it.steps })),
        ])
        : recordsByContent([], file, hasFilename),
  );
  return union(
    [...alike.values()].map((files) =>
      files[0]!.extent
        ? recordsByPosition(files, hasFilename)
        : recordsByContent(files.map(({ link }) => link), files[0]!, hasFilename)
    ),
  );
}

function union(selects: string[]): string {
  return selects.map((select) => `(${select})`).join(" UNION ALL BY NAME ");
}

function decoded(part: TablePart, folder: string): string {
  const [path, decoder] = [join(folder, `table-${crypto.randomUUID()}`), new TextDecoder()];
  for (const block of blocksOf(part)) appendFileSync(path, decoder.decode(block, { stream: true }));
  appendFileSync(path, decoder.decode());
  return path;
}
