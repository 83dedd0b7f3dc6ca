/**
 * Excel's binary workbooks, XLS and XLSB, and its XML of 2003. They give the same text as XLSX.
 * @module
 */

import { Buffer } from "node:buffer";
import { type CellObject, read, set_cptable, SSF, utils } from "@e965/xlsx";
import * as codePages from "@e965/xlsx/dist/cpexcel";
import { messageOf } from "../../../core/errors.ts";
import { checkSize, MAX_WHOLE_FILE_BYTES } from "../../limits.ts";
import { openZip } from "../archives/zip.ts";
import { cellName, Grid } from "../grid.ts";
import { bytesOf, containerOf, type DocumentPiece, type FileBytes, type Reading } from "../job.ts";
import { remark } from "../notation.ts";
import { type NumberFormat, parseFormat, showNumber } from "./number_format.ts";

set_cptable(codePages);

/** The record of a raised font, by its number, weight and position, in XLS and in XLSB. */
// deno-lint-ignore no-control-regex
const RAISED_FONT = /(\x31\0.\0.{6}|\x2b.{5})(\x90\x01|\xbc\x02)\x01\0/s;

export async function* readXls(source: FileBytes, reading: Reading): AsyncGenerator<DocumentPiece> {
  const bytes = bytesOf(source);
  const fonts = containerOf(source) === "zip" ? await stylesOfXlsb(source) : bytes;
  const book = parse(bytes);
  // The library does not say which characters are in that font.
  if (RAISED_FONT.test(fonts.toString("latin1", 0, 2 ** 20))) {
    reading.missing("its raised digits look level, as they would not in an XLSX file");
  }
  const from1904 = Boolean(book.Workbook?.WBProps?.date1904);
  const formats = new Map<string, NumberFormat>();

  function cellText(cell: CellObject): string {
    const { t: type, v: value, z: code = "", f: formula } = cell;
    if (value === undefined) return formula ? `=${formula}` : "";
    if (type === "b") return value ? "TRUE" : "FALSE";
    if (type === "e") return utils.format_cell(cell);
    if (type !== "n") return String(value);
    const spelt = typeof code === "number" ? SSF.get_table()[code] : code;
    return showNumber(String(value), formats.getOrInsertComputed(spelt, parseFormat), from1904);
  }

  for (const [index, name] of book.SheetNames.entries()) {
    const sheet = book.Sheets[name] ?? {};
    const grid = new Grid();
    (sheet["!data"] as (CellObject | undefined)[][] | undefined)?.forEach((cells, row) => {
      const texts: string[] = [];
      cells?.forEach((cell, column) => {
        if (!cell) return;
        const text = cellText(cell);
        if (text) texts[column] = text;
        const place = (): string => cellName(row, column);
        for (const note of cell.c ?? []) grid.addRemark(row, remark(`note on ${place()}`, note.t));
        const address = cell.l?.Target ?? "#";
        if (!address.startsWith("#")) grid.addRemark(row, remark(`link in ${place()}`, address));
      });
      grid.setRow(row, texts, sheet["!rows"]?.[row]?.hidden);
    });
    sheet["!cols"]?.forEach((column, at) => column?.hidden && grid.hideColumns(at, at));
    for (const { s: start, e: end } of sheet["!merges"] ?? []) {
      grid.merge({ top: start.r, left: start.c, bottom: end.r, right: end.c });
    }
    yield* grid.asSheet(name, Boolean(book.Workbook?.Sheets?.[index]?.Hidden));
  }
}

/** Also checks the size that the library would unpack. */
async function stylesOfXlsb(source: FileBytes): Promise<Buffer> {
  using zip = await openZip(source);
  const size = zip.members.reduce((sum, { size }) => sum + size, 0);
  checkSize("unpacks to", size, 2 * MAX_WHOLE_FILE_BYTES);
  const styles = zip.members.find(({ name }) => name.endsWith("styles.bin"));
  return Buffer.concat(await Array.fromAsync(styles?.read() ?? []));
}

function parse(bytes: Uint8Array): ReturnType<typeof read> {
  try {
    // Without `cellStyles`, hidden rows and columns are not reported.
    return read(bytes, { dense: true, cellStyles: true, cellNF: true, cellText: false });
  } catch (cause) {
    const isLocked = /password|encrypt/i.test(messageOf(cause));
    throw isLocked ? new Error("it has a password", { cause }) : cause;
  }
}
