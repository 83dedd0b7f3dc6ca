/**
 * Finds a table's header among the rows at its top. A header's cells differ in shape from the
 * columns below them.
 * @module
 */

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

/** `rows` has no blank ones. `spansColumns` says whether a row has a cell that is merged across. */
export function headOf(rows: Row[], spansColumns: (row: Row) => boolean): Head {
  const wide = rows.filter((row) => !isLone(row));
  if (wide.length < Math.min(2, rows.length / 2)) return headOfList(rows);
  const first = firstRowOf(rows);
  const hasHeader = isHeader(rows, first) ||
    (!hasTypedCell(rows[first]!) && !isLikeRecords(rows[first]!, rows.slice(first + 1)));
  let [start, end] = [first, hasHeader ? first + 1 : first];
  const shapes = shapesOf(bodyOf(rows, end));
  while (hasHeader && end - start < MAX_HEADER_ROWS) {
    const more = furtherRows(rows.slice(start, end), rows.slice(end, end + BODY_ROWS), shapes);
    if (more === 0) break;
    end += more;
  }
  // Names that repeat need the level above them, even across a blank row.
  const isOpen = (): boolean =>
    start === first && hasRepeats(rows[start]!) && !isLone(rows[start - 1]!);
  while (hasHeader && start > 0 && (!rows[start]!.isAfterGap || isOpen())) {
    if (!isUpperLevel(rows[start - 1]!, rows.slice(start, end), spansColumns)) break;
    start--;
  }
  return { start, end };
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
  const { names, values } = compare(row, shapes);
  if (names.length > values) return true;
  // Numbers may be names: beside a corner that is empty or a name, or counting up where no record does.
  const [corner, ...numbers] = row.cells;
  if (values === 0 || isTyped(shapeOf(corner)) || numbers.includes("")) return false;
  if (names[0] === corner) return body.every(({ cells }) => isValueOf(shapes[0], cells[0]));
  if (corner === "") return body.every(({ cells }) => cells[0]);
  return isCounting(numbers) && !body.some(({ cells }) => isCounting(cells.slice(1)));
}

/** Over the typed columns: the cells that could be names, and the count of those that are values. */
export function compare({ cells }: Row, shapes: Shape[]): { names: string[]; values: number } {
  const names: string[] = [];
  let values = 0;
  for (const [column, cell] of cells.entries()) {
    const shape = shapeOf(cell);
    if (shape === "none" || !isTyped(shapes[column])) continue;
    const isYearOverAmounts = shape === "year" && shapes[column] === "number";
    if (isValueOf(shapes[column], cell) && !isYearOverAmounts) values++;
    else names.push(cell);
  }
  return { names, values };
}

/** Whether many of the other rows are written like the first, in each column. */
export function blendsIn(first: Row, others: Row[]): boolean {
  return first.cells.every((cell, column) =>
    others.filter(({ cells }) => formOf(cells[column]) === formOf(cell)).length >= others.length / 3
  );
}

function formOf(cell = ""): string {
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
  for (let next = first + 1; next < Math.min(rows.length, MAX_TITLE_ROWS); next++) {
    const [row, above] = [rows[next]!, rows.slice(first, next)];
    if (isLone(row)) continue;
    const [width, isBreak] = [widthOf(above), isAfterBreak(rows, next)];
    const isFarWider = row.cells.length > 1.5 * width && (isBreak || !hasTypedCell(row));
    if (!isFarWider && !((isBreak || row.cells.length > width) && isHeader(rows, next))) continue;
    if (isTable(above.filter((row) => !isLone(row)))) break;
    first = next;
  }
  return first;
}

function isTable(rows: Row[]): boolean {
  const [width, body] = [widthOf(rows), bodyOf(rows, 1)];
  const isUniform = (shape: Shape, column: number): boolean =>
    isTyped(shape) &&
    body.every(({ cells }) => isValueOf(shape, cells[column]) || shapeOf(cells[column]) === "none");
  if (!shapesOf(body).some(isUniform)) {
    return rows.length > 3 && width > 2 && rows.every(({ cells }) => cells.length >= width - 1);
  }
  return isHeader(rows, 0) ? body.length > 1 || width > 2 : rows.length >= 5;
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
  if (!hasTypedCell(row) && unnamed.length > 1) return 1;
  if (!isNames(row)) return 0;
  const names = compare(row, shapes).names;
  const areUnits = (names.length > 1 || /^[(\[%\p{Sc}]/u.test(names[0]!)) && !hasTypedCell(row) &&
    !below.slice(1).some((other) => hasTypedCell(other) && other.cells.includes(names[0]!));
  const isAboveOpen = unnamed.some((column) => column > left) || hasRepeats(above);
  const hasNoLabel = !row.cells[left] && !hasTypedCell(row);
  return hasNoLabel || isAboveOpen || areUnits ? 1 : 0;
}

/** Whether a row right above the header groups its columns, and is no title. */
function isUpperLevel(row: Row, header: Row[], spansColumns: (row: Row) => boolean): boolean {
  const left = Math.min(...header.map(leftOf).filter((column) => column >= 0));
  if (isLone(row)) {
    return leftOf(row) >= Math.max(left, 1) &&
      (header.some(hasRepeats) || (spansColumns(row) && leftOf(row) > left));
  }
  const isKeyAndValue = leftOf(row) <= left && row.cells.length <= left + 2 && !spansColumns(row);
  const isLevel = (cell: string): boolean =>
    !cell.endsWith(":") && !cell.startsWith("#") && shapeOf(cell) !== "number";
  return !isKeyAndValue && filledOf(row).every(isLevel) &&
    (row.cells.includes("") || hasRepeats(row) || spansColumns(row));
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
