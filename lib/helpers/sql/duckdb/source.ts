/**
 * A table as SQL: its files read as text, then each column checked and converted.
 * @module
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { Columns } from "../tables/columns.ts";
import { type Kind, MISSING } from "../tables/kinds.ts";
import { identifier, literal } from "../tables/quoting.ts";
import type { Reading } from "./guard.ts";
import type { Links } from "./links.ts";

export interface Source {
  /** The columns that `select` leaves as text for `typedSelect` to convert. */
  readonly columns: Columns;
  readonly notes: string[];
  /** Puts its files in reach. DuckDB is locked after this. */
  link(links: Links, folder: string): void;
  select(connection: DuckDBConnection, reading: Reading): Promise<string>;
  /** Takes a slower and more thorough way to read, if one could help with this error. */
  recover(error: string): boolean;
}

/** Marks the error of a value that does not fit. The table, the column and the value follow. */
export const MISFIT = "\x1emisfit\x1e";

export function typedSelect(table: string, select: string, kinds: Map<string, Kind>): string {
  const converted = [...kinds].filter(([, { pattern }]) => pattern).map(([name, kind]) => {
    const text = identifier(name);
    const fits = `regexp_full_match(${text}, ${literal(` *(${kind.pattern}) *`)})`;
    const isMissing = `regexp_full_match(coalesce(${text}, ''), '(?i)[\\s\\xa0]*(${MISSING})\\s*')`;
    const misfit = `error(${literal(`${MISFIT}${table}\x1e${name}\x1e`)} || ${text} || '\x1e')`;
    return `coalesce(CASE WHEN ${fits} THEN ${kind.convert!(text)} END, ` +
      `CASE WHEN NOT ${isMissing} THEN ${misfit} END) AS ${text}`;
  });
  return converted.length > 0 ? `SELECT * REPLACE (${converted}) FROM (${select})` : select;
}

/** The option that adds a glob's `filename`, unless the table has such a column of its own. */
export function filenameOption(isGlob: boolean, columns: string[]): string {
  return `filename = ${isGlob && !columns.some((name) => name.toLowerCase() === "filename")}`;
}

export function structOf(types: [string, string][]): string {
  return `{${types.map(([name, type]) => `${literal(name)}: ${literal(type)}`)}}`;
}
