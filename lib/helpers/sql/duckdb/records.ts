/**
 * Writes a layout as SQL, so that DuckDB takes the records straight from the user's file.
 * @module
 */

import { identifier, literal } from "../tables/quoting.ts";
import { type Dialect, MAX_ROW_LENGTH, quoteOf } from "../tables/rows.ts";
import { FOOT, type Steps } from "../tables/table.ts";
import { type Checked, rowCheckOf } from "./row_check.ts";
import { structOf } from "./source.ts";

export interface Linked extends Checked {
  link: string;
  /** DuckDB cannot split it among threads. */
  isSerial?: boolean;
}

/** DuckDB's own limit is above this. */
const LONG_ROW = 6e5;

/** Every row of files that were read whole, as `c0`, `c1`…, with `position` running through them. */
export function numberedRows(files: Omit<Linked, "table">[]): string {
  const width = Math.max(2, ...files.map(({ extent }) => extent!.width));
  const isLong = files.some(({ extent }) => extent!.longestRow > LONG_ROW);
  // Every row is known to fit, so the lenient mode, which takes mixed line ends, drops nothing.
  const options = "null_padding = true, parallel = false, strict_mode = false" +
    (isLong ? `, max_line_size = ${MAX_ROW_LENGTH}, buffer_size = ${MAX_ROW_LENGTH}` : "");
  const reader = readerOf(files.map(({ link }) => link), files[0]!.dialect, width, options);
  return `SELECT *, row_number() OVER () - 1 AS position FROM ${reader} WHERE c0 <> '' OR c1 NOTNULL`;
}

/** The records of files that were read whole, and that have the same columns. */
export function recordsByPosition(files: Linked[], hasFilename: boolean): string {
  let total = 0;
  const offsets = files.map(({ extent }) => (total += extent!.positions) - extent!.positions);
  const mask = new Uint8Array(total).fill(48);
  for (const [n, { table }] of files.entries()) {
    for (const [from, to] of table.runs) mask.fill(49, offsets[n]! + from, offsets[n]! + to + 1);
    for (const { row } of table.aside) mask[offsets[n]! + row.position] = 48;
  }
  const width = Math.max(...files.map(({ extent }) => extent!.width));
  const joins: string[] = [];
  const columns = files[0]!.table.columns.map(({ name, index, steps }, column) => {
    const own = index === undefined || index >= width
      ? "NULL::VARCHAR"
      : String.raw`nullif(regexp_replace(c${index}, '^[\s\pZ]+|[\s\pZ]+$', '', 'g'), '')`;
    if (!steps) return `${own} AS ${identifier(name)}`;
    const all = files.flatMap(({ table }, n): Steps => {
      const steps = new Map([[0, null], ...table.columns[column]!.steps!]);
      return [...steps].map(([position, value]) => [offsets[n]! + position, value]);
    });
    joins.push(joinOf(all, `s${column}`));
    return `coalesce(${own}, s${column}.value) AS ${identifier(name)}`;
  });
  const isRecord = `get_bit('${new TextDecoder().decode(mask)}'::BIT, position::INTEGER) = 1`;
  return `SELECT ${[...columns, ...hasFilename ? ["filename"] : []]} ` +
    `FROM (FROM (${numberedRows(files)}) WHERE ${isRecord}) ${joins.join(" ")}` +
    (joins.length > 0 ? " ORDER BY position" : "");
}

/** Each row as it is written, under its number. */
export function rawCells(file: Omit<Linked, "table">, hasFilename: boolean): string {
  const { width, shifts } = file.extent!;
  const cells = Array.from({ length: width }, (_, n) => `nullif(c${n}, '') AS column${n + 1}`);
  const steps: Steps = shifts.map(([position, shift]) => [position, `${shift}`]);
  return `SELECT position + 1 + coalesce(shift.value::BIGINT, 0) AS "row", ` +
    `${[...cells, ...hasFilename ? ["filename"] : []]} ` +
    `FROM (${numberedRows([file])}) ${joinOf(steps, "shift")} ORDER BY position`;
}

/**
 * The records of large files that were judged by their ends. Rows have no numbers here, which lets
 * every core read them.
 */
export function recordsByContent(links: string[], file: Linked, hasFilename: boolean): string {
  const { table: { columns, sample, span, aside }, dialect } = file;
  const width = sample[0]!.length;
  const isPadded = aside.some(({ row }) => row.number >= FOOT && row.length < width);
  const options = `skip = ${span[0] - 1}, null_padding = ${isPadded}, parallel = ${!file.isSerial}`;
  const cells = columns.map(({ name, index }) =>
    `${index! < width ? `c${index}` : "NULL::VARCHAR"} AS ${identifier(name)}`
  );
  return `SELECT ${[...cells, ...hasFilename ? ["filename"] : []]} ` +
    `FROM ${readerOf(links, dialect, width, options)} WHERE ${rowCheckOf(file, isPadded)}`;
}

function readerOf(
  links: string[],
  dialect: Dialect,
  width: number,
  options: string,
): string {
  const columns = structOf(Array.from({ length: width }, (_, n) => [`c${n}`, "VARCHAR"]));
  // An empty cell stays '', so that NULL means a row which ends before it.
  return `read_csv([${links.map(literal)}], columns = ${columns}, delim = ${
    literal(dialect.delimiter)
  }, ` +
    `quote = ${literal(quoteOf(dialect))}, escape = ${literal(dialect.escape)}, ` +
    "nullstr = chr(1), header = false, " +
    `auto_detect = false, compression = 'none', hive_partitioning = false, filename = true, ${options})`;
}

/** Gives each row the value of the last step at or before its position. */
function joinOf(steps: Steps, name: string): string {
  const json = JSON.stringify(steps.map(([start, value]) => ({ start, value })));
  const shape = `'[{"start": "BIGINT", "value": "VARCHAR"}]'`;
  return `ASOF LEFT JOIN (SELECT unnest(from_json(${
    literal(json)
  }, ${shape}), recursive := true)) ` +
    `${name} ON position >= ${name}.start`;
}
