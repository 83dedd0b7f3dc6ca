/**
 * Reads a zip within the limits, without holding it in memory.
 * @module
 */

import { isUtf8 } from "node:buffer";
import { closeSync, createReadStream, openSync, readSync } from "node:fs";
import type { Readable } from "node:stream";
import { crc32, inflateRawSync } from "node:zlib";
// @ts-types="@types/yauzl"
import yauzl, { type Entry } from "yauzl";
import { checkFileCount, checkSize, maxUnpackedBytes } from "../../limits.ts";
import type { FileBytes } from "../job.ts";
import type { Member } from "./member.ts";

export interface ZipMember extends Member {
  size: number;
}

/** For a member this small, setting up streams takes far longer than reading it. */
const SMALL_BYTES = 2 ** 16;
const DEFLATED = 8;
const UTF8_FLAG = 0x800;
const [TYPE_MASK, LINK_TYPE] = [0o170000, 0o120000];

/** Does the many small reads synchronously, which is several times faster than yauzl's own way. */
class Reader extends yauzl.RandomAccessReader {
  readonly #path: string;
  readonly #descriptor: number;

  constructor(path: string) {
    super();
    this.#path = path;
    this.#descriptor = openSync(path, "r");
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return createReadStream(this.#path, { start, end: end - 1 });
  }

  override read(
    ...[target, offset, length, position, done]: Parameters<yauzl.RandomAccessReader["read"]>
  ): void {
    Promise.try(() => this.fill(target.subarray(offset, offset + length), position))
      .then(() => done(null), done);
  }

  fill(target: Uint8Array, position: number): Uint8Array {
    const count = readSync(this.#descriptor, target, 0, target.length, position);
    if (count < target.length) throw new Error("it is cut short");
    return target;
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor);
  }
}

export async function openZip(
  { path, size: zipSize }: FileBytes,
): Promise<{ members: ZipMember[] } & Disposable> {
  using resources = new DisposableStack();
  const reader = resources.use(new Reader(path));
  const options = { autoClose: false, decodeStrings: false };
  const zip = await yauzl.fromRandomAccessReaderPromise(reader, zipSize, options);

  async function blocksOf(entry: Entry): Promise<AsyncIterable<Uint8Array> | Uint8Array[]> {
    const { compressedSize, uncompressedSize, compressionMethod } = entry;
    if (
      compressionMethod !== DEFLATED || Math.max(compressedSize, uncompressedSize) > SMALL_BYTES
    ) {
      return await zip.openReadStreamPromise(entry);
    }
    const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
    const packed = reader.fill(new Uint8Array(compressedSize), fileDataStart);
    try {
      return [inflateRawSync(packed, { maxOutputLength: uncompressedSize || 1 })];
    } catch (cause) {
      throw new Error("it is damaged", { cause });
    }
  }

  async function* read(entry: Entry): AsyncGenerator<Uint8Array> {
    if (entry.isEncrypted()) throw new Error("it is encrypted");
    let checksum = 0;
    for await (const block of await blocksOf(entry)) {
      checksum = crc32(block, checksum);
      yield block;
    }
    if (checksum !== entry.crc32) throw new Error("it is damaged");
  }

  checkFileCount(zip.entryCount);
  const members: ZipMember[] = [];
  let size = 0;
  for await (const entry of zip.eachEntry()) {
    checkSize("unpacks to", size += entry.uncompressedSize, maxUnpackedBytes(zip.fileSize));
    members.push({
      name: nameOf(entry),
      size: entry.uncompressedSize,
      isFile: (entry.externalFileAttributes >>> 16 & TYPE_MASK) !== LINK_TYPE,
      read: () => read(entry),
    });
  }
  return Object.assign(resources.move(), { members });
}

/** macOS and Info-ZIP write UTF-8 names without saying so. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}
