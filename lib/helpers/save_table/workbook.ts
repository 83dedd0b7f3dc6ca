/**
 * Lays out a workbook that can be sent as it is: each table, with its evidence in comments, and
 * then sheets that list the sources and what each column asked.
 * @module
 */

import {
  type Cell,
  cellRef,
  type CellStyle,
  type CellValue,
  type WriteSheet,
  writeXlsx,
} from "hucre/xlsx";
import { type CellState, isDoubtful, STATE_MEANINGS } from "../../core/review.ts";
import { excerpt, formatCount } from "../../core/text.ts";

interface Evidence {
  row: number;
  state: CellState | null;
  note: string | null;
  sources: { file: string; page: number | null; line: number | null; quote: string }[];
}

interface Column {
  name: string;
  /** A date is a list of its ISO text. */
  values: (string | number | boolean | null | [string])[];
  evidence?: Evidence[];
  asked?: string | null;
}

interface Table {
  name: string;
  columns: Column[];
}

const LIMITS = { rows: 1_048_575, columns: 16_384, cellLength: 32_767, nameLength: 31 };
/** In characters. A longer text wraps. */
const WIDTH = { least: 9, most: 60, date: 11, time: 19, filterButton: 4, lostToWrapping: 4 };
const ROWS_MEASURED = 1000;
const [LINE_POINTS, MOST_LINES] = [15, 20];
const COMMENT_LENGTH = 1000;

const fillOf = (rgb: string): CellStyle => ({
  fill: { type: "pattern", pattern: "solid", fgColor: { rgb } },
});
const HEADER: CellStyle = { ...fillOf("E4E8EF"), font: { bold: true, name: "Calibri", size: 11 } };
const TINTS = { doubt: fillOf("FFEFC2"), failure: fillOf("FAD4D4") };

export async function workbookOf(tables: Table[]): Promise<Uint8Array> {
  const taken = new Set<string>();
  const named = tables.map((table) => ({ ...table, name: freeName(table.name, taken) }));
  const appendix = [sourcesOf(named), columnsOf(named)].filter(({ columns }) =>
    columns[0]!.values.length > 0
  )
    .map((table) => ({ ...table, name: freeName(table.name, taken) }));
  return await writeXlsx({ sheets: [...named, ...appendix].map(sheetOf) });
}

function freeName(wanted: string, taken: Set<string>): string {
  const stem = wanted.replace(/[\\/?*:[\]]|^'|'$/g, " ").trim() || "Sheet";
  for (let count = 1;; count++) {
    const suffix = count > 1 ? ` ${count}` : "";
    const name = stem.slice(0, LIMITS.nameLength - suffix.length).toWellFormed() + suffix;
    // Excel keeps the name History for itself.
    if (taken.has(name.toLowerCase()) || /^history$/i.test(name)) continue;
    taken.add(name.toLowerCase());
    return name;
  }
}

function sheetOf({ name, columns }: Table): WriteSheet {
  const height = columns[0]!.values.length;
  if (height > LIMITS.rows || columns.length > LIMITS.columns) {
    throw new Error(
      `a sheet holds at most ${formatCount(LIMITS.rows)} rows and ${
        formatCount(LIMITS.columns)
      } columns: save it as .csv`,
    );
  }
  const rows = columns[0]!.values.map((_, row) => columns.map((column) => valueAt(column, row)));
  const layouts = columns.map(layoutOf);
  const cells = new Map<string, Partial<Cell>>();
  for (const [n, { name, evidence = [] }] of columns.entries()) {
    cells.set(`0,${n}`, { value: escaped(name), style: HEADER });
    for (const each of evidence) {
      const { row, state } = each;
      const tint = state && isDoubtful(state) && TINTS[state === "failed" ? "failure" : "doubt"];
      const comment = { author: "fast-rlm", text: commentOf(each) };
      cells.set(`${row + 1},${n}`, {
        value: rows[row]![n],
        style: { ...layouts[n]!.style, ...tint },
        comment,
      });
    }
  }
  return {
    name,
    columns: layouts,
    rows: [columns.map(({ name }) => name), ...rows],
    cells,
    rowDefs: heightsOf(rows, layouts),
    freezePane: { rows: 1 },
    autoFilter: { range: `A1:${cellRef(height, columns.length - 1)}` },
    pageSetup: { orientation: "landscape", fitToPage: true, fitToWidth: 1, fitToHeight: 0 },
  };
}

