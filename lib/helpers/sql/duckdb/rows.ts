/**
 * Runs a query of our own.
 * @module
 */

import type { DuckDBConnection } from "@duckdb/node-api";

export async function rowsFrom(connection: DuckDBConnection, query: string): Promise<string[][]> {
  return (await connection.runAndReadAll(query)).getRows() as string[][];
}
