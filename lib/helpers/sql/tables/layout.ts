/**
 * Finds the table in a file as people save it: the delimiter, the header below any title, and the
 * records without blank rows, repeated headers or a total at the foot. `sql` and the first look
 * both rely on this, so they agree.
 * @module
 */

import { countOf, excerpt, formatCount } from "../../../core/text.ts";
import { readSpan } from "../../../files/spans.ts";
import { isNumberOrDate } from "./kinds.ts";
import { type Dialect, QuoteError, rowsOf, TableError, type TableText } from "./rows.ts";

export interface Layout extends Dialect {
  /** How many rows come before the first record: any titles, and the header. */
  skip: number;
  /** As it is written. Null if the first row is a record. */
  header: string[] | null;
  columns: string[];
  /** Spaces stand around every delimiter. */
  padded: boolean;
}

export const SAMPLE_BYTES = 2 ** 19;
const LAYOUT_ROWS = 200;
const MAX_TITLE_ROWS = 30;
const MAX_FOOTER_ROWS = 8;
/** Where several fit equally well, the one that is rarer in prose and numbers comes first. */
const DELIMITERS = ["\t", ";", "|", ","];
/** For a table of one column, whose cells may hold any of the others. */
const NO_DELIMITER = "\x1f";
const TOTAL = /^(grand )?(totals?|sum|summe|gesamt|totaal|totale):?$/i;

export function isBlank(row: string[]): boolean {
  return extentOf(row) === 0;
}

export function isTotal(row: string[]): boolean {
  const [label = "", ...figures] = filledOf(row);
  return TOTAL.test(label.trim()) && figures.length > 0 && figures.every(isNumberOrDate);
}

/** The rows in the first `SAMPLE_BYTES`. */
export function firstRows(text: TableText, dialect: Dialect): Generator<string[]> {
  const end = Math.min(text.end, text.start + SAMPLE_BYTES);
  return rowsOf({ ...text, end }, dialect, { isCut: end < text.end });
}

export function layoutOf(text: TableText): Layout {
  const declared = readSpan({ ...text, end: Math.min(text.end, text.start + 12) })
    .match(/^"?sep=(.)"?[\r\n]/i)?.[1];
  const dialect = text.isSheet ? { delimiter: "\t", quoted: false } : dialectOf(text, declared);
  const rows = [...firstRows(text, dialect).take(text.isSheet ? Infinity : LAYOUT_ROWS)];
  if (declared) rows[0] = [];
  if (rows.every(isBlank)) throw new TableError("it is empty");

  const start = startOf(rows.slice(0, LAYOUT_ROWS));
  const first = rows[start]!;
  const header = isRecord(first, rows[start + 1]) ? null : first;
  const widest = rows.slice(start).reduce((most, row) => Math.max(most, extentOf(row)), 0);
  const width = text.isSheet || !header ? widest : Math.min(widest, header.length);
  return {
    ...dialect,
    skip: start + (header ? 1 : 0),
    header,
    columns: namesOf(header ?? [], width),
    padded: first.length > 1 && first.slice(1).every((cell) => cell !== cell.trim()),
  };
}

