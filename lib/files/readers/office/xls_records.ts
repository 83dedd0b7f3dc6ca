/**
 * The records of an XLS workbook, as Microsoft's [MS-XLS] describes them.
 * @module
 */

import { Buffer } from "node:buffer";
import type { Reading } from "../job.ts";

interface PlainRecord {
  type: number;
  offset: number;
  /** The record's own bytes, then those of each record that continues it. */
  parts: [Buffer, ...Buffer[]];
}

export interface XlsRecord extends PlainRecord {
  /** -1 for the records that come before the first sheet. */
  sheet: number;
  isInChartSheet: boolean;
  /** From before Excel 97, when many records had another layout. */
  isOld: boolean;
  /** The two bytes at this place as a number, or 0 past the record's end. */
  word(at: number): number;
}

const [BEGIN, END, CONTINUE, SHEET] = [0x809, 0x0a, 0x3c, 0x85];
const [EXCEL_97, CHART_SHEET] = [0x600, 0x20];

/** `stream` is the workbook without its container. The charts within sheets are left out. */
export function* recordsOf(stream: Buffer, reading: Reading): Generator<XlsRecord> {
  const starts: number[] = [];
  let [depth, sheet, isOld, isInChartSheet, ended] = [0, -1, false, false, 0];
  for (const { type, offset, parts, parts: [data] } of plainRecordsOf(stream)) {
    const word = (at: number): number => at + 2 > data.length ? 0 : data.readUInt16LE(at);
    if (type === BEGIN && ++depth === 1) {
      if (offset === 0) isOld = word(0) < EXCEL_97;
      isInChartSheet = word(2) === CHART_SHEET;
      sheet = starts.sort((a, b) => a - b).indexOf(offset);
    } else if (type === END && --depth === 0) ended++;
    else if (type === SHEET) starts.push(word(0) + word(2) * 2 ** 16);
    else if (depth === 1) yield { type, offset, parts, sheet, isInChartSheet, isOld, word };
  }
  // The records before the first sheet have an end of their own.
  if (stream.length > 0 && ended <= starts.length) reading.missing("it is cut short");
}

function* plainRecordsOf(stream: Buffer): Generator<PlainRecord> {
  let record: PlainRecord | undefined;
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

/** Reads on through the parts of a record. Past their end, it gives nothing. */
export class Parts {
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
