/**
 * What the first look says of the tables in a file. It reads only their starts.
 * @module
 */

import type { OpenFile } from "../../files/file.ts";
import { Columns, usualMarkOf } from "./tables/columns.ts";
import { TEXT } from "./tables/kinds.ts";
import { firstRows, layoutOf, recordsOf, SAMPLE_BYTES } from "./tables/layout.ts";
import { TableError, type TableText } from "./tables/rows.ts";

export interface Outline {
  sheet?: string;
  /** Only for a file that code could parse itself. */
  delimiter?: string;
  /** Lines above the header, or above the first record where there is none. */
  titleLines: number;
  hasHeader: boolean;
  /** Null unless all of the table was read. Only then are a column's few `values` listed. */
  rows: { count: number; repeated: number } | null;
  columns: { name: string; type: string; unit?: string; doubt?: string; values?: string[] }[];
}

const MAX_SHEETS = 8;
const MAX_LISTED_VALUES = 6;

/** A table that cannot be made out is left out, since nothing is better than a wrong word. */
export function outlinesOf(content: OpenFile): Outline[] {
  const sheets = content.pages;
  const texts = sheets.length > 0 ? sheets.slice(0, MAX_SHEETS) : [{ ...content, name: undefined }];
  return texts.flatMap((text) => {
    try {
      return { sheet: text.name, ...outlineOf({ ...text, isSheet: sheets.length > 0 }) };
    } catch (error) {
      if (error instanceof TableError) return [];
      throw error;
    }
  });
}

function outlineOf(text: TableText): Outline {
  const layout = layoutOf(text);
  const records = [...recordsOf(firstRows(text, layout), layout)];
  const columns = new Columns();
  columns.usualMark = usualMarkOf(layout.delimiter, text.isSheet);
  columns.add(layout.columns, records);
  const isWhole = text.end - text.start <= SAMPLE_BYTES;
  const distinct = (): number => new Set(records.map((record) => record.join("\0"))).size;
  return {
    delimiter: text.isSheet || layout.columns.length === 1 ? undefined : layout.delimiter,
    titleLines: layout.skip - (layout.header ? 1 : 0),
    hasHeader: layout.header !== null,
    rows: isWhole ? { count: records.length, repeated: records.length - distinct() } : null,
    columns: [...columns.kinds()].map(([name, { type, unit, doubt }]) => {
      const values = columns.valuesOf(name);
      const areFew = values.size <= Math.min(MAX_LISTED_VALUES, records.length / 3);
      const isListed = isWhole && areFew && type === TEXT.type;
      return { name, type, unit, doubt, values: isListed ? [...values] : undefined };
    }),
  };
}

/** `described` is what DuckDB's `DESCRIBE` gave. */
export function outlineOfParquet(described: Record<string, string>[]): Outline {
  const columns = described.map((row) => ({ name: row.column_name!, type: row.column_type! }));
  return { titleLines: 0, hasHeader: true, rows: null, columns };
}
