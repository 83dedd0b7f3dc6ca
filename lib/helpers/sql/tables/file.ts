/**
 * One delimited file or sheet, and the table in it. A large file is judged by its two ends, and read
 * whole only if those, or a query, show that its middle is not all records.
 * @module
 */

import type { Span } from "../../../files/spans.ts";
import type { Range } from "../../../files/places.ts";
import { hasTotalWord } from "./amounts.ts";
import type { Setting } from "./body.ts";
import { type Locale, localeOf } from "./columns.ts";
import { overruled, tablesOf } from "./layout.ts";
import { Merges } from "./merges.ts";
import {
  type Dialect,
  dialectOf,
  Extent,
  mayBeUnquoted,
  QuoteError,
  type Row,
  rowsOf,
  SHEET_DIALECT,
  TableError,
} from "./rows.ts";
import { figureOf, filledOf, shapesOf } from "./shapes.ts";
import { FOOT, type Overrule, type Table } from "./table.ts";

export interface TableText extends Span {
  /** Only a sheet has merged cells. */
  merges?: Range[];
}

export interface Layout {
  dialect: Dialect;
  tables: Table[];
  /** Known if every row was read. */
  extent?: Extent;
  /**
   * If not every row was read: for each column of numbers, a size that only a total is likely to
   * reach.
   */
  limits?: number[];
  /** If not every row was read: whether the file's ends have rows of nothing but delimiters. */
  hasBlankRows?: boolean;
}

/** Every row of more than this cannot be read in the time that a query has. */
const MAX_WHOLE_BYTES = 1e9;
const HEAD_BYTES = 2 ** 19;
const HEAD_ROWS = 4000;
const TAIL_BYTES = 2 ** 14;
const ROWS_BEFORE_TAIL = 100;

export function layoutOf(text: TableText, { isWhole = false } = {}): Layout {
  const dialect = text.merges ? SHEET_DIALECT : dialectOf(text);
  const isLarge = text.end - text.start > HEAD_BYTES + TAIL_BYTES;
  return (isLarge && !isWhole && !text.merges && layoutOfEnds(text, dialect)) ||
    layoutOfWhole(text, dialect, (read, setting) => tablesOf(read, setting));
}

export function overruledLayoutOf(text: TableText, overrule: Overrule): Layout {
  return layoutOfWhole(text, text.merges ? SHEET_DIALECT : dialectOf(text), (read, setting) => {
    const guessed = overrule.header ? [] : tablesOf(read, setting);
    return [overruled(read(), guessed, overrule, setting)];
  });
}

/** With no table, for the raw cells. */
export function extentOf(text: TableText): Layout {
  const dialect = text.merges ? SHEET_DIALECT : dialectOf(text);
  return layoutOfWhole(text, dialect, (read) => (Iterator.from(read()).forEach(() => {}), []));
}

/** The tables in the start of a file, which is all of a small one. */
export function layoutOfStart(text: TableText, bytes: number): Layout {
  if (text.end - text.start <= bytes) return layoutOf(text);
  const dialect = text.merges ? SHEET_DIALECT : dialectOf(text);
  const rows = firstRows(text, dialect, bytes);
  return { dialect, tables: tablesOf(() => rows, settingOf(text, dialect)) };
}

export function localeOfTable({ columns, sample }: Table, { delimiter }: Dialect): Locale {
  const cells = columns.map(({ index }) => sample.map(({ cells }) => cells[index!]));
  // With commas between cells, 1.250 is a decimal, as it is in a sheet.
  return localeOf(cells, delimiter.startsWith(",") ? "." : undefined);
}

function firstRows(text: TableText, dialect: Dialect, bytes: number): Row[] {
  return [
    ...rowsOf({ ...text, end: text.start + bytes }, dialect, { isCut: true }).take(HEAD_ROWS),
  ];
}

function settingOf({ merges }: TableText, { delimiter }: Dialect): Setting {
  return {
    merges: new Merges(merges),
    delimiter: merges ? undefined : delimiter,
    usualMark: delimiter === ";" ? "," : ".",
  };
}

function layoutOfWhole(
  text: TableText,
  dialect: Dialect,
  find: (read: () => Iterable<Row>, setting: Setting) => Table[],
): Layout {
  if (text.end - text.start > MAX_WHOLE_BYTES) {
    throw new TableError(
      "it is too large, at over 1 GB, for anything but one plain run of records",
    );
  }
  let extent = new Extent();
  const read = (): Iterable<Row> =>
    rowsOf(text, dialect, {
      allowsMisquotes: !mayBeUnquoted(dialect),
      extent: extent = new Extent(),
    });
  const unquoted = (): Layout => layoutOfWhole(text, { ...dialect, escape: "" }, find);
  try {
    const tables = find(read, settingOf(text, dialect));
    const misread = extent.misquoted.find((number) =>
      tables.some(({ header, span }) =>
        number >= (header[0]?.number ?? span[0]) && number <= span[1] + 1
      )
    );
    if (misread) throw new QuoteError(misread);
    const hasJoined = tables.some(({ guesses }) => guesses.some(({ kind }) => kind === "joined"));
    if (!hasJoined || !mayBeUnquoted(dialect)) return { dialect, tables, extent };
    const quoted = { dialect, tables, extent };
    const other = unquoted();
    const isEven = other.tables.every(({ problem, guesses }) =>
      !problem && guesses.every(({ kind }) => kind !== "uneven")
    );
    return isEven ? other : quoted;
  } catch (error) {
    if (error instanceof QuoteError && mayBeUnquoted(dialect)) return unquoted();
    throw error;
  }
}

