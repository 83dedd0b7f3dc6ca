/**
 * The members of a tar file, in its own order.
 * @module
 */

import type { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { extract } from "tar-stream";
import { blocksOf, type FileBytes, type ReportProgress } from "../job.ts";
import type { Member } from "./member.ts";

export async function* tarMembers(
  source: FileBytes,
  progress: ReportProgress,
): AsyncGenerator<Member> {
  const entries = extract();
  const blocks = Readable.from(blocksOf(source, progress));
  blocks.on("error", (error) => entries.destroy(error));
  blocks.pipe(entries as unknown as NodeJS.WritableStream);
  try {
    for await (const entry of entries) {
      const { name, type } = entry.header;
      const isFile = type === "file" || type === "contiguous-file";
      if (type !== "directory") yield { name, isFile, read: () => entry as AsyncIterable<Buffer> };
      entry.resume();
    }
  } finally {
    blocks.destroy();
  }
}
