/**
 * Rows that are worked out from other rows in some way other than a sum.
 * @module
 */

import type { Entry } from "./sums.ts";

const MIN_COLUMNS = 3;
const MAX_CLOSING_ROWS = 3;

/** Rows that give, in most columns, the percent change between the two rows above them. */
export function changesIn(entries: Entry[]): Entry[] {
  return entries.filter(({ figures, isKeyed }, n) => {
    if (n < 2 || isKeyed || figures.length < MIN_COLUMNS) return false;
    const [from, to] = [entries[n - 2]!.figures, entries[n - 1]!.figures];
    const matches = figures.filter((figure, column) =>
      figure !== 0 && Math.abs(figure - 100 * (to[column]! / from[column]! - 1)) <= 0.06
    );
    return matches.length >= Math.max(MIN_COLUMNS, figures.length / 3);
  });
}

/** Rows that are all percentages, among columns that are mostly not. */
export function ratesIn(entries: Entry[], columns: number[]): Entry[] {
  const isRate = ({ row: { cells }, figures }: Entry): boolean => {
    const own = columns.filter((_, n) => Number.isFinite(figures[n]));
    return own.length >= MIN_COLUMNS && own.every((column) => cells[column]!.endsWith("%"));
  };
  const hasPercent = ({ row: { cells } }: Entry): boolean =>
    columns.some((column) => cells[column]?.endsWith("%"));
  const others = entries.filter((entry) => !hasPercent(entry));
  return others.length > entries.length / 2 ? entries.filter(isRate) : [];
}

/** The last row, if it is the mean or the median of the others, and any as sparse just above it. */
export function averagesIn(entries: Entry[]): Entry[] {
  const [others, last] = [entries.slice(0, -1), entries.at(-1)];
  if (others.length < 3 || last!.isKeyed || others.some(({ weight }) => weight > 1)) return [];
  const columns = last!.figures.flatMap((figure, n) => {
    const values = others.map(({ figures }) => figures[n]!).filter(Number.isFinite).sort((a, b) =>
      a - b
    );
    return Number.isNaN(figure) || values[0] === values.at(-1) ? [] : [{ figure, values }];
  });
  const isMean = ({ figure, values }: typeof columns[0]): boolean =>
    Math.abs(figure) >= 20 &&
    Math.abs(figure - values.reduce((sum, value) => sum + value) / values.length) < 0.0051;
  // A record is often the median of a column or two, so this needs many.
  const medians = columns.filter(({ figure, values }) =>
    new Set(values).size > 9 && Math.abs(figure / values[values.length >> 1]! - 1) < 0.003
  );
  const isAverage = (columns.length > 0 && columns.every(isMean)) ||
    medians.length >= Math.max(MIN_COLUMNS, columns.length / 2);
  if (!isAverage) return [];
  const lacking = [...last!.figures.keys()].filter((n) => Number.isNaN(last!.figures[n]));
  const isAsSparse = ({ figures }: Entry): boolean =>
    lacking.filter((n) => Number.isNaN(figures[n])).length > lacking.length / 2;
  const closing = entries.slice(-MAX_CLOSING_ROWS);
  return closing.slice(closing.findLastIndex((it) => it !== last && !isAsSparse(it)) + 1);
}
