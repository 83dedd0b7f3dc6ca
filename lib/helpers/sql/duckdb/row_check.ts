/**
 * The SQL that checks each row of a large file whose middle was not read. It drops the rows that are
 * known from the file's ends, and fails on any other that may be no record.
 * @module
 */

import { hasTotalWord } from "../tables/amounts.ts";
import type { Layout } from "../tables/file.ts";
import { literal } from "../tables/quoting.ts";
import { mayBeUnquoted } from "../tables/rows.ts";
import { isTyped, shapesOf } from "../tables/shapes.ts";
import { FOOT, type Table } from "../tables/table.ts";
import { TOTAL_WORD } from "../tables/totals.ts";
import type { TablePart } from "./protocol.ts";

/** Why a row may be no record: for its shape or size, or only because its label says "total". */
export type Doubt = "shape" | "label";

export interface Checked extends Layout {
  part: TablePart;
  table: Table;
  /** A row for each doubt that is no longer raised, as the file is too large to settle it. */
  doubted?: Partial<Record<Doubt, string>>;
}

/** Separates the fields in the error that a doubtful row raises. */
const FIELD = "\x1edoubt\x1e";
/** A search within cells adds half to a query's time, so past this a cell has to be the word alone. */
const MAX_SEARCHED_BYTES = 1e8;
const SHAPE_ROWS = 100;
const MAX_CATEGORIES = 30;

/** The row that stopped a query, if one did. `link` is its file's. */
export function doubtIn(error: string): { link: string; doubt: Doubt; row: string } | undefined {
  const [, link, doubt, row] = error.split(FIELD);
  return row === undefined ? undefined : { link: link!, doubt: doubt as Doubt, row };
}

