/**
 * Undoes gzip, zstd, xz and bzip2. Each takes files that were joined with `cat`, as rotated logs
 * often are.
 * @module
 */

import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { messageOf } from "../../../core/errors.ts";
import { formatCount } from "../../../core/text.ts";
import type { Compression } from "../../formats.ts";
import { isDamage } from "../../limits.ts";
import { blocksOf, type FileBytes, type Reading, type ReportProgress } from "../job.ts";
import type { Output, Write } from "../output.ts";
import { unzstd } from "./zstd.ts";

type Decoder = (source: FileBytes, progress: ReportProgress, write: Write) => Promise<void>;

const DECODERS: Record<Compression, Decoder> = {
  async gzip(source, progress, write) {
    const inflater = createGunzip({ chunkSize: 2 ** 18 });
    // A failure on either side also ends the loop below.
    pipeline(blocksOf(source, progress), inflater).catch(() => {});
    for await (const block of inflater) write(block);
  },
  zstd: unzstd,
  async xz(source, progress, write) {
    const { XzReadableStream } = (await import("xz-decompress")).default;
    for await (
      const block of new XzReadableStream(ReadableStream.from(blocksOf(source, progress)))
    ) write(block);
  },
  async bzip2(source, progress, write) {
    const decoder = (await import("unbzip2-stream")).default();
    // It decodes inside `write` and `end`, so these listeners run, and throw, in those calls.
    decoder.on("data", write).on("error", (error: Error) => {
      throw error;
    });
    for (const block of blocksOf(source, progress)) decoder.write(block);
    decoder.end();
  },
};

/** A file that is cut short, such as a log that is still being packed, gives what it has. */
export function decompress(
  source: FileBytes,
  compression: Compression,
  { output, reading }: { output: Output; reading: Reading },
): Promise<FileBytes> {
  return output.newFile(async (write) => {
    let size = 0;
    try {
      await DECODERS[compression](source, reading.progress, (block) => {
        write(block);
        size += block.length;
      });
    } catch (cause) {
      if (!isDamage(cause)) throw cause;
      const problem = `it is not valid ${compression} (${messageOf(cause)})`;
      if (size === 0) throw new Error(problem, { cause });
      const unpacked = `only its first ${formatCount(size)} bytes were unpacked`;
      reading.missing(
        `${problem}, and ${/check/.test(problem) ? "any of its text may be wrong" : unpacked}`,
      );
    }
  });
}
