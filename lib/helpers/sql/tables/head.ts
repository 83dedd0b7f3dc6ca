/**
 * Finds a table's header among the rows at its top. A header's cells differ in shape from the
 * columns below them.
 * @module
 */

import type { Merges } from "./merges.ts";
import type { Row } from "./rows.ts";
import {
  filledOf,
  hasTypedCell,
  isCounting,
  isLone,
  isTyped,
  isValueOf,
  leftOf,
  type Shape,
  shapeOf,
  shapesOf,
  widthOf,
} from "./shapes.ts";

/** Indexes into the rows: titles come before `start`, and the header ends before `end`. */
export interface Head {
  start: number;
  end: number;
}

const MAX_TITLE_ROWS = 150;
const MAX_HEADER_ROWS = 12;
const BODY_ROWS = 60;

/** `rows` has no blank ones. */
export function headOf(rows: Row[], merges: Merges): Head {
  const wide = rows.filter((row) => !isLone(row));
  if (wide.length < Math.min(2, rows.length / 2)) return headOfList(rows);
  const first = firstRowOf(rows);
  const hasHeader = isHeader(rows, first) ||
    (!hasTypedCell(rows[first]!) && !isLikeRecords(rows[first]!, rows.slice(first + 1)));
  if (!hasHeader) {
    // A table with one column of figures may name only that.
    const [above, row] = [rows[first - 1], rows[first]!];
    const isName = above && isLone(above) && !row.isAfterGap && leftOf(above) > leftOf(row) &&
      above.cells.length === row.cells.length;
    return { start: isName ? first - 1 : first, end: first };
  }
  let [start, end] = [first, first + 1];
  const shapes = shapesOf(bodyOf(rows, end));
  while (end - start < MAX_HEADER_ROWS) {
    const [header, below] = [rows.slice(start, end), rows.slice(end, end + BODY_ROWS)];
    const isCovered = below.length > 1 && header.some((row) => merges.reaches(row, below[0]!));
    const more = furtherRows(header, below, shapes) || Number(isCovered);
    if (more === 0) break;
    end += more;
  }
  for (let more; (more = levelsAbove(rows, { start, end }, shapes, merges));) {
    start -= more;
  }
  return { start, end };
}

/** How many of the rows above the header belong to it too. */
function levelsAbove(
  rows: Row[],
  { start, end }: Head,
  shapes: Shape[],
  merges: Merges,
): number {
  const [row, header] = [rows[start - 1], rows.slice(start, end)];
  if (!row) return 0;
  const merged = rows.slice(0, start).findIndex((above) => merges.reaches(above, header[0]!));
  if (merged >= 0) return start - merged;
  // Names that repeat need the level above them, even across a blank row.
  if (header[0]!.isAfterGap && !(hasRepeats(header[0]!) && !isLone(row))) return 0;
  const namesFigures = !isLone(row) &&
    row.cells.some((cell, column) =>
      shapeOf(cell) === "text" && shapes[column] === "number" &&
      column > 0 && header.every(({ cells }) => !cells[column])
    );
  return Number(namesFigures || (!isBanner(row, rows) && isUpperLevel(row, header, merges)));
}

/** The rows from `from` on that show what the columns hold, up to the next table's header. */
export function bodyOf(rows: Row[], from: number): Row[] {
  const ahead = rows.slice(from, from + BODY_ROWS);
  const start = Math.max(ahead.findIndex((row) => !isLone(row) && hasTypedCell(row)), 0);
  const end = ahead.findIndex((row, n) =>
    n > start &&
    (isAfterBreak(ahead, n) ||
      row.cells.length > widthOf(rows.slice(Math.max(from - 1, 0), from + n)) ||
      isReordered(row, rows[from - 1])) &&
    !isLone(row) && !hasTypedCell(row) &&
    hasTypedCell(ahead[start]!) && row.cells.every((cell) => !cell || shapeOf(cell) === "text")
  );
  const body = ahead.slice(start > MAX_HEADER_ROWS ? 0 : start, end < 0 ? undefined : end);
  const wide = body.filter((row) => !isLone(row));
  return wide.length > 0 ? wide : body;
}

/** Whether the row names columns of numbers or dates below it. */
export function isHeader(rows: Row[], index: number): boolean {
  const [row, body] = [rows[index]!, bodyOf(rows, index + 1)];
  const shapes = shapesOf(body);
  const { names, values } = compare(row, shapes, body);
  if (names.length > values) return true;
  // Numbers may be names: beside a corner that is empty or a name, or counting up where no record does.
  const [corner, ...numbers] = row.cells;
  if (values === 0 || isTyped(shapeOf(corner))) return false;
  const counts = ({ cells }: Row): boolean =>
    isCounting(cells.slice(1).filter((cell) => isValueOf("number", cell)));
  if (counts(row) && !body.some(counts)) return true;
  if (numbers.includes("")) return false;
  if (names[0] === corner) return body.every(({ cells }) => isValueOf(shapes[0], cells[0]));
  return corner === "" && body.every(({ cells }) => cells[0]);
}

