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

/** A file that has grown since it was selected is read only up to `size`. */
export interface FileBytes {
  path: string;
  size: number;
}

/** How much of a file's start decides what it holds. */
export const HEAD_BYTES = 8192;
const BLOCK_BYTES = 2 ** 19;

/** Fewer bytes if the file ends first. */
export function readAt(file: Deno.FsFile, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  file.seekSync(start, Deno.SeekMode.Start);
  return bytes.subarray(0, readFully(file, bytes));
}

export function* blocksOf({ path, start, end }: Span, blockBytes = BLOCK_BYTES): Generator<Buffer> {
  using file = Deno.openSync(path);
  for (let at = start; at < end; at += blockBytes) {
    yield readAt(file, at, Math.min(blockBytes, end - at));
  }
}

/** The file's first bytes, or all of a shorter file. */
export function headOf({ path, size }: FileBytes, length: number): Buffer {
  using file = Deno.openSync(path);
  const bytes = Buffer.allocUnsafe(Math.min(size, length));
  return bytes.subarray(0, readFully(file, bytes));
}

export function readSpan({ path, start, end }: Span): string {
  using file = Deno.openSync(path);
  return new TextDecoder().decode(readAt(file, start, end - start));
}

/** The encoding that a byte order mark names. */
export function markedEncoding([a, b, c]: Iterable<number>): string | undefined {
  if (a === 0xef && b === 0xbb && c === 0xbf) return "utf-8";
  return a === 0xff && b === 0xfe ? "utf-16le" : a === 0xfe && b === 0xff ? "utf-16be" : undefined;
}

/** The length of the UTF-8 byte order mark that a file starts with, or 0. */
export function markLengthOf(head: Buffer): number {
  return markedEncoding(head) === "utf-8" ? 3 : 0;
}
