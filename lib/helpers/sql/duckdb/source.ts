/**
 * A table as SQL, whatever the format of its files.
 * @module
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import { literal } from "../tables/quoting.ts";
import type { Guess } from "../tables/table.ts";
import type { ParsedQuery } from "./guard.ts";
import type { Links } from "./links.ts";
import type { Typing } from "./typing.ts";

export interface TableSource {
  /** The types of the columns that are read as text, then checked and converted. */
  readonly typing: Typing;
  /** Puts its files in reach. DuckDB is locked after this. */
  link(links: Links, folder: string): void;
  select(connection: DuckDBConnection, reading: ParsedQuery): Promise<string>;
  /** Takes a slower and more thorough way to read, if one could help with this error. */
  recover(error: string): boolean;
  /** A guess about one file names that file. */
  guesses(): (Guess & { file?: string })[];
  /** Lines for `table()` on how its rows were sorted. */
  account?(): string[];
}

/** Whether a glob gets the column `filename`. It does unless it has one of its own. */
export function addsFilename(isGlob: boolean, columns: string[]): boolean {
  return isGlob && !columns.some((name) => name.toLowerCase() === "filename");
}

export function structOf(types: [string, string][]): string {
  return `{${types.map(([name, type]) => `${literal(name)}: ${literal(type)}`)}}`;
}
