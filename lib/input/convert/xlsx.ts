/**
 * A workbook as text: a mark for each sheet, then one line for each row, empty ones too, so that a
 * line's place gives its row number.
 * @module
 */

import { countOf } from "../../core/text.ts";
import { checkSize } from "../limits.ts";
import type { DocumentText } from "./file.ts";
import { child, type Element, type OfficeFile, openOffice, rowLine } from "./office.ts";
import type { Progress } from "./worker.ts";

interface Workbook {
  strings: string[];
  /** How each cell style shows a number. */
  styles: (NumberKind | undefined)[];
  /** The time of day 0. */
  epochMs: number;
}

type NumberKind = "date" | "time" | "duration" | "percent" | { digits: number };

const [MAX_ROWS, MAX_COLUMNS] = [2 ** 20, 2 ** 14];
/** Shared strings let a small file hold a vast text. */
const MAX_TEXT_BYTES = 1e9;
const DAY_MS = 86_400_000;

export async function* readXlsx(path: string, progress: Progress): DocumentText {
  using file = await openOffice(path);
  const parts = await file.related(file.main);
  const settings = await Array.fromAsync(file.elements(file.main, ["workbookPr", "sheet"]));
  const from1904 = settings.some(({ attributes }) => /^(1|true)$/.test(attributes.date1904 ?? ""));
  const book: Workbook = {
    strings: await Array.fromAsync(
      file.elements(parts.get("sharedStrings"), ["si"], progress),
      textOf,
    ),
    styles: await readStyles(file, parts.get("styles")),
    epochMs: from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30),
  };
  const sheets = settings.filter(({ tag }) => tag === "sheet");
  if (sheets.length === 0) throw new Error("it holds no sheet");

  let size = 0;
  for (const { attributes: { name, id, state = "visible" } } of sheets) {
    const lines: string[] = [];
    let number = 0;
    for await (const row of file.elements(parts.get(id), ["row"], progress)) {
      number = Number(row.attributes.r ?? number + 1);
      if (!(number > lines.length && number <= MAX_ROWS)) throw new Error("a row is out of place");
      const cells = cellsOf(row, book);
      if (cells.length === 0) continue;
      size += cells.reduce((sum, cell) => sum + cell.length + 1, number - lines.length);
      checkSize("holds text of", size, MAX_TEXT_BYTES);
      while (lines.length < number - 1) lines.push("\n");
      lines.push(rowLine(cells));
    }
    const hidden = state === "visible" ? "" : ", hidden";
    yield `--- Sheet ${name} (${countOf(lines.length, "row")}${hidden}) ---\n`;
    for (let start = 0; start < lines.length; start += 1000) {
      yield lines.slice(start, start + 1000).join("");
    }
  }
}

/** Up to the last cell that holds anything. */
function cellsOf(row: Element, book: Workbook): string[] {
  const cells: string[] = [];
  let column = 0;
  for (const cell of row.children) {
    const letters = cell.attributes.r?.match(/^[A-Z]+/)?.[0];
    column = letters
      ? [...letters].reduce((n, each) => n * 26 + parseInt(each, 36) - 9, 0)
      : column + 1;
    if (column > MAX_COLUMNS) throw new Error("a cell is out of place");
    const value = valueOf(cell, book);
    if (value === "") continue;
    while (cells.length < column) cells.push("");
    cells[column - 1] = value;
  }
  return cells;
}

function valueOf(cell: Element, book: Workbook): string {
  const { t: type = "n", s: style = 0 } = cell.attributes;
  if (type === "inlineStr") return textOf(child(cell, "is"));
  const value = child(cell, "v")?.text ?? "";
  if (value === "") {
    // A workbook that a script wrote has formulas, but none of their results.
    const formula = type === "str" ? undefined : child(cell, "f");
    return formula ? `=${formula.text}` : "";
  }
  if (type === "s") return book.strings[Number(value)] ?? "";
  if (type === "b") return value === "0" || value === "false" ? "FALSE" : "TRUE";
  return type === "n" ? showNumber(value, book.styles[Number(style)], book.epochMs) : value;
}

/** Leaves out the phonetic guides of Japanese text. */
function textOf(string: Element | undefined): string {
  const runs = string?.children.map((run) => run.tag === "r" ? child(run, "t") : run) ?? [];
  return runs.map((run) => run?.tag === "t" ? run.text : "").join("")
    .replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(parseInt(code, 16)));
}

function showNumber(digits: string, kind: NumberKind | undefined, epochMs: number): string {
  // Excel computes with 15 digits and stores 17, so 0.3 may be saved as 0.30000000000000004.
  const rounded = (number: number): string => String(Number(number.toPrecision(15)));
  const number = Number(digits);
  const plain = /^-?\d+$/.test(digits) ? digits : rounded(number);
  if (kind === "percent") return `${rounded(number * 100)}%`;
  if (typeof kind === "object") {
    return /^\d+$/.test(plain) ? plain.padStart(kind.digits, "0") : plain;
  }
  const ms = Math.round(number * DAY_MS);
  const time = new Date(epochMs + ms);
  if (!kind || number < 0 || !(time.getUTCFullYear() <= 9999)) return plain;
  const [day, clock] = time.toISOString().replace(/(\.000)?Z$/, "").split("T") as [string, string];
  if (kind === "duration") return Math.floor(ms / 3_600_000) + clock.slice(2);
  if (kind === "time" && number < 1) return clock;
  return clock === "00:00:00" ? day : `${day} ${clock}`;
}

async function readStyles(file: OfficeFile, part?: string): Promise<Workbook["styles"]> {
  const sections = await Array.fromAsync(file.elements(part, ["numFmts", "cellXfs"]));
  const listed = (section: string): Element["attributes"][] =>
    sections.find(({ tag }) => tag === section)?.children.map(({ attributes }) => attributes) ?? [];
  const codes = new Map(
    listed("numFmts").map(({ numFmtId, formatCode }) => [numFmtId, formatCode]),
  );
  return listed("cellXfs").map(({ numFmtId }) =>
    kindOf(codes.get(numFmtId) ?? builtIn(Number(numFmtId)))
  );
}

/** A code of the same kind as one of the formats that a workbook need not spell out. */
function builtIn(id: number): string {
  if (id === 9 || id === 10) return "0%";
  if (id === 46) return "[h]";
  if ([18, 19, 20, 21, 32, 33, 45, 47].includes(id)) return "h";
  return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "d" : "";
}

function kindOf(code: string): NumberKind | undefined {
  const unquoted = code.replace(/"[^"]*"|[\\_*].|General/gi, "");
  if (/\[(h+|m+|s+)\]/i.test(unquoted)) return "duration";
  const symbols = unquoted.replace(/\[[^\]]*\]/g, "");
  if (/[yd]/i.test(symbols)) return "date";
  if (/[hs]/i.test(symbols)) return "time";
  if (/m/i.test(symbols)) return "date";
  if (symbols.includes("%")) return "percent";
  // Postcodes and account numbers keep their leading zeros.
  return /^00+$/.test(symbols) ? { digits: symbols.length } : undefined;
}
