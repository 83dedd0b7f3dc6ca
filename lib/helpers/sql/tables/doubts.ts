/**
 * What the model is told of records that may be totals, where the figures settle it neither way.
 * @module
 */

import { excerpt, listOf } from "../../../core/text.ts";
import type { Margin } from "./margins.ts";
import { shapeOf } from "./shapes.ts";
import type { Entry, TotalRows } from "./sums.ts";
import { type Guess, placeOf, quoteRows } from "./table.ts";

const LARGEST = 4;

interface Sorted extends TotalRows {
  entries: Entry[];
  margins: Margin[];
  /** Rows at either end that differ from the rest. */
  apart: Entry[];
  isRecord(entry: Entry): boolean;
  /** It is laid out for reading, and its rows have names. */
  mayHideTotals: boolean;
}

export function doubtsAbout(sorted: Sorted): Guess[] {
  const { entries, totals, maybe, margins, apart, isRecord, mayHideTotals } = sorted;
  const records = entries.filter(isRecord);
  const told = new Set<Entry>();
  const kept = (kind: string, doubtful: Entry[], why: string): Guess[] => {
    const own = [...new Set(doubtful)].filter((entry) => isRecord(entry) && !told.has(entry));
    for (const entry of own) told.add(entry);
    const text = `kept as records ${quoteRows(own.map(({ row }) => row))}, ${why}`;
    return own.length > 0 ? [{ kind, text }] : [];
  };
  const repeated = repeatedTotalsIn(entries, totals).map(({ row }) => placeOf(row));
  const twice = `its records add up to one total ${repeated.length} times ` +
    `(${listOf(repeated, 3)}), so a sum over all of them may count each thing more than once`;
  const largest = (mayHideTotals ? largestOf(records, [...totals]) : []).map(({ row }) => {
    const names = row.cells.filter((cell) => !["number", "none"].includes(shapeOf(cell))).slice(
      0,
      3,
    );
    return `${placeOf(row)} "${excerpt(names.join(" | "), 45)}"`;
  });
  return [
    ...repeated.length > 0 ? [{ kind: "twice", text: twice }] : [],
    ...margins.filter(({ entries }) => entries.some(isRecord)).map(({ label }) => ({
      kind: "margin",
      text: `kept as records the rows labelled "${excerpt(label, 40)}", which may be totals: ` +
        "they equal the sum of the rows with other labels",
    })),
    ...kept("sum", maybe, "which may be totals: they equal the sum of the rows beside them"),
    ...kept("label", unprovedIn(entries), "which may be totals, though no rows add up to them"),
    ...kept("apart", apart.filter((it) => !it.isLabelled), "which may be summaries"),
    ...kept(
      "twin",
      totals.size > 0 ? twinsIn(records) : [],
      "which may be totals of one part: other rows have the same figures",
    ),
    ...kept("near", nearTotalsIn(records), "which may be totals: they about equal all the rest"),
    ...largest.length > 0
      ? [{
        kind: "largest",
        text: `kept its largest rows as records, so check by their names that none is a total: ${
          listOf(largest, LARGEST)
        }`,
      }]
      : [],
  ];
}

/** A name such as "Total Energies" is worth a word only where it stands above the rows before it. */
function unprovedIn(entries: Entry[]): Entry[] {
  const isRare = entries.filter(({ isLabelled }) => isLabelled).length < entries.length / 20;
  return entries.filter(({ isLabelled, isBare, isOdd, figures: own }, n) => {
    if (!isLabelled || own.length === 0) return false;
    const before = entries.slice(Math.max(n - (isOdd || isRare ? 2 : 8), 0), n);
    return isBare || n === entries.length - 1 ||
      before.every(({ figures, weight }) =>
        figures.every((figure, column) => !(figure / weight > own[column]!))
      );
  });
}

function twinsIn(records: Entry[]): Entry[] {
  const telling = records.filter(({ figures, isOrdinary }) =>
    !isOrdinary && new Set(figures.filter(Boolean)).size > 3
  );
  return [...Map.groupBy(telling, ({ figures }) => figures.join()).values()].filter(({ length }) =>
    length > 1
  ).map(([first]) => first!);
}

/** The first or last row, if it is near the sum of the others, as a stale total is in any language. */
function nearTotalsIn(records: Entry[]): Entry[] {
  if (records.length < 4) return [];
  // The fewer the rows, the likelier it is that one is near the others' sum by chance.
  const slack = Math.min(records.length / 40, 0.25);
  return [records[0]!, records.at(-1)!].filter(({ figures, isKeyed, weight }) => {
    const near = figures.filter((figure, n) =>
      Math.abs(figure / (columnSum(records, n) - figure) - 1) < slack
    );
    return weight === 1 && !isKeyed && near.length > figures.filter(Number.isFinite).length / 2;
  });
}

/**
 * No sum proves some totals, such as that of a union among countries, but the model knows them by
 * name. None is left if the records add up to a total.
 */
function largestOf(records: Entry[], totals: Entry[]): Entry[] {
  const single = records.filter(({ weight }) => weight === 1);
  if (single.length < LARGEST) return [];
  const sums = single[0]!.figures.map((_, n) => columnSum(records, n));
  const isSum = (figure: number, n: number): boolean => Math.abs(figure / sums[n]! - 1) < 0.005;
  const wholes = [
    ...totals.map(({ figures }) => figures),
    sums.map((_, n) => columnSum(totals, n)),
  ];
  if (wholes.some((figures) => figures.some(isSum))) return [];
  // Rates and averages are no larger in a total, so they would only blur the ranking.
  const uneven = [...sums.keys()].flatMap((n) => {
    const sizes = single.map(({ figures }) => Math.abs(figures[n]!)).filter(Boolean).sort((a, b) =>
      b - a
    );
    return sizes[0]! > 3 * sizes[sizes.length >> 1]! ? { n, top: sizes[0]! } : [];
  });
  const sizeOf = ({ figures }: Entry): number =>
    uneven.reduce((sum, { n, top }) => sum + (Math.abs(figures[n]!) / top || 0), 0);
  return uneven.length > 0 ? single.sort((a, b) => sizeOf(b) - sizeOf(a)).slice(0, LARGEST) : [];
}

function columnSum(entries: Entry[], column: number): number {
  return entries.reduce((sum, { figures }) => sum + (figures[column] || 0), 0);
}

/** Totals with the same figures and other parts: the table may break one whole down in several ways. */
function repeatedTotalsIn(entries: Entry[], totals: Set<Entry>): Entry[] {
  const closing = entries.filter((entry, n) =>
    totals.has(entry) && !(totals.has(entries[n + 1]!) && isAlike(entry, entries[n + 1]!))
  );
  const alike = [...Map.groupBy(closing, ({ figures }) => figures.join()).values()];
  return alike.find((group) => group.length > 1 && group.length >= 0.2 * closing.length) ?? [];
}

function isAlike(a: Entry, b: Entry): boolean {
  return a.figures.join() === b.figures.join();
}
