/**
 * What the first look says of the tables in a file. It reads only their starts.
 * @module
 */

import type { TablePart } from "./duckdb/protocol.ts";
import { mainOf } from "./tables/account.ts";
import { Columns } from "./tables/columns.ts";
import { type Layout, layoutOfStart, localeOfTable } from "./tables/file.ts";
import { TEXT } from "./tables/kind.ts";
import { TableError } from "./tables/rows.ts";
import { type Table, textOf } from "./tables/table.ts";

export interface Outline {
  /** What follows the file's name in the table's, such as `/Sales` or `#2`. */
  suffix: string;
  /** Only for a file that code could parse itself. */
  delimiter?: string;
  /** Lines above the header, or above the first record where there is none. */
  titleLines: number;
  /** Their text, which often has the table's subject and its unit. */
  titles: string[];
  hasHeader: boolean;
  /** Null unless all of the table was read. Only then are a column's few `values` listed. */
  rows: { count: number; repeated: number } | null;
  /** How many rows below the header are set aside, by reason. */
  asides: Record<string, number>;
  columns: { name: string; type: string; unit?: string; doubt?: string; values?: string[] }[];
}

const MAX_TABLES = 12;
const MAX_TITLES = 6;
const MAX_LISTED_VALUES = 6;

/** A table that cannot be made out is left out, since nothing is better than a wrong word. */
export function outlinesOf(parts: TablePart[], bytes: number): Outline[] {
  return parts.slice(0, MAX_TABLES).flatMap((part) => {
    try {
      const layout = layoutOfStart(part, bytes);
      const main = mainOf(layout.tables);
      const sheet = parts.length > 1 ? `/${part.sheet}` : "";
      return (main ? [main] : layout.tables).map((table, n) => ({
        suffix: main ? sheet : `${sheet}#${n + 1}`,
        ...outlineOf(table, layout, part.format === "sheet"),
      }));
    } catch (error) {
      if (error instanceof TableError) return [];
      throw error;
    }
  }).slice(0, MAX_TABLES);
}

function outlineOf(
  table: Table,
  { dialect, extent }: Layout,
  isSheet: boolean,
): Omit<Outline, "suffix"> {
  const { header, sample, count, span, aside } = table;
  const columns = new Columns(localeOfTable(table, dialect));
  const isWhole = extent !== undefined && sample.length === count;
  const distinct = (): number => new Set(sample.map(({ cells }) => cells.join("\0"))).size;
  const asides = Map.groupBy(
    aside.filter(({ reason }) => reason !== "title"),
    ({ reason }) => reason,
  );
  return {
    delimiter: isSheet || table.columns.length === 1 ? undefined : dialect.delimiter,
    titleLines: Math.max((header[0]?.number ?? span[0]) - 1, 0),
    titles: aside.filter(({ reason }) => reason === "title").map(({ row }) => textOf(row, 120))
      .filter((text) => !text.startsWith("sep=")).slice(0, MAX_TITLES),
    hasHeader: header.length > 0,
    rows: extent ? { count, repeated: isWhole ? count - distinct() : 0 } : null,
    asides: Object.fromEntries([...asides].map(([reason, { length }]) => [reason, length])),
    columns: table.columns.map(({ name, index, steps }) => {
      const cells = index === undefined
        ? steps!.map(([, value]) => value ?? "")
        : sample.map(({ cells }) => cells[index]);
      columns.add(name, cells);
      const { type, unit, doubt } = index === undefined ? TEXT : columns.kindOf(name) ?? TEXT;
      const values = [...new Set(cells)].filter((cell) => !!cell) as string[];
      const areFew =
        values.length <= Math.min(MAX_LISTED_VALUES, count / (index === undefined ? 1 : 3));
      const isListed = isWhole && areFew && type === TEXT.type;
      return { name, type, unit, doubt, values: isListed ? values : undefined };
    }),
  };
}

/** `described` is what DuckDB's `DESCRIBE` gave. */
export function outlineOfParquet(described: Record<string, string>[]): Outline {
  const columns = described.map((row) => ({ name: row.column_name!, type: row.column_type! }));
  return {
    suffix: "",
    titleLines: 0,
    titles: [],
    hasHeader: true,
    rows: null,
    asides: {},
    columns,
  };
}
