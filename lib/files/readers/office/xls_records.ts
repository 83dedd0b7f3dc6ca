/**
 * What the library leaves out of an XLS workbook: the fonts that change a cell's meaning, text
 * boxes and tick boxes. The records are those of Microsoft's [MS-XLS].
 * @module
 */

import { Buffer } from "node:buffer";
import type { Reading } from "../job.ts";
import { picture, remark } from "../notation.ts";
import { type Extras, fontStyle, type Run, runsOf, Styles } from "./xls_styles.ts";
import { boxRemark, UNREAD_BOXES } from "./xlsx.ts";

interface Record {
  type: number;
  offset: number;
  /** The record's own bytes, then those of each record that continues it. */
  parts: [Buffer, ...Buffer[]];
}

const [BEGIN, END, CONTINUE, SHEET, FONT, FORMAT] = [0x809, 0x0a, 0x3c, 0x85, 0x31, 0xe0];
const [STRINGS, STRING_CELL, RICH_CELL, NUMBER_CELLS] = [0xfc, 0xfd, 0xd6, 0xbd];
const CELLS = new Set([0x06, 0x203, 0x204, 0x205, 0x27e, STRING_CELL, RICH_CELL]);
const [DRAWING, OBJECT, OBJECT_TEXT] = [0xec, 0x5d, 0x1b6];
const [TEXT_BOX, BUTTON, PICTURE, CHECK_BOX, RADIO_BUTTON, NOTE] = [6, 7, 8, 11, 12, 25];
const [EXCEL_97, CHART_SHEET] = [0x600, 0x20];
/** The headers of a shape's place on the sheet, and of a box's state. */
const [ANCHOR, STATE] = [Buffer.from("10f012000000", "hex"), Buffer.from("12000800", "hex")];
const ACTIVEX_BOX = /Forms\.(CheckBox|OptionButton|TextBox)\./;

/** `stream` is the workbook without its container. */
export function extrasOfXls(stream: Buffer, reading: Reading): Extras {
  const extras: Extras = { styles: new Styles(), remarks: [] };
  const { styles } = extras;
  const starts: number[] = [];
  let [depth, sheet, isOld, isChart] = [0, -1, false, false];
  let shape = { row: 0, column: 0, kind: NOTE, isTicked: false };
  /** A shape in a group has no cell of its own, and gets the group's. */
  let hasOwnCell = false;

  for (const { type, offset, parts, parts: [data] } of recordsOf(stream)) {
    const word = (at: number): number => at + 2 > data.length ? 0 : data.readUInt16LE(at);
    if (type === BEGIN && ++depth === 1) {
      if (offset === 0) isOld = word(0) < EXCEL_97;
      shape = { ...shape, row: 0, column: 0 };
      isChart = word(2) === CHART_SHEET;
      sheet = starts.sort((a, b) => a - b).indexOf(offset);
    } else if (type === END) depth--;
    // A chart within a sheet has cells and texts of its own.
    if (depth !== 1) continue;

    if (type === SHEET) starts.push(word(0) + word(2) * 2 ** 16);
    else if (type === FONT) {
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
    } else if (type === OBJECT) {
      const kind = word(4);
      const isUnread = isOld
        ? [TEXT_BOX, CHECK_BOX, RADIO_BUTTON].includes(kind)
        : ACTIVEX_BOX.test(data.toString("latin1"));
      if (isUnread) reading.missing(UNREAD_BOXES);
      else if (kind === PICTURE) extras.remarks.push([sheet, shape.row, picture()]);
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
        extras.remarks.push([sheet, row, boxRemark(row, column, isTicked, text)]);
      } else if (text.trim()) extras.remarks.push([sheet, row, remark("text box", text)]);
    }

    // Once a sheet's drawing is long, the rest of it comes as if it continued other records.
    const drawn = type === DRAWING
      ? parts
      : type === OBJECT || type === OBJECT_TEXT
      ? parts.slice(1)
      : [];
    for (const part of isChart ? [] : drawn) {
      const at = part.lastIndexOf(ANCHOR) + ANCHOR.length;
      if (at < ANCHOR.length || at + 8 > part.length) continue;
      hasOwnCell = true;
      shape = { ...shape, column: part.readUInt16LE(at + 2), row: part.readUInt16LE(at + 6) };
    }
  }
  return extras;
}

function* recordsOf(stream: Buffer): Generator<Record> {
  let record: Record | undefined;
  for (let offset = 0; offset + 4 <= stream.length;) {
    const [type, length] = [stream.readUInt16LE(offset), stream.readUInt16LE(offset + 2)];
    const data = stream.subarray(offset + 4, offset + 4 + length);
    if (record && type === CONTINUE) record.parts.push(data);
    else {
      if (record) yield record;
      record = { type, offset, parts: [data] };
    }
    offset += 4 + length;
  }
  if (record) yield record;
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

/** Reads on through the parts of a record. Past their end, it gives nothing. */
class Parts {
  #index = 0;
  #at = 0;

  constructor(private readonly parts: Buffer[]) {}

  get isDone(): boolean {
    while (this.#at === this.parts[this.#index]?.length) {
      [this.#index, this.#at] = [this.#index + 1, 0];
    }
    return this.#index >= this.parts.length;
  }

  bytes(count: number): Buffer {
    const pieces: Buffer[] = [];
    for (; count > 0 && !this.isDone; count -= pieces.at(-1)!.length) {
      pieces.push(this.#take(count));
    }
    return pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces);
  }

  number(size: number): number {
    return this.bytes(size).reduceRight((sum, byte) => sum * 256 + byte, 0);
  }

  /** Each part says anew, in its first byte, whether a character takes one byte or two. */
  characters(count: number, flags?: number): string {
    let text = "";
    while (text.length < count && !this.isDone) {
      const width = 1 + ((this.#at === 0 ? this.number(1) : flags ?? 0) & 1);
      text += this.#take(width * (count - text.length)).toString(
        width === 1 ? "latin1" : "utf16le",
      );
    }
    return text;
  }

  #take(most: number): Buffer {
    const piece = this.parts[this.#index]!.subarray(this.#at, this.#at + most);
    this.#at += piece.length;
    return piece;
  }
}
