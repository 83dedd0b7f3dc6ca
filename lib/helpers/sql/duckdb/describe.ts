/**
 * What `table()` says of each column.
 * @module
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import { identifier, literal } from "../tables/quoting.ts";
import { rowsFrom } from "./rows.ts";
import type { TableSource } from "./source.ts";

export interface ColumnFacts {
  name: string;
  type: string;
  unit?: string;
  empty: number;
  min: unknown;
  max: unknown;
  /** Pairs of a value and its count. */
  commonest: [string, number][];
  /** Cells that are read as NULL. */
  unfit: string[];
  doubt?: string;
}

const COMMONEST = 4;

export async function describe(
  connection: DuckDBConnection,
  table: string,
  source: TableSource,
): Promise<{ count: number; columns: ColumnFacts[]; layout: string[] }> {
  const from = `FROM ${identifier(table)}`;
  const described = await rowsFrom(connection, `DESCRIBE ${from}`) as [string, string][];
  const listed = async (items: string[]): Promise<unknown[]> =>
    JSON.parse(
      (await rowsFrom(connection, `SELECT json_array(${items})::VARCHAR ${from}`))[0]![0]!,
    );
  const cells = described.map(([name]) => identifier(name));
  const [count, ...facts] = await listed([
    "count(*)",
    ...cells.map((cell) =>
      `json_array(count(${cell}), min(${cell})::VARCHAR, max(${cell})::VARCHAR, ` +
      `approx_top_k(${cell}::VARCHAR, ${COMMONEST * 10})[:${COMMONEST}])`
    ),
  ]) as [number, ...[number, string, string, string[] | null][]];
  // The commonest values are found by estimate, and then counted.
  const counts = await listed(
    facts.map(([, , , values], n) =>
      `json_array(${
        (values ?? []).map((value) => `count_if(${cells[n]}::VARCHAR = ${literal(value)})`)
      })`
    ),
  ) as number[][];
  const kinds = source.typing.kinds();
  const columns = described.map(([name, type], n): ColumnFacts => {
    const [filled, min, max, values] = facts[n]!;
    const { unit, doubt, unfit = [] } = kinds.get(name) ?? {};
    const short = (value: string): string =>
      type.startsWith("DECIMAL") ? value?.replace(/\.?0+$/, "") : value;
    const commonest = (values ?? []).map((
      value,
      k,
    ): [string, number] => [short(value), counts[n]![k]!]);
    commonest.sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
    return {
      name,
      type,
      unit,
      empty: count - filled,
      min: short(min),
      max: short(max),
      commonest,
      unfit,
      doubt,
    };
  });
  return { count, columns, layout: source.account?.() ?? [] };
}
