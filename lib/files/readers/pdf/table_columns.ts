/**
 * Works out which column of a table each cell stands in. A PDF has no cells, only text at places,
 * so an empty cell shows only in that the others keep their places.
 * @module
 */

import { type HorizontalRange, overlap } from "./piece.ts";

export interface PlacedText extends HorizontalRange {
  text: string;
}

interface Column extends HorizontalRange {
  /** The rows that have a cell in it. */
  rows: Set<number>;
  hasAmounts: boolean;
}

const AMOUNT = /^[^\p{L}]*\d[.,]\d[^\p{L}]*$/u;
const MAX_HEADER_ROWS = 3;
/** In points. */
const SAME_EDGE = 2;

/** From left to right. */
export function columnsOf(rows: PlacedText[][]): HorizontalRange[] {
  const columns: Column[] = [];
  const cells = rows.flatMap((cells, row) =>
    cells.length > 1 ? cells.map((cell) => ({ cell, row })) : []
  );
  // The narrow ones go first, so that a heading over several columns cannot make them one.
  cells.sort((a, b) => width(a.cell) - width(b.cell));
  for (const { cell: { left, right, text }, row } of cells) {
    const column = { left, right, rows: new Set([row]), hasAmounts: AMOUNT.test(text) };
    const met = columns.filter((each) => overlap(each, column) > 0);
    if (met.length === 0) columns.push(column);
    else if (areOneColumn([...met, column])) {
      for (const each of [...met.slice(1), column]) join(met[0]!, each, columns);
    }
  }
  columns.sort((a, b) => a.left - b.left);

  // A heading at the left of its column may not reach figures that are at its right.
  for (let at = 1; at < columns.length; at++) {
    const [a, b] = [columns[at - 1]!, columns[at]!];
    if (isHeadingOf(a, b) || isHeadingOf(b, a)) join(a, b, columns);
  }
  return columns;
}

function width({ left, right }: HorizontalRange): number {
  return right - left;
}

/**
 * The last of the cells is the one being added. A figure is never wider than its column, but a
 * heading can be.
 */
function areOneColumn(parts: Column[]): boolean {
  const isHeading = !parts.at(-1)!.hasAmounts && parts.some(({ hasAmounts }) => hasAmounts);
  if (parts.length > 2 && isHeading) return false;
  return parts.every((a, at) => parts.slice(at + 1).every((b) => a.rows.isDisjointFrom(b.rows)));
}

function isHeadingOf(heading: Column, body: Column): boolean {
  if (heading.hasAmounts || heading.rows.size > MAX_HEADER_ROWS) return false;
  const last = Math.max(...heading.rows);
  return body.rows.values().every((row) => row > last);
}

function join(column: Column, other: Column, columns: Column[]): void {
  column.left = Math.min(column.left, other.left);
  column.right = Math.max(column.right, other.right);
  column.hasAmounts ||= other.hasAmounts;
  for (const row of other.rows) column.rows.add(row);
  if (columns.includes(other)) columns.splice(columns.indexOf(other), 1);
}

/**
 * Whether a table goes on from an earlier one, as on the next page of a bank statement. A column
 * may be empty there, and would otherwise vanish.
 */
export function continues(own: HorizontalRange[], earlier: HorizontalRange[]): boolean {
  const places = own.map((column) => {
    const [met, ...others] = earlier.filter((each) => overlap(each, column) > 0);
    return met && others.length === 0 && isInLine(column, met) ? earlier.indexOf(met) : -1;
  });
  return own.length > 1 && own.length < earlier.length &&
    places.every((place, at) => place > (places[at - 1] ?? -1));
}

function isInLine(column: HorizontalRange, earlier: HorizontalRange): boolean {
  const [left, right] = [column.left - earlier.left, earlier.right - column.right];
  return (left >= 0 && right >= 0) ||
    [left, right, left - right].some((gap) => Math.abs(gap) < SAME_EDGE);
}

/** With a tab for each column. Two cells in one column share it, so that neither moves the rest. */
export function rowText(cells: PlacedText[], columns: HorizontalRange[]): string {
  if (columns.length === 0) return cells.map(({ text }) => text).join("\t");
  let [text, at] = ["", 0];
  for (const cell of cells) {
    const place = Math.max(placeOf(cell, columns), at);
    text += ("\t".repeat(place - at) || (text && " ")) + cell.text;
    at = place;
  }
  return text;
}

/** Of several columns that it reaches, a heading stands in the first, and a figure in the last. */
function placeOf(cell: PlacedText, columns: HorizontalRange[]): number {
  const overlaps = columns.map((column) => overlap(column, cell));
  const covered = columns.map((column, at) => overlaps[at]! > 0.5 * width(column));
  const place = AMOUNT.test(cell.text) ? covered.lastIndexOf(true) : covered.indexOf(true);
  return place >= 0 ? place : overlaps.indexOf(Math.max(...overlaps));
}
