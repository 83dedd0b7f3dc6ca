/**
 * What the library leaves out of an XLS workbook: the fonts that change a cell's meaning, text
 * boxes, tick boxes and pictures.
 * @module
 */

import { Buffer } from "node:buffer";
import type { Reading } from "../job.ts";
import { picture, remark, UNMARKED_STRIKES } from "../notation.ts";
import { Parts, recordsOf, type XlsRecord } from "./xls_records.ts";
import { type Extras, fontStyle, type Run, runsOf, Styles } from "./xls_styles.ts";
import { boxRemark, UNREAD_BOXES } from "./xlsx.ts";

const [FONT, FORMAT, CONDITION] = [0x31, 0xe0, 0x1b1];
const [STRINGS, STRING_CELL, RICH_CELL, NUMBER_CELLS] = [0xfc, 0xfd, 0xd6, 0xbd];
const CELLS = new Set([0x06, 0x203, 0x204, 0x205, 0x27e, STRING_CELL, RICH_CELL]);
const [DRAWING, OBJECT, OBJECT_TEXT] = [0xec, 0x5d, 0x1b6];
const [TEXT_BOX, BUTTON, PICTURE, CHECK_BOX, RADIO_BUTTON, NOTE] = [6, 7, 8, 11, 12, 25];
/** The headers of a shape's place on the sheet, and of a box's state. */
const [ANCHOR, STATE] = [Buffer.from("10f012000000", "hex"), Buffer.from("12000800", "hex")];
const ACTIVEX_BOX = /Forms\.(CheckBox|OptionButton|TextBox)\./;

/** `stream` is the workbook without its container. */
export function extrasOfXls(stream: Buffer, reading: Reading): Extras {
  const styles = new Styles();
  const drawn: XlsRecord[] = [];
  for (const record of recordsOf(stream, reading)) {
    if ([DRAWING, OBJECT, OBJECT_TEXT].includes(record.type)) drawn.push(record);
    else if (record.type !== CONDITION) addStyle(styles, record);
    else if (strikes(record)) reading.missing(UNMARKED_STRIKES);
  }
  const remarks = Map.groupBy(drawn, ({ sheet }) => sheet).values()
    .flatMap((records) => shapeRemarks(records, styles, reading));
  return { styles, remarks: [...remarks] };
}

function addStyle(
  styles: Styles,
  { type, parts, parts: [data], sheet, isOld, word }: XlsRecord,
): void {
  if (type === FONT) {
    // No font has the number 4.
    if (styles.fonts.length === 4) styles.fonts.push(undefined);
    styles.fonts.push(fontStyle(data, { position: 8, name: isOld ? 15 : 16 }));
  } else if (type === FORMAT) styles.formats.push(word(0));
  else if (type === STRINGS) styles.strings = runsOfStrings(parts);
  else if (type === NUMBER_CELLS) {
    for (let at = 4, column = word(2); at + 6 < data.length; at += 6) {
      styles.addCell([sheet, word(0), column++], word(at));
    }
  } else if (CELLS.has(type)) {
    const runs = type === STRING_CELL
      ? styles.strings[word(6) + word(8) * 2 ** 16]
      : type === RICH_CELL && isOld
      ? runsOf(data.subarray(9 + word(6)), 1)
      : undefined;
    styles.addCell([sheet, word(0), word(2)], word(4), runs);
  }
}

/** Whether a conditional format strikes text. Its font follows its number format, if it has either. */
function strikes({ word }: XlsRecord): boolean {
  const [hasNumber, hasFont, isOwnNumber] = [word(8) & 0x200, word(8) & 0x400, word(10) & 1];
  const font = 12 + (hasNumber && (isOwnNumber ? word(12) : 2));
  const [set, ignored] = [word(font + 68), word(font + 88)];
  return Boolean(hasFont && set & ~ignored & 0x80);
}

/** `records` are one sheet's. A shape's place comes first, then its object, and then its text. */
function* shapeRemarks(
  records: XlsRecord[],
  styles: Styles,
  reading: Reading,
): Generator<Extras["remarks"][number]> {
  let shape = { row: 0, column: 0, kind: NOTE, isTicked: false };
  /** A shape in a group has no cell of its own, and gets the group's. */
  let hasOwnCell = false;

  for (const { type, parts, parts: [data], sheet, isInChartSheet, isOld, word } of records) {
    if (type === OBJECT) {
      const kind = word(4);
      const isUnread = isOld
        ? [TEXT_BOX, CHECK_BOX, RADIO_BUTTON].includes(kind)
        : ACTIVEX_BOX.test(data.toString("latin1"));
      if (isUnread) reading.missing(UNREAD_BOXES);
      else if (kind === PICTURE) yield [sheet, shape.row, picture()];
      const isBox = kind === CHECK_BOX || kind === RADIO_BUTTON;
      // LibreOffice gives the state only in the field that follows the object's header.
      const state = data.lastIndexOf(STATE);
      const isTicked = isBox && word(state < 0 ? 26 : state + STATE.length) === 1;
      if (isTicked && !hasOwnCell) {
        reading.missing("the cells of its grouped tick boxes are unknown");
      }
      [shape, hasOwnCell] = [{ ...shape, kind, isTicked }, false];
    } else if (type === OBJECT_TEXT && shape.kind !== NOTE && shape.kind !== BUTTON) {
      const reader = new Parts(parts.slice(1));
      const plain = reader.characters(word(10));
      // Each run is followed by as many unused bytes.
      const runs = runsOf(reader.bytes(word(12)), 2).filter((_, at) => at % 2 === 0);
      const text = styles.shown(plain, [[0, 0], ...runs]);
      const { row, column, kind, isTicked } = shape;
      if (kind === CHECK_BOX || kind === RADIO_BUTTON) {
        yield [sheet, row, boxRemark(row, column, isTicked, text)];
      } else if (text.trim()) yield [sheet, row, remark("text box", text)];
    }

    // Once a sheet's drawing is long, the rest of it comes as if it continued other records.
    const drawn = type === DRAWING ? parts : parts.slice(1);
    for (const part of isInChartSheet ? [] : drawn) {
      const at = part.lastIndexOf(ANCHOR) + ANCHOR.length;
      if (at < ANCHOR.length || at + 8 > part.length) continue;
      hasOwnCell = true;
      shape = { ...shape, column: part.readUInt16LE(at + 2), row: part.readUInt16LE(at + 6) };
    }
  }
}

/** For each of the workbook's shared strings, where its font changes. */
function runsOfStrings(parts: Buffer[]): (Run[] | undefined)[] {
  const reader = new Parts(parts);
  const strings: (Run[] | undefined)[] = [];
  reader.bytes(8);
  while (!reader.isDone) {
    const [length, flags] = [reader.number(2), reader.number(1)];
    const [runs, phonetic] = [flags & 8 && reader.number(2), flags & 4 && reader.number(4)];
    reader.characters(length, flags);
    strings.push(runs ? runsOf(reader.bytes(4 * runs), 2) : undefined);
    reader.bytes(phonetic);
  }
  return strings;
}
