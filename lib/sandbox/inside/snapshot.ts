/**
 * The cached memory image of a prepared interpreter, which restores in a tenth of a boot. The file
 * is a checksum, the length of an index, the index, and then the used blocks of the heap.
 * @module
 */

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { version } from "pyodide";
import { writeAtomically } from "../../os/files.ts";
import { readFully } from "../../os/fingerprint.ts";
import { cacheFolder } from "../../os/folders.ts";
import { EMBEDDED_CACHE } from "../../os/self.ts";
import { type ByteRange, usedRanges } from "./heap.ts";
import { PYTHON_MODULES } from "./sources.ts";

/** Raise it when the layout changes, or the settings that Python starts with. */
const FORMAT = 2;
/** Not zero, or an empty file would pass for a sound one. */
const CHECKSUM_SEED = 1;
/** More than one, since several versions of the program may be in use. */
const SNAPSHOTS_KEPT = 3;

interface Index {
  /** What Pyodide puts before the heap, in base64. */
  header: string;
  heapBytes: number;
  ranges: ByteRange[];
}

export interface Snapshot {
  header: Uint8Array;
  heapBytes: number;
  /** Reads straight into the heap, since a copy on the way would set the process's peak memory. */
  fill(heap: Uint8Array): void;
}

export function snapshotPath(): string {
  const hash = crc32(JSON.stringify(PYTHON_MODULES)).toString(16);
  const folder = Deno.build.standalone ? EMBEDDED_CACHE : cacheFolder();
  return join(folder, `python-${version}-${FORMAT}-${hash}.snapshot`);
}

/** Undefined if there is none, or it is damaged. */
export function openSnapshot(): Snapshot | undefined {
  let file: Deno.FsFile;
  try {
    file = Deno.openSync(snapshotPath());
  } catch {
    return undefined;
  }
  const read = (length: number): Buffer => {
    const bytes = Buffer.alloc(length);
    readFully(file, bytes);
    return bytes;
  };
  if (read(4).readUInt32LE() !== checksumOfRest(file)) return void file.close();
  file.seekSync(4, Deno.SeekMode.Start);
  const { header, heapBytes, ranges }: Index = JSON.parse(read(read(4).readUInt32LE()).toString());
  return {
    header: new Uint8Array(Buffer.from(header, "base64")),
    heapBytes,
    fill(heap) {
      for (const range of ranges) readFully(file, heap.subarray(...range));
      file.close();
    },
  };
}

/** `image` is Pyodide's: its header, then a heap of `heapBytes`. */
export async function saveSnapshot(image: Uint8Array, heapBytes: number): Promise<void> {
  const heap = image.subarray(-heapBytes);
  const header = Buffer.from(image.subarray(0, -heapBytes)).toString("base64");
  const ranges = usedRanges(heap);
  const index = Buffer.from(JSON.stringify({ header, heapBytes, ranges } satisfies Index));
  const file = Buffer.concat([
    Buffer.alloc(8),
    index,
    ...ranges.map((range) => heap.subarray(...range)),
  ]);
  file.writeUInt32LE(index.length, 4);
  file.writeUInt32LE(crc32(file.subarray(4), CHECKSUM_SEED));
  try {
    await writeAtomically(snapshotPath(), file);
    removeOldSnapshots();
  } catch {
    // Without a cache folder every start is a cold one, and nothing else changes.
  }
}

/** Also removes the half-written files of killed processes. */
function removeOldSnapshots(): void {
  const newestFirst = [...Deno.readDirSync(cacheFolder())]
    .filter(({ name }) => /^python-.*\.snapshot/.test(name))
    .map(({ name }) => join(cacheFolder(), name))
    .map((path) => ({ path, time: Number(Deno.statSync(path).mtime) }))
    .sort((a, b) => b.time - a.time);
  for (const { path } of newestFirst.slice(SNAPSHOTS_KEPT)) Deno.removeSync(path);
}

function checksumOfRest(file: Deno.FsFile): number {
  const block = new Uint8Array(2 ** 18);
  let checksum = CHECKSUM_SEED;
  for (let size; (size = file.readSync(block));) {
    checksum = crc32(block.subarray(0, size), checksum);
  }
  return checksum;
}