/** Each record has one cell for each column. `leaveOut` is told of each row at the foot. */
export function* recordsOf(
  rows: Iterable<string[]>,
  layout: Layout,
  leaveOut: (row: string) => void = () => {},
): Generator<string[]> {
  const { columns: { length: width }, header, skip, padded } = layout;
  const record = (row: string[]): string[] =>
    Array.from({ length: width }, (_, n) => (padded ? row[n]?.trim() : row[n]) ?? "");
  // What may turn out to be the foot is held back until a record follows it.
  let held: string[][] = [];
  let [number, afterGap] = [0, false];
  for (const row of rows) {
    if (++number <= skip) continue;
    if (isBlank(row)) afterGap = true;
    if (isBlank(row) || (width > 1 && header?.every((name, n) => name === row[n]))) continue;
    const isRemark = width > 1 && filledOf(row).length === 1 &&
      !isNumberOrDate(filledOf(row)[0]!) &&
      (afterGap || held.length > 0 || /^(#|```)/.test(row[0]!));
    if ((isRemark || isTotal(row)) && held.length < MAX_FOOTER_ROWS) {
      held.push(row);
      continue;
    }
    if (extentOf(row) > width) {
      const cells = countOf(extentOf(row), "cell");
      throw new TableError(`row ${formatCount(number)} has ${cells}, but the table has ${width}`);
    }
    yield* held.map(record);
    yield record(row);
    [held, afterGap] = [[], false];
  }
  for (const row of held) leaveOut(excerpt(filledOf(row).join(" "), 80));
}

function extentOf(row: string[]): number {
  return row.findLastIndex((cell) => cell.trim() !== "") + 1;
}

function filledOf(row: string[]): string[] {
  return row.filter((cell) => cell.trim() !== "");
}

/** The delimiter that cuts the most rows into the same number of cells. */
function dialectOf(text: TableText, declared?: string): Dialect {
  const tried = (declared ? [declared] : DELIMITERS).map((delimiter) => {
    const [dialect, rows] = sampleWith(text, delimiter);
    const lengths = rows.filter((row) => !isBlank(row)).map(({ length }) => length);
    const cut = lengths.filter((length) => length > 1);
    const alike = Map.groupBy(cut, (length) => length).values().map(({ length }) => length);
    // Under a lone name, numbers such as 1,5 are one column.
    const isOneColumn = lengths[0] === 1 && cut.length === lengths.length - 1 &&
      delimiter === "," && !isBlank(rows[1] ?? []) && rows[1]!.every(isNumberOrDate);
    const fits = cut.length >= lengths.length / 2 && !isOneColumn;
    return { dialect, score: fits ? Math.max(0, ...alike) / (lengths.length || 1) : 0 };
  });
  const best = tried.reduce((best, next) => next.score > best.score ? next : best);
  return best.score > 0 ? best.dialect : sampleWith(text, NO_DELIMITER)[0];
}

/** Programs that write tabs often leave quotes as they are. Elsewhere a stray one is an error. */
export function mayBeUnquoted(delimiter: string): boolean {
  return delimiter !== "," && delimiter !== ";";
}

function sampleWith(text: TableText, delimiter: string): [Dialect, string[][]] {
  const sample = (quoted: boolean): string[][] => [
    ...firstRows(text, { delimiter, quoted }).take(LAYOUT_ROWS),
  ];
  try {
    return [{ delimiter, quoted: true }, sample(true)];
  } catch (error) {
    if (!(error instanceof QuoteError)) throw error;
    return [{ delimiter, quoted: !mayBeUnquoted(delimiter) }, sample(false)];
  }
}

/** The index of the header, or else of the first record. */
function startOf(rows: string[][]): number {
  const extents = rows.map(extentOf).filter(Boolean).sort((a, b) => a - b);
  const width = extents[extents.length >> 1]!;
  const isFull = (row: string[]): boolean =>
    filledOf(row).length >= Math.max(Math.min(width, 2), Math.floor(width * 2 / 3)) ||
    (width === 2 && extentOf(row) === 2);
  const isNames = (row: string[]): boolean => isFull(row) && !filledOf(row).some(isNumberOrDate);
  const top = rows.slice(0, MAX_TITLE_ROWS);
  const first = top.findIndex((row) => isFull(row) && !/^# /.test(row[0]!));
  if (first < 0) return rows.findIndex((row) => !isBlank(row));
  if (isNames(top[first]!) && extentOf(top[first]!) >= width) return first;
  // Lines such as "Account, 1234" may stand above the header: they are narrower, or end in a gap.
  const later = top.findIndex((row, n) =>
    n > first && isNames(row) && extentOf(row) >= width &&
    (isBlank(top[n - 1]!) || top.slice(0, n).every((above) => extentOf(above) < width))
  );
  return later < 0 ? first : later;
}

/** A header may name its columns by years, or by dates where the cells below are not dates. */
function isRecord(row: string[], next: string[] = []): boolean {
  const form = (cell = ""): string => cell.trim().replace(/^-/, "").replace(/\d+/g, "0");
  const figures = row.filter((cell, n) =>
    isNumberOrDate(cell) && !/^(19|20)\d\d$/.test(cell.trim()) &&
    (!/\d[-/]/.test(cell) || form(cell) === form(next[n]))
  );
  const isCounting = figures.length > 2 &&
    figures.every((cell, n) => Number(cell) === Number(figures[0]) + n);
  return figures.length > 0 && !(isCounting && figures.length < row.length);
}

/** DuckDB needs names that differ in more than case. */
function namesOf(header: string[], width: number): string[] {
  const taken = new Set<string>();
  return Array.from({ length: width }, (_, n) => {
    const base = header[n]?.trim().replace(/\s+/g, " ") || `column${n + 1}`;
    let name = base;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${base}_${copy}`;
    taken.add(name.toLowerCase());
    return name;
  });
}
