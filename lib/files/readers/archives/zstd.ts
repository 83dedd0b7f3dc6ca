/**
 * Undoes zstd with the decoder in node:zlib, which checks checksums. It fails on a second frame and
 * takes a cut frame for a whole one, so the frames are found here, as RFC 8878 lays them out.
 * @module
 */

import { pipeline } from "node:stream/promises";
import { constants, createZstdDecompress } from "node:zlib";
import { blocksOf, readAt, type Span } from "../../spans.ts";
import type { FileBytes, ReportProgress } from "../job.ts";
import type { Write } from "../output.ts";

const FRAME = 0xfd2fb528;
const [SKIPPABLE, SKIPPABLE_MASK] = [0x184d2a50, 0xfffffff0];
const REPEATED_BYTE = 1;
/** What `zstd --long` writes. */
const MAX_WINDOW_LOG = 30;

export async function unzstd(
  { path, size }: FileBytes,
  progress: ReportProgress,
  write: Write,
): Promise<void> {
  using file = Deno.openSync(path);
  const numberAt = (at: number, length: number): number =>
    at + length <= size ? readAt(file, at, length).readUIntLE(0, length) : NaN;
  for (let start = 0, end; start < size; start = end) {
    const mark = numberAt(start, 4);
    if ((mark & SKIPPABLE_MASK) === SKIPPABLE) end = start + 8 + numberAt(start + 4, 4);
    else if (mark !== FRAME) throw new Error("it holds something other than a frame");
    else {
      end = endOfFrame(start, numberAt);
      await decode({ path, start, end: Math.min(end || size, size) }, (block) => {
        write(block);
        progress(start, size);
      });
    }
    if (!(end <= size)) throw new Error("it is cut short");
  }
}

/** NaN if the file ends first. */
function endOfFrame(start: number, numberAt: (at: number, length: number) => number): number {
  const flags = numberAt(start + 4, 1);
  const isSingleSegment = flags >> 5 & 1;
  const dictionaryBytes = [0, 1, 2, 4][flags & 3]!;
  const sizeBytes = [isSingleSegment, 2, 4, 8][flags >> 6]!;
  for (let at = start + 6 - isSingleSegment + dictionaryBytes + sizeBytes;;) {
    const header = numberAt(at, 3);
    if (Number.isNaN(header)) return NaN;
    at += 3 + ((header >> 1 & 3) === REPEATED_BYTE ? 1 : header >> 3);
    const [isLast, checksumBytes] = [header & 1, flags & 4];
    if (isLast) return at + checksumBytes;
  }
}

async function decode(frame: Span, write: Write): Promise<void> {
  const params = { [constants.ZSTD_d_windowLogMax]: MAX_WINDOW_LOG };
  const decoder = createZstdDecompress({ chunkSize: 2 ** 18, params });
  // Deno throws the decoder's errors outside the stream.
  const fail = (event: ErrorEvent): void => {
    event.preventDefault();
    decoder.destroy(event.error);
  };
  addEventListener("error", fail);
  try {
    pipeline(blocksOf(frame), decoder).catch(() => {});
    for await (const block of decoder) write(block);
  } finally {
    removeEventListener("error", fail);
  }
}
