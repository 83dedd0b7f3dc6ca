/**
 * Splits a stream at each `\n`. `node:readline` also splits at U+2028 and U+2029, which a line of
 * JSON may hold.
 * @module
 */

import { Buffer } from "node:buffer";

/** Makes a listener for pieces of text from one for whole lines. Feed it "\n" to flush it. */
export function byLine(listener: (line: string) => void): (text: string) => void {
  let pending = "";
  return (text) => {
    const lines = text.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop()!;
    for (const line of lines) listener(line);
  };
}

/** The lines of a stream, each with its line end. Throws on one of more than `maxBytes`. */
export async function* readLines(
  stream: AsyncIterable<Uint8Array>,
  maxBytes = Infinity,
): AsyncGenerator<Buffer> {
  let parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    for (let start = 0; start < chunk.length;) {
      const lineEnd = chunk.indexOf(10, start) + 1;
      const part = chunk.subarray(start, lineEnd || chunk.length);
      start += part.length;
      size += part.length;
      if (size > maxBytes) throw new Error("it sent too long a message");
      parts.push(part);
      if (!lineEnd) break;
      yield Buffer.concat(parts);
      parts = [];
      size = 0;
    }
  }
}