/** Undefined unless the file is one run of records, with at most a title above and a foot below. */
function layoutOfEnds(text: TableText, dialect: Dialect): Layout | undefined {
  const setting = settingOf(text, dialect);
  let [head, tail]: [Row[], Row[]] = [[], []];
  try {
    head = firstRows(text, dialect, HEAD_BYTES);
    tail = [...rowsOf({ ...text, start: text.end - TAIL_BYTES }, dialect)].slice(1);
  } catch (error) {
    // The tail may start inside a quoted cell. Then a query checks its rows, as it does the middle.
    if (!(error instanceof QuoteError)) throw error;
  }
  if (head.length === 0) return undefined;
  const [table, ...others] = tablesOf(() => head, setting);
  if (others.length > 0 || !isOneRun(table!)) return undefined;

  const { sample, aside, span } = table!;
  const limits = shapesOf(sample.slice(0, ROWS_BEFORE_TAIL)).map((shape, column) => {
    if (shape !== "number") return Infinity;
    const sizes = sample.map(({ cells }) =>
      Math.abs(figureOf(cells[column], setting.usualMark)) || 0
    );
    // Serial numbers and timestamps outgrow any limit.
    if (sizes.every((size, n) => size >= (sizes[n - 1] ?? 0)) && sizes[0] !== sizes.at(-1)) {
      return Infinity;
    }
    return sizes.slice(1).reduce((sum, size) => sum + size, 0) / 2 || Infinity;
  });
  // The first row may be the total of all the others.
  const first = sample[0]!.cells;
  if (limits.some((limit, column) => figureOf(first[column], setting.usualMark) > 2 * limit)) {
    return undefined;
  }

  const top = head.filter(({ number }) => number < span[0] + ROWS_BEFORE_TAIL);
  const foot = tail.map((row) => ({ ...row, number: row.number + FOOT }));
  const [ends, ...below] = tablesOf(() => [...top, ...foot], { ...setting, limits });
  const footer = ends!.aside.filter(({ row }) => row.number >= FOOT);
  const lastRecord = ends!.sample.at(-1)?.number ?? 0;
  const isSound = below.length === 0 && !ends!.problem &&
    footer.every(({ row }) => row.number > lastRecord) &&
    ends!.guesses.every(({ kind }) => kind !== "uneven");
  const hasBlankRows = [...head, ...tail].some(({ cells, number }) =>
    cells.length === 0 && number > span[0]
  );
  if (!isSound) return { dialect, tables: [table!], limits, hasBlankRows };
  // A doubt about the last rows is settled by adding up all the others.
  if (ends!.guesses.some(({ kind }) => kind === "label" || kind === "apart")) return undefined;
  const isLastHuge = limits.some((limit, column) =>
    figureOf(ends!.sample.at(-1)?.cells[column], setting.usualMark) > 2 * limit
  );
  if (isLastHuge) return undefined;
  // A record can be huge too. A total is plainly marked, or near what the file's size predicts.
  const scale = (text.end - text.start) / TAIL_BYTES * tail.length / sample.length;
  const isSure = (row: Row): boolean =>
    (hasTotalWord(row) && filledOf(row).length < filledOf(ends!.sample.at(-1)!).length) ||
    limits.some((limit, column) =>
      Math.abs(figureOf(row.cells[column], setting.usualMark) / (2 * limit * scale) - 1) < 0.2
    );
  const totals = footer.filter(({ row, reason }) =>
    reason === "total" || (reason === "summary" && hasTotalWord(row))
  );
  if (!totals.every(({ row }) => isSure(row))) return undefined;
  const guesses = new Map([...table!.guesses, ...ends!.guesses].map((it) => [it.kind, it]));
  // These compare a row with all the others, most of which were not read.
  for (const kind of ["largest", "near"]) guesses.delete(kind);
  const whole = { ...table!, aside: [...aside, ...footer], guesses: [...guesses.values()] };
  return { dialect, tables: [whole], limits, hasBlankRows };
}

function isOneRun({ count, problem, aside, columns, guesses, span }: Table): boolean {
  return count > ROWS_BEFORE_TAIL / 10 && !problem && columns.every(({ steps }) => !steps) &&
    aside.every(({ row, reason }) => row.number < span[0] || reason === "repeated header") &&
    guesses.every(({ kind }) => kind !== "uneven" && kind !== "sum");
}
