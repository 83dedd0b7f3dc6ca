/**
 * Says in words what a file's layout is.
 * @module
 */

import { countOf, excerpt, formatCount, listOf } from "../../../core/text.ts";
import type { Layout } from "./file.ts";
import { literal } from "./quoting.ts";
import { FOOT, quoteRows, type Table } from "./table.ts";

/** A table with this share of the records needs no number in its name. */
const MAIN_SHARE = 0.9;
const ROWS_SHOWN = 4;

export function mainOf(tables: Table[]): Table | undefined {
  const all = tables.reduce((sum, { count }) => sum + count, 0);
  return tables.find(({ count }) => count >= MAIN_SHARE * all);
}

/** Such as `the 2 tables of a.csv: 'a.csv#1' (rows 2 to 5: item, amount), …`. */
export function choicesOf(name: string, tables: Table[]): string {
  const choices = tables.map(({ span, columns }, n) =>
    `${literal(`${name}#${n + 1}`)} (rows ${span.join(" to ")}: ` +
    `${listOf(columns.map(({ name }) => excerpt(name, 30)), 3)})`
  );
  return `the ${countOf(tables.length, "table")} of ${name}: ${listOf(choices, 8)}`;
}

/** Where every row went. Those that it does not name are blank. */
export function accountOf(name: string, table: Table, layout: Layout, isSheet: boolean): string[] {
  const { header, aside, span } = table;
  const { delimiter, escape } = layout.dialect;
  const numbers = header.map(({ number }) => number);
  const last = layout.extent && span[1] < FOOT ? `to ${formatCount(span[1])}` : "on";
  const facts = [
    !isSheet && table.columns.length > 1 && `Delimiter ${JSON.stringify(delimiter)}.`,
    escape !== '"' &&
    (escape ? `A quote in a cell follows ${escape}.` : "Quotes are ordinary characters."),
    numbers.length > 0
      ? `Header: row${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}.`
      : "No header.",
    table.count > 0 && `Records: from row ${formatCount(span[0])} ${last}, but for any set aside.`,
  ];
  return [
    facts.filter(Boolean).join(" "),
    ...Map.groupBy(aside, ({ reason }) => reason).entries().map(([reason, each]) =>
      `Set aside, ${formatCount(each.length)} as ${reason}: ${
        quoteRows(each.map(({ row }) => row), ROWS_SHOWN)
      }.`
    ),
    ...layout.tables.length > 1 ? [`It is one of ${choicesOf(name, layout.tables)}.`] : [],
  ];
}
