/**
 * Writes a layout as SQL, so that DuckDB takes the records straight from the user's file.
 * @module
 */

import type { Layout } from "../tables/file.ts";
import type { Steps } from "../tables/fills.ts";
import { identifier, literal } from "../tables/quoting.ts";
import { type Dialect, MAX_ROW_LENGTH, mayBeUnquoted, type Row } from "../tables/rows.ts";
import { isTyped, shapesOf } from "../tables/shapes.ts";
import { FOOT, type Table } from "../tables/table.ts";
import { TOTAL_WORD } from "../tables/totals.ts";
import { structOf } from "./source.ts";

export interface Linked extends Layout {
  link: string;
  table: Table;
  /** DuckDB cannot split it among threads. */
  isSerial?: boolean;
}

/** Marks the error of a row that may be no record. The file's link follows, and the mark again. */
export const SUSPECT = "\x1esuspect\x1e";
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
 * every core read them: the foot is known by its cells, and each other row is checked.
 */
export function recordsByContent(links: string[], file: Linked, hasFilename: boolean): string {
  const { table: { columns, sample, span, aside, header }, dialect } = file;
  const width = sample[0]!.length;
  const footer = aside.map(({ row }) => row).filter(({ number }) => number >= FOOT);
  const watched = watchedOf(file);
  const isRow = ({ cells }: Row): string => {
    const telling = watched.some((n) => cells[n]) ? watched : [...Array(width).keys()];
    return telling.map((n) => `trim(coalesce(c${n}, '')) = ${literal(cells[n] ?? "")}`).join(
      " AND ",
    );
  };
  const isPadded = footer.some(({ length }) => length < width);
  const known = [
    ...header,
    ...footer,
    ...file.hasBlankRows || width === 1 ? [{ cells: [] } as never] : [],
  ];
  const suspect = [...suspicionsOf(file, watched), ...isPadded ? [`c${width - 1} ISNULL`] : []];
  const isOut = known.map((row) => `(${isRow(row)})`).join(" OR ") || "false";
  // A cheap test on one cell spares most rows the comparison with each known row.
  const key = watched[0]!;
  const keys = [...new Set(known.map(({ cells }) => literal(cells[key] ?? "")))];
  const mayBeKnown = keys.length > 0 ? `c${key} IN (${keys})` : "false";
  const check = `CASE WHEN NOT (${[mayBeKnown, ...suspect].join(" OR ")}) THEN true ` +
    `WHEN ${isOut} THEN false WHEN ${suspect.join(" OR ") || "false"} ` +
    `THEN error('${SUSPECT}' || filename || '${SUSPECT}') ELSE true END`;
  const options = `skip = ${span[0] - 1}, null_padding = ${isPadded}, parallel = ${!file.isSerial}`;
  const cells = columns.map(({ name, index }) =>
    `${index! < width ? `c${index}` : "NULL::VARCHAR"} AS ${identifier(name)}`
  );
  return `SELECT ${[...cells, ...hasFilename ? ["filename"] : []]} ` +
    `FROM ${readerOf(links, dialect, width, options)} WHERE ${check}`;
}

/** Each column that a check reads slows every query, so it reads only the few that tell most. */
function watchedOf({ table: { sample, columns }, limits }: Linked): number[] {
  const shapes = shapesOf(sample.slice(0, 100));
  const all = columns.map(({ index }) => index!).filter((index) => index < shapes.length);
  const amounts = all.filter((index) => limits![index]! < Infinity);
  const label = all.find((index) => shapes[index] === "text") ?? all[0]!;
  return [...new Set([...all.slice(0, 2), label, ...amounts.slice(-3)])];
}

/** Conditions, each of which holds for some kind of row that is no record. */
function suspicionsOf(
  { table: { sample, columns }, limits, dialect }: Linked,
  watched: number[],
): string[] {
  const shapes = shapesOf(sample.slice(0, 100));
  const any = (conditions: string[]): string => `(${conditions.join(" OR ") || "false"})`;
  const full = watched.filter((n) => sample.every(({ cells }) => cells[n]));
  const hasHole = any(full.map((n) => `c${n} = ''`));
  const filled = watched.map((n) => `(c${n} <> '')::INTEGER`).join(" + ");
  const hasWord = any(watched.map((n) => `regexp_matches(c${n}, ${literal(TOTAL_WORD)}, 'i')`));
  const labels = full.filter((n) => shapes[n] !== "number");
  const lacksLabels = labels.map((n) => `c${n} = ''`).join(" AND ") || "false";
  const amounts = watched.filter((n) => limits![n]! < Infinity);
  // The length of the whole part stands for the size, which is quicker than parsing it.
  const digitsOf = (n: number): number => Math.max(Math.floor(Math.log10(limits![n]!)) + 1, 1);
  const isLong = any(amounts.map((n) => `strlen(c${n}) >= ${digitsOf(n)}`));
  const isHuge = any(
    amounts.map((n) =>
      String.raw`length(regexp_replace(c${n}, '[.,](\d\d?|\d{4,})\D*$|^0[.,].*|\D', '', 'g')) >= ${
        digitsOf(n)
      }`
    ),
  );
  const typed = watched.filter((n) => isTyped(shapes[n]));
  const hasNames = typed.length > 1 && [
    ...typed.map((n) => `c${n} >= 'A'`),
    `c${typed[0]} <> c${typed[1]}`,
    ...typed.map((n) => `NOT regexp_matches(c${n}, '[0-9]')`),
  ].join(" AND ");
  const unnamed = [...Array(sample[0]!.length).keys()]
    .filter((n) => !columns.some(({ index }) => index === n));
  const texts = mayBeUnquoted(dialect)
    ? [...shapes.keys()].filter((n) => shapes[n] === "text")
    : [];
  return [
    `CASE WHEN ${hasHole} THEN ${filled} < 2 OR ${lacksLabels} OR ${hasWord} OR ${isHuge} ` +
    `WHEN ${isLong} THEN ${labels.length < 2 ? isHuge : `${hasWord} AND ${isHuge}`} ELSE false END`,
    ...hasNames ? [`(${hasNames})`] : [],
    ...unnamed.map((n) => `c${n} <> ''`),
    // A stray quote would join rows.
    ...texts.map((n) =>
      `(contains(c${n}, chr(10)) AND contains(c${n}, ${literal(dialect.delimiter)}))`
    ),
  ];
}

function readerOf(
  links: string[],
  { delimiter, escape }: Dialect,
  width: number,
  options: string,
): string {
  const columns = structOf(Array.from({ length: width }, (_, n) => [`c${n}`, "VARCHAR"]));
  // An empty cell stays '', so that NULL means a row which ends before it.
  return `read_csv([${links.map(literal)}], columns = ${columns}, delim = ${literal(delimiter)}, ` +
    `quote = '${escape && '"'}', escape = '${escape}', nullstr = chr(1), header = false, ` +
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
