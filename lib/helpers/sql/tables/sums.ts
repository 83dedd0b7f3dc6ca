/**
 * Finds the rows that equal the sum of the rows before them, and says how well each matches.
 * @module
 */

import type { Row } from "./rows.ts";

/** A row that may be a record, or in a long table a stretch of rows that surely are. */
export interface Entry {
  row: Row;
  /** How many rows it stands for. */
  weight: number;
  /** One for each column of amounts. NaN where it has none. */
  figures: number[];
  /** It has a word such as "total". */
  isLabelled: boolean;
  /** It starts with that word alone, and has figures. */
  isBare: boolean;
  /** It lacks a cell that records have, or has words where they have a date or a number. */
  isOdd: boolean;
  /** It has a date or a serial number, as a record does. */
  isKeyed: boolean;
  /** Its figures are like those that many rows repeat, as in a list of orders at a few prices. */
  isOrdinary?: boolean;
  /** It follows a blank row or a heading. */
  startsGroup: boolean;
}

export interface TotalRows {
  totals: Set<Entry>;
  /** They add up, but that may be chance. */
  maybe: Entry[];
}

export interface Sum {
  entry: Entry;
  /** How many records it adds up. */
  parts: number;
  digits: number;
  columns: number;
  /** How many columns do not add up. */
  missed: number;
  isExact: boolean;
  /** Its parts start where a group does. */
  isBoundary: boolean;
}

/** Up to this many rows, a group of parts may start at any row. */
export const MAX_SEARCHED_ROWS = 3000;
const MAX_GROUP = 200;
/** A match in so many digits is hardly chance. */
export const STRONG_DIGITS = 6;
/** Round or small figures, such as 10, 20, 30 and 60, match in fewer. */
export const FAIR_DIGITS = 3;

/** The records up to some row, added up. */
export interface Running {
  count: number;
  sums: number[];
  /** For each column, how many of its figures are not 0. */
  terms: number[];
}

/** A record, or a total with all its parts, and the records before it. */
interface Node extends Running {
  entry: Entry;
  isTotal: boolean;
}

export interface Sums {
  sums: Sum[];
  /** How many records are under no total. */
  loose: number;
  /** The entries that hold those. */
  outside: Set<Entry>;
}

/**
 * Each row that is the sum of the nodes just before it takes their place. With no label, it needs
 * `fewest` parts. One of `lenient` that closes a group may be a little off, or repeat its only part.
 */
export function sumsIn(entries: Entry[], fewest: number, lenient?: Set<Entry>): Sums {
  const sums: Sum[] = [];
  const nodes: Node[] = [];
  const zeros = entries[0]?.figures.map(() => 0) ?? [];
  let now = { count: 0, sums: zeros, terms: zeros };
  /** The index of the first node after the latest total. */
  let group = 0;
  for (const entry of entries) {
    let best: Sum & { start: number } | undefined;
    const consider = (start: number, isBoundary: boolean): void => {
      const isLenient = isBoundary && zeros.length > 2 && !!lenient?.has(entry);
      const sum = matchOf(entry, nodes[start]!, now, isBoundary, isLenient);
      const isEnough = sum &&
        (entry.isLabelled ||
          (isLenient ? isClose(sum) : sum.parts >= fewest && start < nodes.length - 1));
      if (isEnough && sum.digits > (best?.digits ?? 0)) best = { ...sum, start };
    };
    if (
      entry.weight === 1 && !entry.isOrdinary && nodes.length > 0 &&
      (entry.isLabelled || fewest < Infinity)
    ) {
      if (group < nodes.length) consider(group, true);
      if (group > 0) consider(0, true);
      const isSearched = entry.isLabelled || entry.isOdd || group > 0 ||
        entries.length <= MAX_SEARCHED_ROWS;
      const first = isSearched ? Math.max(nodes.length - MAX_GROUP, 1) : nodes.length;
      for (let start = nodes.length - 1; start >= first; start--) {
        if (isPast(entry, nodes[start]!, now)) break;
        consider(start, nodes[start]!.entry.startsGroup || nodes[start]!.isTotal);
      }
    }
    if (best) {
      sums.push(best);
      nodes.length = group = best.start + 1;
      nodes[best.start]!.isTotal = true;
      continue;
    }
    nodes.push({ ...now, entry, isTotal: false });
    now = withRow(now, entry);
  }
  const outside = nodes.filter(({ isTotal }) => !isTotal).map(({ entry }) => entry);
  return {
    sums,
    loose: outside.reduce((sum, { weight }) => sum + weight, 0),
    outside: new Set(outside),
  };
}

