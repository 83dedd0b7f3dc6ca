/**
 * Finds what a PPT file holds that its text leaves out. The records are those of Microsoft's
 * [MS-PPT].
 * @module
 */

import type { Buffer } from "node:buffer";
import { raised } from "../notation.ts";

const CONTAINER = 0xf;
const [WIDE_TEXT, TEXT_STYLES, TEXT, EMBEDDED, LINKED] = [0xfa0, 0xfa1, 0xfa8, 0xfcc, 0xfce];
const [SHAPE, SHAPE_OPTIONS] = [0xf00a, 0xf122];
const PICTURE_FRAME = 75;
const IS_TABLE = 0x39f;
const TAB_STOPS = 1 << 20;
/** The bits of a mask that call for a field, and that field's size, in the order of the fields. */
// deno-fmt-ignore
const PARAGRAPH_FIELDS = [
  [0xf, 2], [1 << 7, 2], [1 << 4, 2], [1 << 6, 2], [1 << 5, 4], [1 << 11, 2], [1 << 12, 2],
  [1 << 13, 2], [1 << 14, 2], [1 << 8, 2], [1 << 10, 2], [1 << 15, 2], [TAB_STOPS, 2], [1 << 16, 2],
  [7 << 17, 2], [1 << 21, 2],
] as const;
// deno-fmt-ignore
const CHARACTER_FIELDS = [
  [0xffff, 2], [1 << 16, 2], [1 << 21, 2], [1 << 22, 2], [1 << 23, 2], [1 << 17, 2], [1 << 18, 4],
] as const;
/** The last field of a run. */
const POSITION = 1 << 19;

/** `stream` is the presentation without its container. */
export function lossesOfPpt(stream: Buffer): { losses: Set<string>; hasPictures: boolean } {
  const losses = new Set<string>();
  let [text, hasPictures] = ["", false];
  for (let at = 0; at + 8 <= stream.length;) {
    const [head, type] = [stream.readUInt16LE(at), stream.readUInt16LE(at + 2)];
    const length = (head & 0xf) === CONTAINER ? 0 : stream.readUInt32LE(at + 4);
    const data = stream.subarray(at + 8, at += 8 + length);
    if (type === TEXT || type === WIDE_TEXT) {
      text = data.toString(type === TEXT ? "latin1" : "utf16le");
    } else if (type === TEXT_STYLES) {
      if (raisedParts(text, data).some((part) => /\d/.test(part) && raised(part) !== part)) {
        losses.add("raised digits");
      }
    } else if (type === EMBEDDED || type === LINKED) losses.add("charts and embedded objects");
    else if (type === SHAPE) hasPictures ||= head >> 4 === PICTURE_FRAME;
    else if (type === SHAPE_OPTIONS) {
      for (let option = 0; option < head >> 4; option++) {
        const isTable = numberAt(data, 6 * option, 2) === IS_TABLE && data[6 * option + 2]! & 1;
        if (isTable) losses.add("tables' columns");
      }
    }
  }
  return { losses, hasPictures };
}

/** `styles` has runs of paragraphs and then runs of characters, each over the whole text. */
function* raisedParts(text: string, styles: Buffer): Generator<string> {
  let at = 0;
  const next = (size: number): number => numberAt(styles, (at += size) - size, size);
  for (let done = 0; done <= text.length && at < styles.length;) {
    done += next(4);
    at += 2;
    const mask = next(4);
    for (const [bits, size] of PARAGRAPH_FIELDS) {
      const value = mask & bits && next(size);
      if (bits === TAB_STOPS) at += 4 * value;
    }
  }
  for (let done = 0; done < text.length && at < styles.length;) {
    const [part, mask] = [text.slice(done, done += next(4)), next(4)];
    for (const [bits, size] of CHARACTER_FIELDS) if (mask & bits) at += size;
    // In percent of the line's height, where lowered text has a negative number.
    const rise = mask & POSITION && next(2);
    if (rise > 0 && rise <= 100) yield part;
  }
}

function numberAt(data: Buffer, at: number, size: number): number {
  return at + size > data.length ? 0 : data.readUIntLE(at, size);
}
