/**
 * Lets through only a query that reads. DuckDB may write any file that it may read, and a `COPY`
 * inside a `WITH` still counts as a `SELECT` statement, so this checks every node of DuckDB's own
 * parse tree against a list of what is allowed.
 * @module
 */

import type { DuckDBConnection } from "@duckdb/node-api";

export interface ParsedQuery {
  /** The query, with a plain `read_csv('a.csv')` written as `'a.csv'`. */
  query: string;
  tables: string[];
  /** The files that it hands to a reader of DuckDB's own, with options. */
  files: string[];
  /** It asks for every column of something. */
  hasStar: boolean;
  /** The names in its column references, in lower case. */
  columns: Set<string>;
  /** Those among them that it hands to `strptime` or `replace`. */
  parsed: Set<string>;
  /** It has no `ORDER BY`, and its rows come in the order that threads happen to finish. */
  isUnordered: boolean;
}

// deno-lint-ignore no-explicit-any
type Node = Record<string, any>;

const READING_NODES = ["SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"];
const GENERATOR = /^(range|generate_series|unnest|repeat|json_each|json_tree)$/;
const READER =
  /^(read_(csv|json|ndjson)(_objects)?(_auto)?|read_parquet|parquet_(schema|metadata))$/;
const PLAIN_READER =
  /\bread_(?:csv|json|ndjson|parquet|xlsx)(?:_auto)?\s*\(\s*('(?:[^']|'')*')\s*\)/gi;
const ONLY_SELECT = "sql runs one SELECT and keeps nothing between calls. Name a step with WITH, " +
  "or keep its rows in a Python list, which a later query can read by the list's name. " +
  "PIVOT needs its values listed, as in ON year IN (2024, 2025).";

/** DuckDB's own views and macros, some of which would show where the inputs lie on the host. */
const SYSTEM_NAME = /^(pg_|duckdb_|sqlite_|pragma_|current_setting$)/i;
const PARSER = /^((try_)?strptime|(regexp_)?replace)$/i;

export function uses({ hasStar, columns }: ParsedQuery, column: string): boolean {
  return hasStar || columns.has(column.toLowerCase());
}

export async function inspect(connection: DuckDBConnection, written: string): Promise<ParsedQuery> {
  const query = written.replace(PLAIN_READER, "$1");
  const result = await connection.runAndReadAll("SELECT json_serialize_sql($1::VARCHAR)", [query]);
  const tree: Node = JSON.parse(result.getRows()[0]![0] as string);
  if (tree.error_type === "parser") throw new Error(`Parser Error: ${tree.error_message}`);
  if (tree.error || tree.statements.length !== 1) throw new Error(ONLY_SELECT);

  const nodes = [...nodesOf(tree.statements)];
  const steps = new Set(
    nodes.flatMap((node) => node.cte_map?.map ?? []).map(({ key }) => key.toLowerCase()),
  );
  // Inside its own definition, a step's name still means the view of that name.
  const reserved = [...steps].find((name) => SYSTEM_NAME.test(name));
  if (reserved) {
    throw new Error(`The name ${reserved} is kept for DuckDB's own views: pick another.`);
  }
  const [tables, files] = [new Set<string>(), new Set<string>()];
  for (const node of nodes) {
    if ("cte_map" in node && !READING_NODES.includes(node.type)) throw new Error(ONLY_SELECT);
    if (node.type === "TABLE_FUNCTION") filesOf(node.function).forEach((file) => files.add(file));
    if (SYSTEM_NAME.test(node.function_name)) throw refusal(node.function_name);
    if (node.type !== "BASE_TABLE") continue;
    const name = node.qualified_name.path.join(".");
    if (node.qualified_name.path.length > 1) throw new Error(`Write the table as '${name}'.`);
    if (!steps.has(name.toLowerCase())) tables.add(name);
  }
  const top: Node = tree.statements[0].node;
  const shuffles = (node: Node): boolean =>
    node.group_expressions?.length > 0 || node.aggregate_handling === "FORCE_AGGREGATES" ||
    ["JOIN", "PIVOT", "DISTINCT_MODIFIER", "SET_OPERATION_NODE"].includes(node.type);
  const columns = columnsIn(nodes);
  const parsers = nodes.filter((node) => PARSER.test(node.function_name));
  // A table's name, where a column is expected, stands for its whole row.
  const isRow = ({ column_names: names }: Node): boolean =>
    names?.length === 1 &&
    nodes.some((node) =>
      node.type === "BASE_TABLE" && [node.alias, node.qualified_name.path[0]].includes(names[0])
    );
  return {
    query,
    columns,
    parsed: columnsIn([...nodesOf(parsers)]),
    tables: [...tables],
    files: [...files],
    hasStar: nodes.some((node) => ["SHOW_REF", "STAR"].includes(node.type) || isRow(node)),
    isUnordered: nodes.some(shuffles) && top.from_table?.type !== "SHOW_REF" &&
      !nodes.some((node) => node.type === "ORDER_MODIFIER" && node.orders.length > 0),
  };
}

function columnsIn(nodes: Node[]): Set<string> {
  const names: string[] = nodes.flatMap((node) => node.column_names ?? node.using_columns ?? []);
  return new Set(names.map((name) => name.toLowerCase()));
}

function* nodesOf(value: unknown): Generator<Node> {
  if (typeof value !== "object" || value === null) return;
  if (!Array.isArray(value)) yield value;
  for (const member of Object.values(value)) yield* nodesOf(member);
}

function filesOf(call: Node): string[] {
  const name = String(call.function_name).toLowerCase();
  if (GENERATOR.test(name)) return [];
  if (!READER.test(name)) throw refusal(name);
  return nodesOf(call.arguments[0]).filter((node) => node.literal?.kind === "STRING")
    .map((node) => node.literal.text).toArray();
}

function refusal(name: string): Error {
  return new Error(`sql has no ${name}(). A table is an input's name, as in FROM 'orders.csv'.`);
}
