/**
 * The container of Office's formats from before 2007.
 * @module
 */

import { Buffer } from "node:buffer";
import { CFB } from "@e965/xlsx";

/** Where the header gives the size of a sector, and lists the sectors of the allocation table. */
const [SECTOR_BITS, TABLE_SECTORS, HEADER_BYTES] = [30, 76, 512];

/** The first of the named streams that the file has, or else no bytes. */
export function streamOf(file: Buffer, ...names: string[]): Buffer {
  if (hasBlankTable(file)) throw new Error("it is damaged, as by an unfinished download");
  const container = CFB.read(file, { type: "buffer" });
  const stream = names.map((name) => CFB.find(container, `/${name}`)).find(Boolean);
  return Buffer.from(stream?.content ?? []);
}

/** The library would follow such a table in a circle until its memory ran out. */
function hasBlankTable(file: Buffer): boolean {
  for (let at = TABLE_SECTORS; at < HEADER_BYTES && file.length >= HEADER_BYTES; at += 4) {
    const start = (file.readUInt32LE(at) + 1) * 2 ** file[SECTOR_BITS]!;
    if (start + 8 <= file.length && file.readBigUInt64LE(start) === 0n) return true;
  }
  return false;
}