/** Rough matches are common by chance, so they need more parts, and more of the columns. */
function isClose({ parts, digits, columns, missed, isExact }: Sum): boolean {
  return digits >= 2 * STRONG_DIGITS && (isExact || (parts > 2 && columns >= missed));
}

export function withRow({ count, sums, terms }: Running, { weight, figures }: Entry): Running {
  return {
    count: count + weight,
    sums: sums.map((sum, n) => sum + (figures[n] || 0)),
    terms: terms.map((terms, n) => terms + (figures[n] ? weight : 0)),
  };
}

/** Every column already adds up to far more than the row has, so a longer group is no use. */
function isPast({ figures }: Entry, from: Running, to: Running): boolean {
  let past = 0;
  for (let n = 0; n < figures.length; n++) {
    if (!(Math.abs(to.sums[n]! - from.sums[n]!) <= 2 * Math.abs(figures[n]!))) past++;
  }
  return past === figures.length;
}

/** Rates and prices do not add up, so only some of the columns need to. */
export function matchOf(
  entry: Entry,
  from: Running,
  to: Running,
  isBoundary: boolean,
  isLenient: boolean,
): Sum | undefined {
  const parts = to.count - from.count;
  let [columns, missed, digits, isExact] = [0, 0, 0, true];
  for (let n = 0; n < entry.figures.length; n++) {
    const [figure, sum] = [entry.figures[n]!, to.sums[n]! - from.sums[n]!];
    const terms = to.terms[n]! - from.terms[n]!;
    if (Number.isNaN(figure) || (figure === 0 && terms === 0)) continue;
    // A column of yes and no.
    if (figure === 1 && sum === 1) continue;
    const matched = digitsMatched(figure, sum, terms, entry.isLabelled || isLenient);
    if (matched > 0 && !isEqual(figure, sum)) isExact = false;
    if (matched === 0) missed++;
    else if (entry.isLabelled || isLenient || terms > 1) {
      [columns, digits] = [columns + 1, digits + matched];
    }
  }
  if (columns === 0) return undefined;
  // Counts of one digit often add up by chance in some of the columns.
  if (!entry.isLabelled && missed > 0 && digits <= columns) return undefined;
  const isMuch = 2 * columns >= missed;
  const isStrong = isMuch && columns > 1 && digits >= STRONG_DIGITS;
  const isEnough = entry.isLabelled ? isMuch || (digits >= 3 * columns && parts > 1) : isStrong ||
    (isBoundary && (missed === 0 || (isMuch && (entry.isOdd || digits >= FAIR_DIGITS))));
  return isEnough ? { entry, parts, digits, columns, missed, isExact, isBoundary } : undefined;
}

function isEqual(figure: number, sum: number): boolean {
  return Math.abs(figure - sum) < 1e-7 + Math.abs(figure) * 1e-11;
}

/** In how many digits a figure agrees with a sum of rounded terms. 0 if it does not. */
export function digitsMatched(
  figure: number,
  sum: number,
  terms: number,
  isLenient: boolean,
): number {
  const [size, error] = [Math.abs(figure), Math.abs(figure - sum)];
  if (error > 0.02 * size + 1e-7) return 0;
  const [whole = "", places = ""] = String(size).split(".");
  if (isEqual(figure, sum)) return (whole + places).replace(/^0+|0+$/g, "").length || 0.5;
  const rounding = 10 ** -places.length * (0.5 + Math.sqrt(terms));
  const isNear = isLenient || (error <= 0.01 * size && (error <= rounding || error < 1e-5 * size));
  return isNear && terms > 1 ? Math.log10(size / error / 2) : 0;
}