/**
 * Over the typed columns: the cells that could be names, and the count of those that are values. A
 * word that the records of `body` have among their figures, such as "no data", is neither.
 */
export function compare(
  { cells }: Row,
  shapes: Shape[],
  body: Row[] = [],
): { names: string[]; values: number } {
  const isInBody = (word: string): boolean =>
    body.some(({ cells }) => {
      const figures = cells.includes(word) ? cells.filter((_, n) => shapes[n] === "number") : [];
      return figures.includes(word) && figures.some((cell) => shapeOf(cell) === "number");
    });
  const names: string[] = [];
  let values = 0;
  for (const [column, cell] of cells.entries()) {
    const shape = shapeOf(cell);
    if (shape === "none" || !isTyped(shapes[column])) continue;
    const isYearOverAmounts = shape === "year" && shapes[column] === "number";
    if (isValueOf(shapes[column], cell) && !isYearOverAmounts) values++;
    else if (shape !== "text" || !isInBody(cell)) names.push(cell);
  }
  return { names, values };
}

/** Whether many of the other rows are written like the first, in each column. */
export function blendsIn(first: Row, others: Row[]): boolean {
  return first.cells.every((cell, column) =>
    others.filter(({ cells }) => formOf(cells[column]) === formOf(cell)).length >= others.length / 3
  );
}

/** Such as "Aa 0" for "Page 12". */
export function formOf(cell = ""): string {
  return cell.replace(/\p{Lu}+/gu, "A").replace(/[\p{Ll}\p{Lo}]+/gu, "a").replace(/\d+/g, "0");
}

function isAfterBreak(rows: Row[], index: number): boolean {
  return rows[index]!.isAfterGap || (index > 0 && isLone(rows[index - 1]!));
}

