/**
 * Makes one name for each column from the rows of a header.
 * @module
 */

import { hasRepeats, numbersColumns } from "./head.ts";
import type { Merges } from "./merges.ts";
import type { Row } from "./rows.ts";
import { filledOf, hasTypedCell, widthOf } from "./shapes.ts";

/** A deeper header lists facts about each column, of which the name and the unit come first. */
const MAX_LEVELS = 5;

/** Each level is kept, as in "2024 Q1" or "sales $m". A column with no name gets "". */
export function namesOf(rows: Row[], merges: Merges): string[] {
  const header = rows.filter((row, n) => n === 0 || !numbersColumns(row));
  const levels = header.length <= MAX_LEVELS
    ? header
    : header.filter((row, n) =>
      n < 2 || (!hasTypedCell(row) && new Set(filledOf(row).slice(1)).size > 1)
    );
  const names = Array.from({ length: widthOf(header) }, () => [] as string[]);
  const groupStarts = new Set<number>();
  for (const [level, row] of levels.entries()) {
    const lower = levels.slice(level + 1);
    const isUnder = (column: number): boolean => lower.some(({ cells }) => cells[column]);
    // Without merged cells to say how far a group reaches, it reaches to the next.
    const spreads = !merges.spansColumns(row) && (lower.some(hasRepeats) || level === 0) &&
      (lower.some(hasRepeats) || filledOf(row).length <= filledOf(lower[0] ?? row).length / 2);
    let group = "";
    for (const [column, parts] of names.entries()) {
      const own = row.cells[column];
      if (own) group = isUnder(column) && spreads ? own : "";
      else if (groupStarts.has(column) || !isUnder(column)) group = "";
      const text = own || (merges.across(row, column) ?? group);
      if (text && text !== parts.at(-1) && !(level > 0 && text === "-")) parts.push(text);
      if (own) groupStarts.add(column);
    }
  }
  return names.map((parts) => parts.join(" ").replace(/^# +(?!of )/, "").replace(/\s+/g, " "));
}

/** DuckDB needs names that differ in more than case. */
export function distinct(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((base) => {
    let name = base;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${base}_${copy}`;
    taken.add(name.toLowerCase());
    return name;
  });
}
