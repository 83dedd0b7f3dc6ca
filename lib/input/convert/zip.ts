/**
 * Reads a zip within the limits, without holding it in memory.
 * @module
 */

import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
// @ts-types="@types/yauzl"
import yauzl, { type Entry } from "yauzl";
import { checkFileCount, checkSize, maxUnpackedBytes } from "../limits.ts";

export interface Member {
  /** As the archive gives it: it may point anywhere. */
  name: string;
  size: number;
  isLink: boolean;
  /** Throws if the bytes differ from what the archive declares. */
  read(): AsyncGenerator<Uint8Array>;
}

const UTF8_FLAG = 0x800;
const [TYPE_MASK, LINK_TYPE] = [0o170000, 0o120000];

export async function openZip(path: string): Promise<{ members: Member[] } & Disposable> {
  const zip = await yauzl.openPromise(path, { autoClose: false, decodeStrings: false });

  async function* read(entry: Entry): AsyncGenerator<Uint8Array> {
    if (entry.isEncrypted()) throw new Error("it is encrypted");
    let checksum = 0;
    for await (const block of await zip.openReadStreamPromise(entry)) {
      checksum = crc32(block, checksum);
      yield block;
    }
    if (checksum !== entry.crc32) throw new Error("it is damaged");
  }

  try {
    checkFileCount(zip.entryCount);
    const members: Member[] = [];
    let size = 0;
    for await (const entry of zip.eachEntry()) {
      checkSize("unpacks to", size += entry.uncompressedSize, maxUnpackedBytes(zip.fileSize));
      members.push({
        name: nameOf(entry),
        size: entry.uncompressedSize,
        isLink: (entry.externalFileAttributes >>> 16 & TYPE_MASK) === LINK_TYPE,
        read: () => read(entry),
      });
    }
    return { members, [Symbol.dispose]: () => zip.close() };
  } catch (error) {
    zip.close();
    throw error;
  }
}

/** macOS and Info-ZIP write UTF-8 names without saying so. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}
