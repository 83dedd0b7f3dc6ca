/**
 * The container of Office's formats from before 2007.
 * @module
 */

import { Buffer } from "node:buffer";
import { CFB } from "@e965/xlsx";

/** The first of the named streams that the file has, or else no bytes. */
export function streamOf(file: Buffer, ...names: string[]): Buffer {
  const container = CFB.read(file, { type: "buffer" });
  const stream = names.map((name) => CFB.find(container, `/${name}`)).find(Boolean);
  return Buffer.from(stream?.content ?? []);
}
