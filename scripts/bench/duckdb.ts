/**
 * DuckDB alone: prints the first value of a query's result.
 * @module
 */

import { DuckDBInstance } from "@duckdb/node-api";

const connection = await (await DuckDBInstance.create(":memory:")).connect();
console.log(String((await connection.runAndReadAll(Deno.args[0]!)).getRows()[0]![0]));
