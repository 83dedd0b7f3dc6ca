/**
 * Finds totals one by one, where they follow no plan: broad age groups below the fine ones, or the
 * few sums in a list of accounts. Each must match a run of rows too well for chance.
 * @module
 */

import { shapeOf } from "./shapes.ts";
import {
  type Entry,
  matchOf,
  type Running,
  STRONG_DIGITS,
  type Sum,
  type TotalRows,
  withRow,
} from "./sums.ts";

const MAX_ROWS = 1000;
/** A match must be this many digits better than the best that chance gives among the runs tried. */
const SPARE_DIGITS = 3.5;
/** Columns rise and fall together, so each further one that matches counts for only this much. */
const FURTHER_COLUMN = 0.25;

export function loneTotalsIn(entries: Entry[], column: number): TotalRows {
  const found: TotalRows = { totals: new Set(), maybe: [] };
  if (entries.length > MAX_ROWS) return found;
  const sizeOf = ({ figures }: Entry): number => figures[column] || 0;
  let [records, running] = [entries, runningOf(entries)];
  // The smallest come first, so that a total's parts hold no subtotal by the time it is tried.
  for (const entry of entries.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    const sum = !entry.isOrdinary && runFor(entry, records.indexOf(entry), running, column);
    if (!sum) continue;
    // A set may cost as much as its two parts, and a dated row may be the payment of others.
    const isPair = sum.parts < 3 && sum.digits <= STRONG_DIGITS;
    if (isPair || entry.row.cells.some((cell) => shapeOf(cell) === "date")) found.maybe.push(entry);
    else {
      found.totals.add(entry);
      records = records.filter((other) => other !== entry);
      running = runningOf(records);
    }
  }
  return found;
}

/** The sums before each row, and after the last. */
function runningOf(entries: Entry[]): Running[] {
  const zeros = entries[0]!.figures.map(() => 0);
  const running = [{ count: 0, sums: zeros, terms: zeros }];
  for (const entry of entries) running.push(withRow(running.at(-1)!, entry));
  return running;
}

/** `column` has no negative figure, so it shows where a run from each start has to end. */
function runFor(entry: Entry, index: number, running: Running[], column: number): Sum | undefined {
  const [size, unlabelled] = [entry.figures[column]!, { ...entry, isLabelled: false }];
  const between = (start: number, end: number): number =>
    running[end]!.sums[column]! - running[start]!.sums[column]!;
  for (let start = 0, first = 0; size > 0 && start < running.length; start++) {
    while (first < running.length && between(start, first) < 0.99 * size) first++;
    for (let end = first; end < running.length && between(start, end) <= 1.01 * size; end++) {
      if (start <= index && index < end) break;
      const sum = matchOf(unlabelled, running[start]!, running[end]!, true, false);
      if (!sum) continue;
      const isBeside = end === index || start === index + 1;
      // In a table of price indexes, a run that is roughly right in one column is so in all of them.
      const each = sum.digits / sum.columns;
      const isRough = !isBeside && !sum.isExact && each < SPARE_DIGITS;
      const digits = isRough ? each : each * (1 + FURTHER_COLUMN * (sum.columns - 1));
      const chance = Math.log10(running.length) * (isBeside ? 1 : 2);
      if (digits >= chance + SPARE_DIGITS && (isBeside || sum.columns >= sum.missed)) return sum;
    }
  }
  return undefined;
}
