/**
 * Finds a label whose rows are the sums of other labels' rows, wherever those stand: "Both" beside
 * "Men" and "Women", in a table with a row for each year, region and sex.
 * @module
 */

import { digitsMatched, type Entry, STRONG_DIGITS } from "./sums.ts";

export interface Margin {
  label: string;
  /** The rows with that label, but for those whose parts are all missing. */
  entries: Entry[];
}

const SAMPLE_ROWS = 15_000;
const MAX_LABELS = 12;
const MIN_GROUPS = 3;
const MAX_GROUPS = 200;
const MIN_SHARE = 0.7;

/** `labels` are the columns that hold no amounts. */
export function marginsIn(all: Entry[], labels: number[]): Margin[] {
  const entries = all.slice(0, SAMPLE_ROWS);
  // Beside a column that gives most rows a value of their own, no rows differ in one label only.
  const isVaried = (column: number): boolean =>
    new Set(entries.map(({ row }) => row.cells[column])).size > entries.length / MIN_GROUPS;
  if (labels.length < 2 || labels.length > MAX_LABELS || labels.some(isVaried)) return [];
  return labels.flatMap((column) => {
    const labelOf = ({ row }: Entry): string => row.cells[column] ?? "";
    // A code and its name change together.
    const others = labels.filter((other) => !goTogether(entries, other, column));
    const groups = [
      ...Map.groupBy(entries, ({ row }) => others.map((n) => row.cells[n]).join("\0")).values(),
    ];
    const filled = groups.map((group) => group.filter(({ figures }) => figures.some(Boolean)));
    const tried = filled.filter(({ length }) => length > 2).slice(0, MAX_GROUPS);
    if (tried.length < MIN_GROUPS) return [];
    for (
      const [label, sums] of Map.groupBy(tried.flatMap(sumsOfRest), ({ entry }) => labelOf(entry))
    ) {
      const digits = sums.reduce((sum, { digits }) => sum + digits, 0);
      if (sums.length < MIN_SHARE * tried.length || digits < STRONG_DIGITS) continue;
      const alone = new Set(filled.filter(({ length }) => length === 1).flat());
      return { label, entries: all.filter((it) => labelOf(it) === label && !alone.has(it)) };
    }
    return [];
  });
}

function goTogether(entries: Entry[], a: number, b: number): boolean {
  const implies = (from: number, to: number): boolean => {
    const seen = new Map<string | undefined, string | undefined>();
    return entries.every(({ row: { cells } }) =>
      seen.getOrInsert(cells[from], cells[to]) === cells[to]
    );
  };
  return implies(a, b) && implies(b, a);
}

/** The rows that in most columns equal the rest of their group, where that has two figures or more. */
function sumsOfRest(group: Entry[]): { entry: Entry; digits: number }[] {
  const columns = group[0]!.figures.map((_, n) =>
    group.map(({ figures }) => figures[n]!).filter(Boolean)
  )
    .map((figures) => ({ sum: figures.reduce((a, b) => a + b, 0), terms: figures.length - 1 }));
  return group.flatMap((entry) => {
    const matches = columns.flatMap(({ sum, terms }, n) => {
      const figure = entry.figures[n]!;
      return figure && terms > 1
        ? digitsMatched(figure, sum - figure, terms, entry.isLabelled)
        : [];
    });
    const isSum = matches.filter(Boolean).length > matches.length / 3;
    return isSum ? { entry, digits: matches.reduce((a, b) => a + b) } : [];
  });
}