/** Passes over titles, comments, and lines such as "Account, 1234" that make no table. */
function firstRowOf(rows: Row[]): number {
  const isComment = (n: number): boolean =>
    /^#./.test(rows[n]!.cells[0]!) && n + 1 < rows.length &&
    (/^#/.test(rows[n + 1]!.cells[0]!) || isHeader(rows, n + 1) && /^# /.test(rows[n]!.cells[0]!));
  let first = rows.findIndex((row, n) => !isLone(row) && !isComment(n));
  if (first < 0) return 0;
  const belowBanners = rows.findIndex((row, n) =>
    n >= first && !isLone(row) && !isBanner(row, rows)
  );
  if (
    belowBanners > first && (isHeader(rows, belowBanners) || !hasTypedCell(rows[belowBanners]!))
  ) {
    first = belowBanners;
  }
  for (let next = first + 1; next < Math.min(rows.length, MAX_TITLE_ROWS); next++) {
    const [row, above] = [rows[next]!, rows.slice(first, next)];
    if (isLone(row)) continue;
    const [width, isBreak] = [widthOf(above), isAfterBreak(rows, next)];
    const isFarWider = row.cells.length > 1.5 * width && (isBreak || !hasTypedCell(row));
    if (!isFarWider && !((isBreak || row.cells.length > width) && isHeader(rows, next))) continue;
    const wide = above.filter((row) => !isLone(row));
    // Below a full row of names, figures that count up are a record.
    const isRecord = !hasTypedCell(wide.at(-1)!) &&
      filledOf(wide.at(-1)!).length >= row.cells.length &&
      row.cells.slice(1).every((cell) => shapeOf(cell) === "number");
    if (isRecord || isTable(wide)) break;
    first = next;
  }
  return first;
}

/** A title at the left of a wide table, with a unit or a credit at its right edge. */
function isBanner(row: Row, rows: Row[]): boolean {
  return filledOf(row).length === 2 && row.cells.length - leftOf(row) > 4 && leftOf(row) < 2 &&
    shapeOf(row.cells[leftOf(row)]) === "text" && row.cells.length >= widthOf(rows);
}

function isTable(rows: Row[]): boolean {
  const [width, body] = [widthOf(rows), bodyOf(rows, 1)];
  const isUniform = (shape: Shape, column: number): boolean =>
    isTyped(shape) &&
    body.every(({ cells }) => isValueOf(shape, cells[column]) || shapeOf(cells[column]) === "none");
  if (!shapesOf(body).some(isUniform)) {
    return rows.length > 3 && filledOf(rows[0]!).length > 2 &&
      rows.every(({ cells }) => cells.length >= width - 1);
  }
  return isHeader(rows, 0) ? body.length > 1 || filledOf(rows[0]!).length > 2 : body.length >= 4;
}

/** In a table of text, a record shares a value or a pattern such as INV-0 with those below. */
function isLikeRecords(first: Row, others: Row[]): boolean {
  if (others.length < 2 || !blendsIn(first, others)) return false;
  return first.cells.some((cell, column) =>
    cell !== "" &&
      others.some(({ cells }) => cells[column] === cell && cells.join() !== first.cells.join()) ||
    (/[\d@]/.test(cell) &&
      others.every(({ cells }) => /[\d@]/.test(cells[column] ?? "")))
  );
}

/** A table of one column. */
function headOfList(rows: Row[]): Head {
  // Here a blank row may be an empty cell, so it ends a title only above a name for figures.
  const name = rows.slice(0, 5).findIndex(hasTypedCell) - 1;
  const start = name > 0 && rows[name]!.isAfterGap && isHeader(rows, name) ? name : 0;
  const first = rows[start]!;
  const isRecord = hasTypedCell(first) || isLikeRecords(first, rows.slice(start + 1));
  return { start, end: isRecord && !isHeader(rows, start) ? start : start + 1 };
}

/** How many of the rows `below` belong to the header too: lower levels, units, and the like. */
function furtherRows(header: Row[], below: Row[], shapes: Shape[]): number {
  const [above, row] = [header.at(-1)!, below[0]];
  if (!row || below.length < 2 || row.cells.join() === above.cells.join()) return 0;
  const left = shapes.findIndex((shape) => shape !== "none");
  const isNames = (row: Row): boolean => {
    const { names, values } = compare(row, shapes);
    return values === 0 &&
      names.length > (shapeOf(row.cells[left]) === "text" && isTyped(shapes[left]) ? 1 : 0);
  };
  // Facts about each series, labelled in the column where the records have their dates.
  if (shapes[left] === "date") {
    const dated = below.findIndex(({ cells }) => shapeOf(cells[left]) !== "text");
    const facts = below.slice(0, Math.max(dated, 0)).findLastIndex(isNames) + 1;
    if (facts > 0) return facts;
  }
  const columns = [...row.cells.keys()].filter((column) => row.cells[column]);
  const unnamed = columns.filter((column) => header.every(({ cells }) => !cells[column]));
  const own = compare(row, shapes, below.slice(1));
  if (unnamed.length > 1 && (!hasTypedCell(row) || own.names.length > 2)) return 1;
  // Among small figures, such as a survey's, a record may count up too.
  const isUnlikeRecords = (shapes[left] === "text" && /^\W?1/.test(row.cells[left] ?? "")) ||
    below.filter(({ cells }) =>
        columns.some((n) => n > left && /\d{3}|\d[.,]\d/.test(cells[n] ?? ""))
      ).length > below.length / 2;
  const isSerial = below[1]!.cells[left] === "2";
  if (columns.length > 2 && isUnlikeRecords && !isSerial && numbersColumns(row)) return 1;
  if (!isNames(row)) return 0;
  const { names } = own;
  if (names.length === 0) return 0;
  const areUnits = (names.length > 1 || /^[(\[%\p{Sc}]/u.test(names[0]!)) && !hasTypedCell(row);
  const isAboveOpen = unnamed.some((column) => column > left) || hasRepeats(above);
  const hasNoLabel = !row.cells[left] && !hasTypedCell(row);
  return hasNoLabel || isAboveOpen || areUnits ? 1 : 0;
}

/** Such as A, B, 1, 2, 3=1+2, by which a text refers to the columns. */
export function numbersColumns(row: Row): boolean {
  const filled = filledOf(row).map((cell) => cell.replace(/^[(\[-]|[)\]]$| ?[=(].+/g, ""));
  const numbers = filled.slice(filled.findIndex((cell) => !/^\p{L}$/u.test(cell)));
  return numbers.length > 1 && numbers.every((cell, n) => cell === `${n + 1}`);
}

/** Whether a row right above the header groups its columns, and is no title. */
function isUpperLevel(row: Row, header: Row[], merges: Merges): boolean {
  const isMerged = merges.spansColumns(row);
  const left = Math.min(...header.map(leftOf).filter((column) => column >= 0));
  if (isLone(row)) {
    return leftOf(row) >= Math.max(left, 1) &&
      (header.some(hasRepeats) || (isMerged && leftOf(row) > left));
  }
  const isKeyAndValue = leftOf(row) <= left && row.cells.length <= left + 2 && !isMerged;
  const isLevel = (cell: string): boolean =>
    !cell.endsWith(":") && !cell.startsWith("#") && shapeOf(cell) !== "number";
  return !isKeyAndValue && filledOf(row).every(isLevel) &&
    (row.cells.includes("") || hasRepeats(row) || isMerged);
}

/** Whether the row has the names of that header, in any order. */
export function isReordered(row: Row, header?: Row): boolean {
  return row.cells.length === header?.cells.length &&
    row.cells.every((cell) => header.cells.includes(cell));
}

export function hasRepeats(row: Row): boolean {
  const filled = filledOf(row);
  return new Set(filled).size < filled.length;
}
