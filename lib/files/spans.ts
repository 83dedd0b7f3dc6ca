/**
 * Reads a part of a file of any size.
 * @module
 */

import { Buffer } from "node:buffer";
import { readFully } from "../os/fingerprint.ts";

/** The bytes from `start` up to, but not including, `end`. */
export interface Span {
  path: string;
  start: number;
  end: number;
}

const BLOCK_BYTES = 2 ** 19;

/** Fewer bytes if the file ends first. */
export function readAt(file: Deno.FsFile, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  file.seekSync(start, Deno.SeekMode.Start);
  return bytes.subarray(0, readFully(file, bytes));
}

export function* blocksOf({ path, start, end }: Span): Generator<Buffer> {
  using file = Deno.openSync(path);
  for (let at = start; at < end; at += BLOCK_BYTES) {
    yield readAt(file, at, Math.min(BLOCK_BYTES, end - at));
  }
}

export function readSpan({ path, start, end }: Span): string {
  using file = Deno.openSync(path);
  return new TextDecoder().decode(readAt(file, start, end - start));
}

/** The length of the UTF-8 byte order mark that a file starts with, or 0. */
export function markLengthOf(head: Buffer): number {
  return head.toString("hex", 0, 3) === "efbbbf" ? 3 : 0;
}
