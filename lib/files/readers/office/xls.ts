/**
 * Excel's binary workbooks, XLS and XLSB, and its XML of 2003. They give the same text as XLSX.
 * @module
 */

import type { Buffer } from "node:buffer";
import { type CellObject, read, set_cptable, SSF, utils } from "@e965/xlsx";
import * as codePages from "@e965/xlsx/dist/cpexcel";
import { messageOf } from "../../../core/errors.ts";
import { checkSize, MAX_WHOLE_FILE_BYTES } from "../../limits.ts";
import { cellName, Grid } from "../grid.ts";
import { bytesOf, containerOf, type DocumentPiece, type FileBytes, type Reading } from "../job.ts";
import { remark } from "../notation.ts";
import { type NumberFormat, parseFormat, showNumber } from "./number_format.ts";
import { streamOf } from "./ole.ts";
import { openPackage } from "./package.ts";
import { extrasOfXls } from "./xls_extras.ts";
import { type Extras, Styles } from "./xls_styles.ts";
import { extrasOfXlsb } from "./xlsb_records.ts";

set_cptable(codePages);

/** In Excel's XML of 2003, as a cell's style or within its text. */
const STRUCK_OR_RAISED = /StrikeThrough="1"|VerticalAlign="Superscript"|<(\w+:)?(S|Sup)>/;

export async function* readXls(source: FileBytes, reading: Reading): AsyncGenerator<DocumentPiece> {
  const bytes = bytesOf(source);
  const { styles, remarks } = await extrasOf(source, bytes, reading);
  const book = parse(bytes);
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
        if (text) texts[column] = styles.apply([index, row, column], text);
        const place = (): string => cellName(row, column);
        for (const note of cell.c ?? []) grid.addRemark(row, remark(`note on ${place()}`, note.t));
        const address = cell.l?.Target ?? "#";
        if (!address.startsWith("#")) grid.addRemark(row, remark(`link in ${place()}`, address));
      });
      grid.setRow(row, texts, sheet["!rows"]?.[row]?.hidden);
    });
    for (const [at, row, text] of remarks) if (at === index) grid.addRemark(row, text);
    sheet["!cols"]?.forEach((column, at) => column?.hidden && grid.hideColumns(at, at));
    for (const { s: start, e: end } of sheet["!merges"] ?? []) {
      grid.merge({ top: start.r, left: start.c, bottom: end.r, right: end.c });
    }
    yield* grid.asSheet(name, Boolean(book.Workbook?.Sheets?.[index]?.Hidden));
  }
}

/** Also checks the size that the library would unpack. */
async function extrasOf(source: FileBytes, bytes: Buffer, reading: Reading): Promise<Extras> {
  const container = containerOf(source);
  if (container === "ole") return extrasOfXls(streamOf(bytes, "Workbook", "Book"), reading);
  if (container === "zip") {
    using file = await openPackage(source);
    checkSize("unpacks to", file.size, 2 * MAX_WHOLE_FILE_BYTES);
    return await extrasOfXlsb(file, reading);
  }
  if (STRUCK_OR_RAISED.test(bytes.toString("latin1"))) {
    reading.missing("its struck or raised text looks like any other, as it would not in XLSX");
  }
  return { styles: new Styles(), remarks: [] };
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
