/**
 * What a cell looks like, roughly. Headers, headings and totals are told from records by how their
 * cells differ in shape from those of their columns. A column's exact type is left to columns.ts.
 * @module
 */

import type { Row } from "./rows.ts";

/** `none` is an empty cell, or a sign for no value. */
export type Shape = "none" | "text" | "number" | "year" | "date";

export type DecimalMark = "." | ",";

/** In a column of numbers or dates, these stand for no value. */
export const MISSING = "|-|–|—|na|n/a|#n/a|null|nan|none";
export const IS_MISSING = new RegExp(`^(${MISSING})$`, "i");
/** A spreadsheet's error, or a mark such as `..` for a figure that is withheld. */
export const IS_MARKER = /^(#[A-Z/0_]+[!?]|[-–—.…:*?]+)$/;
export const MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*";

/** A footnote's mark on a figure. Raised digits are none, as 10⁶ is no 10. */
export const FLAG_BEFORE = "[*†‡]{1,3} ?";
export const FLAG_AFTER = String
  .raw` ?([*†‡]+|\[[a-zA-Z]\]|\([a-z1-9]\)|\^[a-z]|\^\([a-z,]+\))`;
/** The group is the end of the figure, without which (4) is an amount. */
export const FLAGS = new RegExp(`^${FLAG_BEFORE}|([0-9%)])(?:${FLAG_AFTER})$`, "g");

const NUMBER =
  /^[-+−(]*(\p{Sc}|[A-Z]{3} )?\s?[-−(]?(\d[\d.,'’\s]*|[.,]\d+)(e[-+]?\d+)?\s?(\p{Sc}|%| [A-Z]{3})?[-)]?$/iu;
const DATE = new RegExp(
  String
    .raw`^(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}(?![.\d])|\d\d?:\d\d|\d\d?[- ]${MONTH}[- ]\d\d|${MONTH} \d\d?,? \d{4})`,
);

export function shapeOf(cell = ""): Shape {
  if (cell === "") return "none";
  if (!/\d/.test(cell)) return IS_MISSING.test(cell) || IS_MARKER.test(cell) ? "none" : "text";
  if (/^(19|20)\d\d$/.test(cell)) return "year";
  if (DATE.test(cell)) return "date";
  if (NUMBER.test(cell) && !/[a-z]{2}/.test(cell)) return "number";
  if (IS_MARKER.test(cell)) return "none";
  const bare = withoutFlags(cell);
  return bare !== cell && shapeOf(bare) === "number" ? "number" : "text";
}

export function withoutFlags(cell: string): string {
  return cell.replace(FLAGS, "$1");
}

export function isTyped(shape: Shape | undefined): boolean {
  return shape === "number" || shape === "year" || shape === "date";
}

export function hasTypedCell({ cells }: Row): boolean {
  return cells.some((cell) => isTyped(shapeOf(cell)));
}

/** Whether the cell could be one of the values of a typed column. */
export function isValueOf(column: Shape | undefined, cell: string | undefined): boolean {
  const shape = shapeOf(cell);
  return isTyped(shape) && isTyped(column) && (shape === "date") === (column === "date");
}

/** The usual shape of each column. */
export function shapesOf(rows: Row[]): Shape[] {
  return Array.from({ length: widthOf(rows) }, (_, column) => {
    const counts = { none: 0, text: 0, number: 0, year: 0, date: 0 };
    for (const { cells } of rows) counts[shapeOf(cells[column])]++;
    const { text, number, year, date } = counts;
    if (number + year + date < Math.max(text, 1)) return text > 0 ? "text" : "none";
    return date > number + year ? "date" : year > 4 * number ? "year" : "number";
  });
}

export function widthOf(rows: Row[]): number {
  return rows.reduce((most, { cells }) => Math.max(most, cells.length), 0);
}

export function filledOf({ cells }: Row): string[] {
  return cells.filter(Boolean);
}

/** The index of the row's first cell that holds anything. */
export function leftOf({ cells }: Row): number {
  return cells.findIndex(Boolean);
}

export function isLone(row: Row): boolean {
  return leftOf(row) === row.cells.length - 1;
}

/** NaN for anything but a number. `mark` settles only what the cell leaves open, as 1.250 does. */
export function figureOf(cell: string | undefined, mark: DecimalMark): number {
  if (!cell) return NaN;
  if (/^-?\d+(\.(\d\d?|\d{4,}))?$/.test(cell)) return Number(cell);
  if (shapeOf(cell) !== "number") return NaN;
  if (/\de/i.test(cell)) return Number(cell);
  const bare = withoutFlags(cell);
  const digits = bare.replace(/[^\d.,]/g, "");
  const [, last, places = ""] = digits.match(/([.,])(\d*)$/) ?? [];
  const isDecimal = last && (places.length !== 3 || last === mark);
  const size = Number(digits.replace(/\D/g, "")) / 10 ** (isDecimal ? places.length : 0);
  return /[-−(]/.test(bare) ? -size : size;
}

/** Three or more numbers that rise or fall in equal steps. */
export function isCounting(cells: string[]): boolean {
  const [first = NaN, second = NaN] = cells.map(Number);
  return cells.length >= 3 && first !== second &&
    cells.every((cell, n) => Math.abs(Number(cell) - first - n * (second - first)) < 1e-9);
}
