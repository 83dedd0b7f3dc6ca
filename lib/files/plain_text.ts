/**
 * What a file's first bytes say of it as text.
 * @module
 */

import { Buffer } from "node:buffer";
import { blocksOf, type FileBytes, HEAD_BYTES, readAt } from "./spans.ts";

/** A crash leaves a long run of NULs in a log, and so does rotating it while it is open. */
const HOLE = /\0{64,}/g;
const NULS = Buffer.alloc(2 ** 19);

/** Text may hold holes, a stray NUL, and a stray byte that is not UTF-8. */
export function isBinary(head: Buffer): boolean {
  if (!head.includes(0)) return false;
  if (isDatabase(head)) return true;
  const text = head.toString().replace(HOLE, "");
  return text === "" || (text.match(/[\0\ufffd]/g)?.length ?? 0) > text.length / 20;
}

export function isDatabase(head: Buffer): boolean {
  return head.toString("latin1", 0, 16) === "SQLite format 3\0";
}

export function isZip(head: Buffer): boolean {
  return head.toString("latin1", 0, 4) === "PK\x03\x04";
}

export function isTar(head: Buffer): boolean {
  return head.toString("latin1", 257, 262) === "ustar";
}

export function isPdf(head: Buffer): boolean {
  return head.toString("latin1", 0, 5) === "%PDF-";
}

/** Letters with NULs between them, as UTF-16 with no byte order mark has. */
export function looksWide(head: Buffer): boolean {
  const bytes = head.toString("latin1");
  const spaced = bytes.match(/[\t-\r -~]\0/g)?.length ?? 0;
  return spaced > 0.4 * bytes.length;
}

/** Its lines end in CR alone, as those of old Macs and some exports do. */
export function hasBareReturns(head: Buffer): boolean {
  if (!head.includes(13)) return false;
  const text = head.toString("latin1");
  return text.split(/\r(?=[^\r\n])/).length > text.split("\n").length;
}

/** The length of the hole that a file starts with, if text follows it, and else 0. */
export function leadingHoleOf({ path, size }: FileBytes): number {
  let start = 0;
  for (const block of blocksOf({ path, start, end: size }, NULS.length)) {
    if (block.equals(NULS)) {
      start += block.length;
      continue;
    }
    const at = block.findIndex((byte) => byte !== 0);
    using file = Deno.openSync(path);
    const head = readAt(file, start += Math.max(at, 0), Math.min(HEAD_BYTES, size - start));
    return start >= 4 && !isBinary(head) ? start : 0;
  }
  return 0;
}
