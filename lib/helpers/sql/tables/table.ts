/**
 * A table's layout, as data. Every row of a file is in a header, is a record, is blank, or is set
 * aside with a reason.
 * @module
 */

import { excerpt, formatCount, listOf } from "../../../core/text.ts";
import type { Row } from "./rows.ts";
import { filledOf } from "./shapes.ts";

export type Reason =
  | "title"
  | "repeated header"
  | "heading"
  | "total"
  | "summary"
  | "footnote"
  | "stray cell";

/** From each position on, up to the next step, the value holds. */
export type Steps = [position: number, value: string | null][];

export interface Column {
  name: string;
  /** Of its cells in a row. A column that is made from headings has none. */
  index?: number;
  /** What stands in for its empty cells. */
  steps?: Steps;
}

export interface Table {
  header: Row[];
  columns: Column[];
  /** How many records it has. */
  count: number;
  /** The positions of the records, in runs that include both ends. They take in totals too. */
  runs: [number, number][];
  /** The numbers of the first and the last row of those runs. */
  span: [number, number];
  aside: { row: Row; reason: Reason }[];
  /** Its first records. */
  sample: Row[];
  guesses: Guess[];
  /** Why it cannot be queried as it is. */
  problem?: string;
}

/**
 * Something that the model must know to trust a result. A guess that many files share is reported
 * once.
 */
export interface Guess {
  kind: string;
  text: string;
  /** It bears only on queries that use this column. */
  column?: string;
  /** Its text follows the column's name. */
  isOfType?: boolean;
}

/** The layout that the model has set through `table()`, in row numbers. */
export interface Overrule {
  header?: number[];
  /** Both ends are included. */
  rows?: [number, number];
}

/** The rows at the end of a large file are numbered from here, as their true numbers are unknown. */
export const FOOT = 1e12;

export function placeOf({ number }: Row): string {
  return number >= FOOT ? "at the foot" : `row ${formatCount(number)}`;
}

export function textOf(row: Row, limit = 60): string {
  return excerpt(filledOf(row).join(" | "), limit);
}

/** Such as `row 5 "Total | 60", row 9 "Total | 7" and 3 more`. */
export function quoteRows(rows: Row[], shown = 3): string {
  return listOf(rows.map((row, n) => n < shown ? `${placeOf(row)} "${textOf(row)}"` : ""), shown);
}
