/**
 * Words the guesses that a query rests on.
 * @module
 */

import { countOf, listOf } from "../../../core/text.ts";
import { identifier } from "../tables/quoting.ts";
import { type ParsedQuery, uses } from "./guard.ts";
import type { TableSource } from "./source.ts";

/** One note for each kind of guess, however many files or columns it was made for. */
export function notesOf(table: string, source: TableSource, reading: ParsedQuery): string[] {
  const guesses = source.guesses().filter(({ kind, column }) =>
    column === undefined || (uses(reading, column) &&
      // A query that parses such a column has chosen how to read it.
      !(kind === "ambiguous" && reading.parsed.has(column.toLowerCase())))
  );
  const alike = Map.groupBy(guesses, ({ kind, text, file }) => file ? kind : text);
  return [...alike.values()].map((group) => {
    const [{ file, text, isOfType }] = group as [typeof group[0]];
    if (isOfType) {
      const columns = listOf(group.map(({ column }) => identifier(column!)), 4);
      return `${table}: ${group.length > 1 ? "each of " : ""}${columns} ${text}`;
    }
    const own = group.filter((guess) => guess.file === file).map(({ text }) => text);
    const others = [...new Set(group.map(({ file }) => file!))].slice(1);
    const likewise = others.length > 0
      ? `; likewise in ${countOf(others.length, "more file")} (${listOf(others, 3)})`
      : "";
    return `${file ?? table}: ${[...new Set(own)].join("; ")}${likewise}`;
  });
}