/** The cells are `c0`, `c1`…. If `isPadded`, a short row is no error, and ends in NULLs. */
export function rowCheckOf(file: Checked, isPadded: boolean): string {
  const { table: { sample, columns, header, aside }, dialect, limits = [], doubted } = file;
  const all = [...Array(sample[0]!.length).keys()];
  const shapes = shapesOf(sample.slice(0, SHAPE_ROWS));
  const used = all.filter((n) => columns.some(({ index }) => index === n));
  // Each column that is checked slows every query, so these are the few that tell most.
  const amounts = used.filter((n) => limits[n]! < Infinity).slice(-3);
  const label = used.find((n) => shapes[n] === "text") ?? used[0]!;
  const watched = [...new Set([...used.slice(0, 2), label, ...amounts])];
  const full = watched.filter((n) => sample.every(({ cells }) => cells[n]));
  const labels = full.filter((n) => !(limits[n]! < Infinity));
  const typed = watched.filter((n) => isTyped(shapes[n]));

  const known = [
    // In a list of words, one that equals the header is a record.
    ...all.length > 1 || typed.length > 0 ? header.map(({ cells }) => cells) : [],
    ...aside.filter(({ row }) => row.number >= FOOT).map(({ row }) => row.cells),
    ...file.hasBlankRows || all.length === 1 ? [[]] : [],
  ];
  const isKnown = any(known, (cells) =>
    (watched.some((n) => cells[n]) ? watched : all)
      .map((n) => `trim(coalesce(c${n}, '')) = ${literal(cells[n] ?? "")}`).join(" AND "));
  const key = watched[0]!;
  const mayBeKnown = any(
    [...new Set(known.map((cells) => cells[key] ?? ""))],
    (cell) => `c${key} = ${literal(cell)}`,
  );

  const hasHole = any(full, (n) => `c${n} = ''`);
  const isBare = `${watched.map((n) => `(c${n} <> '')::INTEGER`).join(" + ")} < 2`;
  const lacksLabels = labels.map((n) => `c${n} = ''`).join(" AND ") || "false";
  const hasWord = any(
    watched.filter((n) => !amounts.includes(n)),
    (n) => `regexp_matches(c${n}, ${literal(TOTAL_WORD)}, 'i')`,
  );
  // Digits are counted, as that is quicker than parsing, and the same with either decimal mark.
  const digitsOf = (n: number): number => Math.max(Math.floor(Math.log10(limits[n]!)) + 1, 1);
  const fractionOf = (n: number): number =>
    sample.reduce(
      (least, { cells }) =>
        Math.min(least, cells[n] ? cells[n].match(/[.,]\d\d?$/)?.[0].length ?? 0 : 3),
      3,
    );
  const isLong = any(amounts, (n) => `strlen(c${n}) >= ${digitsOf(n) + fractionOf(n)}`);
  const isHuge = any(
    amounts,
    (n) =>
      `CASE WHEN strpos(c${n}, '.') BETWEEN 1 AND ${digitsOf(n)} AND ${
        dialect.delimiter === ","
      } THEN false ELSE ` +
      String.raw`length(regexp_replace(c${n}, '[.,](\d\d?|\d{4,})\D*$|^0[.,].*|\D', '', 'g')) >= ${
        digitsOf(n)
      } END`,
  );
  const mayBeNames = typed.length > 1 ? typed.map((n) => `c${n} >= 'A'`).join(" AND ") : "false";
  const areNames = [
    mayBeNames,
    ...typed.slice(0, 2).map((n) => `NOT regexp_matches(c${n}, '[0-9]')`),
    `c${typed[0] ?? 0} <> c${typed[1] ?? 0}`,
  ];
  // With fewer typed columns, a header that is reordered or marked shows only by its own words.
  const names = typed.length > 1 ? [] : header.at(-1)?.cells.filter(Boolean) ?? [];
  const named = typed[0] ?? watched.at(-1);
  const spellings = named === 0 ? names.flatMap((name) => [name, `\ufeff${name}`]) : names;
  const hasName = names.length > 0 ? `c${named} IN (${spellings.map(literal)})` : "false";
  const texts = mayBeUnquoted(dialect) ? used.filter((n) => shapes[n] === "text") : [];
  const isMisshapen = [
    isPadded && `c${all.at(-1)} ISNULL`,
    ...all.filter((n) => !used.includes(n)).map((n) => `c${n} <> ''`),
    // A row of spaces, or a line that is drawn.
    full.includes(key) && `c${key} < '.' AND regexp_full_match(c${key}, ' +|-{3,}')`,
    // A stray quote joins rows.
    ...texts.map((n) =>
      `contains(c${n}, chr(10)) AND contains(c${n}, ${literal(dialect.delimiter)})`
    ),
  ].filter(Boolean).join(" OR ") || "false";

  const isSuspect =
    `CASE WHEN ${isMisshapen} OR ${hasName} OR (${areNames.join(" AND ")}) THEN true ` +
    `WHEN ${hasHole} THEN ${isBare} OR ${lacksLabels} OR ${hasWord} OR ${isHuge} ` +
    `WHEN ${isHuge} THEN ${labels.length < 2 || hasWord} ELSE false END`;
  // Where records have the word too, it shows nothing. The list of words would be too slow here.
  const isCategory = (n: number): boolean =>
    shapes[n] === "text" && new Set(sample.map(({ cells }) => cells[n])).size <= MAX_CATEGORIES;
  const isTotal = (n: number): string =>
    file.part.end > MAX_SEARCHED_BYTES
      ? `c${n} = 'Total' OR c${n} = 'TOTAL'`
      : `c${n} ILIKE '%total%'`;
  const saysTotal = amounts.length > 0 && !sample.some((row) => hasTotalWord(row))
    ? any(used.filter((n) => n === label || isCategory(n)), isTotal)
    : "false";
  const shown = used.filter((n) => watched.includes(n) || isCategory(n));
  const text = `concat_ws(' | ', ${shown.map((n) => `nullif(c${n}, '')`)})`;
  const raise = (doubt: Doubt): string =>
    doubted?.[doubt] === undefined
      ? `error(concat_ws('${FIELD}', '', filename, '${doubt}', ${text}, ''))`
      : "true";
  // Most rows stop at the first line, whose tests are all cheap.
  return `CASE WHEN NOT (${
    [mayBeKnown, hasHole, isLong, mayBeNames, hasName, isMisshapen, saysTotal].join(" OR ")
  }) THEN true
    WHEN ${isKnown} THEN false
    WHEN ${isSuspect} THEN ${raise("shape")}
    WHEN ${saysTotal} THEN ${raise("label")} ELSE true END`;
}

function any<T>(items: T[], condition: (item: T) => string): string {
  return `(${items.map(condition).join(" OR ") || "false"})`;
}
