/**
 * Many programs write JSON with `\u00fc` for `ü`, where a search for the letter would find nothing.
 * Go does the same to `&`, and PHP to `/`.
 * @module
 */

import { Buffer } from "node:buffer";
import type { OpenFile } from "./file.ts";
import { blocksOf } from "./spans.ts";

/**
 * An escaped backslash, which must be passed over, or the escapes that JSON does not require: those
 * of letters outside ASCII, and of & ' + / < = and >.
 */
const ESCAPES = /\\[\\/]|(?:\\u(?:00(?:2[67bBfF]|3[c-eC-E])|(?!00[0-7])[\da-fA-F]{4}))+/g;
const IN_ESCAPE = /[\\u\da-fA-F]/;
const LONGEST_START = 5;

export function hasEscapes(text: string): boolean {
  return text.matchAll(ESCAPES).some(([escape]) => escape !== "\\\\");
}

/** How the escapes start that could hide this text, or any character if `isAnything`. */
export function escapesHiding(text: string, isAnything = false): string[] {
  if (isAnything || /[^ -~\s]/.test(text)) return ["\\u", "\\/"];
  return /[&'+/<=>]/.test(text) ? ["\\u002", "\\u003", "\\/"] : [];
}

export function holdsAny(opened: OpenFile, starts: string[]): boolean {
  let tail: Buffer = Buffer.alloc(0);
  return blocksOf(opened).some((block) => {
    // An escape may lie across two blocks.
    const seam = Buffer.concat([tail, block.subarray(0, LONGEST_START)]);
    tail = block.subarray(-LONGEST_START);
    return starts.some((start) => seam.includes(start) || block.includes(start));
  });
}

/** A copy at `path` with the same lines, and those characters written out. */
export async function withoutEscapes(opened: OpenFile, path: string): Promise<OpenFile> {
  await Deno.writeFile(path, ReadableStream.from(unescapedBlocks(opened)), { mode: 0o600 });
  return { ...opened, path, start: 0, end: Deno.statSync(path).size };
}

/** Works on text with a character for each byte, so that a block may end inside a letter. */
function* unescapedBlocks(opened: OpenFile): Generator<Buffer> {
  const letters = (escapes: string): string =>
    escapes === "\\\\" ? escapes : Buffer.from(JSON.parse(`"${escapes}"`)).toString("latin1");
  let text = "";
  for (const block of blocksOf(opened)) {
    let end = (text += block.toString("latin1")).length;
    while (end > 0 && IN_ESCAPE.test(text[end - 1]!)) end--;
    yield Buffer.from(text.slice(0, end).replace(ESCAPES, letters), "latin1");
    text = text.slice(end);
  }
  yield Buffer.from(text.replace(ESCAPES, letters), "latin1");
}
