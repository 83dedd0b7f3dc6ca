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
import { blocksOf, type Reading, type Source } from "../job.ts";
import type { Output, Write } from "../output.ts";

const DECODERS: Record<Compression, (blocks: Iterable<Uint8Array>, write: Write) => Promise<void>> =
  {
    async gzip(blocks, write) {
      const inflater = createGunzip({ chunkSize: 2 ** 18 });
      // A failure on either side also ends the loop below.
      pipeline(blocks, inflater).catch(() => {});
      for await (const block of inflater) write(block);
    },
    // The decoder in node:zlib fails on a second frame, and takes a cut file for a whole one.
    async zstd(blocks, write) {
      const decoder = new (await import("fzstd")).Decompress(write);
      for (const block of blocks) decoder.push(block);
      decoder.push(new Uint8Array(), true);
    },
    async xz(blocks, write) {
      const { XzReadableStream } = (await import("xz-decompress")).default;
      for await (const block of new XzReadableStream(ReadableStream.from(blocks))) write(block);
    },
    async bzip2(blocks, write) {
      const decoder = (await import("unbzip2-stream")).default();
      // It decodes inside `write` and `end`, so these listeners run, and throw, in those calls.
      decoder.on("data", write).on("error", (error: Error) => {
        throw error;
      });
      for (const block of blocks) decoder.write(block);
      decoder.end();
    },
  };

/** A file that is cut short, such as a log that is still being packed, gives what it has. */
export function decompress(
  source: Source,
  compression: Compression,
  { output, reading }: { output: Output; reading: Reading },
): Promise<Source> {
  return output.newFile(async (write) => {
    let size = 0;
    try {
      await DECODERS[compression](blocksOf(source, reading.progress), (block) => {
        write(block);
        size += block.length;
      });
    } catch (cause) {
      if (!isDamage(cause)) throw cause;
      const problem = `it is not valid ${compression} (${messageOf(cause)})`;
      if (size === 0) throw new Error(problem, { cause });
      reading.missing(`${problem}, and only its first ${formatCount(size)} bytes were unpacked`);
    }
  });
}
