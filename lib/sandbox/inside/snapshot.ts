/**
 * The cached memory image of a prepared interpreter, which restores in a tenth of a boot.
 * @module
 */

import { join } from "node:path";
import { crc32 } from "node:zlib";
import { version } from "pyodide";
import { writeAtomically } from "../../os/files.ts";
import { cacheFolder } from "../../os/folders.ts";
import { PYTHON_MODULES } from "./sources.ts";

const FORMAT = 1;
const CHECKSUM_BYTES = 4;

function snapshotPath(): string {
  const hash = crc32(JSON.stringify(PYTHON_MODULES)).toString(16);
  return join(cacheFolder(), `python-${version}-${FORMAT}-${hash}.snapshot`);
}

/** Undefined if there is none, or it is damaged. */
export function readSnapshot(): Uint8Array<ArrayBuffer> | undefined {
  try {
    const file = Deno.readFileSync(snapshotPath());
    const image = file.subarray(0, -CHECKSUM_BYTES);
    const intact = new DataView(file.buffer).getUint32(image.length) === crc32(image);
    return intact ? image : undefined;
  } catch {
    return undefined;
  }
}

export async function saveSnapshot(image: Uint8Array): Promise<void> {
  const file = new Uint8Array(image.length + CHECKSUM_BYTES);
  file.set(image);
  new DataView(file.buffer).setUint32(image.length, crc32(image));
  try {
    await writeAtomically(snapshotPath(), file);
  } catch {
    // Without a cache folder every start is a cold one, and nothing else changes.
  }
}