/** With no height given, LibreOffice lets wrapped text run into the next row. */
function heightsOf(
  rows: CellValue[][],
  layouts: { width: number }[],
): Map<number, { height: number }> {
  const heights = new Map<number, { height: number }>();
  rows.forEach((row, index) => {
    const lines = row.reduce<number>((most, value, n) => {
      const isWrapped = typeof value === "string" && layouts[n]!.width === WIDTH.most;
      return isWrapped
        ? Math.max(most, Math.ceil(value.length / (WIDTH.most - WIDTH.lostToWrapping)))
        : most;
    }, 1);
    if (lines > 1) heights.set(index + 1, { height: LINE_POINTS * Math.min(lines, MOST_LINES) });
  });
  return heights;
}

function valueAt({ name, values }: Column, row: number): CellValue {
  const value = values[row] ?? null;
  if (Array.isArray(value)) return new Date(value[0].includes("T") ? `${value[0]}Z` : value[0]);
  if (typeof value !== "string") return value;
  if (value.length <= LIMITS.cellLength) return escaped(value);
  throw new Error(
    `${name} in row ${row + 1} has more than the ${
      formatCount(LIMITS.cellLength)
    } characters that a cell holds: cut it, or save it as .csv`,
  );
}

/** A spreadsheet reads `_x0020_` as a space, and the library leaves such text as it is. */
function escaped(text: string): string {
  return text.replace(/_(?=x[\da-fA-F]{4}_)/g, "_x005F_");
}

function layoutOf({ name, values }: Column): { width: number; style: CellStyle } {
  const hasTime = values.some((value) => Array.isArray(value) && value[0].includes("T"));
  const longest = Math.max(
    ...values.slice(0, ROWS_MEASURED).map((value) =>
      Array.isArray(value) ? WIDTH[hasTime ? "time" : "date"] : String(value ?? "").length
    ),
  );
  const width = Math.min(
    WIDTH.most,
    Math.max(WIDTH.least, longest + 2, name.length + WIDTH.filterButton),
  );
  const isAllDates = values.some(Array.isArray) &&
    values.every((value) => value === null || Array.isArray(value));
  const numFmt = isAllDates ? `yyyy-mm-dd${hasTime ? " hh:mm:ss" : ""}` : undefined;
  return {
    width,
    style: { numFmt, alignment: { vertical: "top", wrapText: longest + 2 > width } },
  };
}

function commentOf({ state, note, sources }: Evidence): string {
  const quotes = sources.map(({ file, page, line, quote }) => {
    // A cell of llm_extract is in its document's row.
    const place = [!state && file, page && `page ${page}`, line && `line ${line}`].filter(Boolean)
      .join(", ");
    return `"${excerpt(quote, COMMENT_LENGTH)}"${place && ` (${place})`}`;
  });
  const verdict = state && state !== "found" &&
    `${state[0]!.toUpperCase()}${state.slice(1)}: ${note ?? STATE_MEANINGS[state]}`;
  return [verdict, ...quotes].filter(Boolean).join("\n").slice(0, LIMITS.cellLength);
}

function tableOf(name: string, header: string[], rows: Column["values"][]): Table {
  return {
    name,
    columns: header.map((name, n) => ({ name, values: rows.map((row) => row[n] ?? null) })),
  };
}

function sourcesOf(tables: Table[]): Table {
  const rows = tables.flatMap(({ name: sheet, columns }) =>
    columns.flatMap((column, n) =>
      (column.evidence ?? []).map((evidence) => ({ ...evidence, column, n }))
    )
      .sort((a, b) => a.row - b.row)
      .flatMap(({ row, state, note, sources, column, n }) =>
        sources.map(({ file, page, line, quote }) => {
          const cell = `${tables.length > 1 ? `${sheet}!` : ""}${cellRef(row + 1, n)}`;
          return [
            cell,
            column.name,
            file,
            page,
            line,
            excerpt(quote, LIMITS.cellLength),
            state,
            note,
          ];
        })
      )
  );
  return tableOf(
    "Sources",
    ["Cell", "Column", "File", "Page", "Line", "Quote", "State", "Note"],
    rows,
  );
}

/** What each column asked, with the count of its cells in each state, and then what those mean. */
function columnsOf(tables: Table[]): Table {
  const states = Object.keys(STATE_MEANINGS) as CellState[];
  const rows: Column["values"][] = tables.flatMap(({ columns }) => columns).filter(({ asked }) =>
    asked
  )
    .map((
      { name, asked, evidence },
    ) => [
      name,
      asked!,
      ...states.map((each) => evidence!.filter(({ state }) => state === each).length),
    ]);
  const legend = states.map((
    state,
  ) => [`${state}${isDoubtful(state) ? " (tinted)" : ""}`, STATE_MEANINGS[state]]);
  return tableOf(
    "Columns",
    ["Column", "What was asked", ...states],
    rows.length > 0 ? [...rows, [], ...legend] : [],
  );
}
