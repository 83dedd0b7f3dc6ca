/**
 * What the library leaves out of an XLSB workbook: the fonts that change a cell's meaning, and its
 * shapes, which are XML as in XLSX. The records are those of Microsoft's [MS-XLSB].
 * @module
 */

import type { Buffer } from "node:buffer";
import type { Reading } from "../job.ts";
import type { Package } from "./package.ts";
import { type Extras, fontStyle, type Run, runsOf, Styles } from "./xls_styles.ts";
import { shapeRemarks } from "./xlsx.ts";

const [ROW, STRING, FONT, FORMAT, RICH_CELL] = [0, 19, 43, 47, 62];
/** A short cell names no column, and follows the cell before it. */
const [STRING_CELL, LAST_FULL_CELL, SHORT_STRING_CELL] = [7, 11, 18];
const [SHEET, CELL_FORMATS] = [156, 617];

export async function extrasOfXlsb(file: Package, reading: Reading): Promise<Extras> {
  const extras: Extras = { styles: new Styles(), remarks: [] };
  const { styles } = extras;
  const main = await file.mainPart();
  const { byId, ofType } = await file.relationsOf(main);

  for (const [type, data] of recordsOf(await file.bytes(ofType("styles")[0]))) {
    if (type === FONT) styles.fonts.push(fontStyle(data, { position: 6, name: 25 }));
    // The formats before this belong to named styles.
    else if (type === CELL_FORMATS) styles.formats.length = 0;
    else if (type === FORMAT) styles.formats.push(data.readUInt16LE(4));
  }
  const hasStyles = styles.fonts.some(Boolean);
  if (hasStyles) {
    styles.strings = recordsOf(await file.bytes(ofType("sharedStrings")[0]))
      .filter(([type]) => type === STRING).map(([, data]) => runsOfString(data)).toArray();
  }

  const parts = recordsOf(await file.bytes(main)).filter(([type]) => type === SHEET)
    .map(([, data]) => byId.get(data.toString("utf16le", 12, 12 + 2 * data.readUInt32LE(8))) ?? "");
  for (const [sheet, part] of [...parts].entries()) {
    let [row, column] = [0, -1];
    for (const [type, data] of hasStyles ? recordsOf(await file.bytes(part)) : []) {
      if (type === ROW) [row, column] = [data.readUInt32LE(0), -1];
      else if (type <= SHORT_STRING_CELL || type === RICH_CELL) {
        const isShort = type > LAST_FULL_CELL && type !== RICH_CELL;
        column = isShort ? column + 1 : data.readUInt32LE(0);
        const cell = data.subarray(isShort ? 0 : 4);
        const runs = type === STRING_CELL || type === SHORT_STRING_CELL
          ? styles.strings[cell.readUInt32LE(4)]
          : type === RICH_CELL
          ? runsOfString(cell.subarray(4))
          : undefined;
        styles.addCell([sheet, row, column], cell.readUIntLE(0, 3), runs);
      }
    }
    const relations = await file.relationsOf(part);
    for await (const each of shapeRemarks({ file, part, relations, reading })) {
      extras.remarks.push([sheet, ...each]);
    }
  }
  return extras;
}

function* recordsOf(bytes: Buffer): Generator<[type: number, data: Buffer]> {
  let at = 0;
  /** Seven bits a byte, for as long as the eighth is set. */
  function number(): number {
    for (let value = 0, scale = 1;; scale *= 128) {
      const byte = bytes[at++] ?? 0;
      value += byte % 128 * scale;
      if (byte < 128) return value;
    }
  }
  while (at < bytes.length) {
    const [type, length] = [number(), number()];
    yield [type, bytes.subarray(at, at += length)];
  }
}

/** A string has its flags, its length, its characters, and then the count of its runs. */
function runsOfString(data: Buffer): Run[] | undefined {
  if (!(data[0]! & 1)) return;
  const at = 5 + 2 * data.readUInt32LE(1);
  return runsOf(data.subarray(at + 4, at + 4 + 4 * data.readUInt32LE(at)), 2);
}
