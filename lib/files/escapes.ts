/**
 * Many programs write JSON with `\u00fc` for `ü`, where a search for the letter would find nothing.
 * @module
 */

import { Buffer } from "node:buffer";
import type { OpenFile } from "./file.ts";
import { blocksOf } from "./spans.ts";

/** An escaped backslash, which must be passed over, or the escapes of letters outside ASCII. */
const ESCAPES = /\\\\|(?:\\u(?!00[0-7])[\da-fA-F]{4})+/g;
const IN_ESCAPE = /[\\u\da-fA-F]/;

/** A copy at `path` with the same lines, and the letters written out, unless it needs none. */
export async function withoutEscapes(opened: OpenFile, path: string): Promise<OpenFile> {
  // A block may end between the backslash and the next character.
  if (!blocksOf(opened).some((block) => block.includes("\\u") || block.at(-1) === 0x5c)) {
    return opened;
  }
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
