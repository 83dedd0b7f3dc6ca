/**
 * Writes what Python reads in a file's place: UTF-8 text, JSON, or whatever a gzip holds. An error's
 * message completes "NAME is given to the model as a path: ".
 * @module
 */

import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { messageOf } from "../../core/errors.ts";
import type { InputFile } from "../../core/input.ts";
import { typeOf } from "../formats.ts";
import { checkSize, LimitError, MAX_YAML_BYTES, maxUnpackedBytes } from "../limits.ts";
import type { Bench, Progress } from "./worker.ts";

export interface FileJob extends InputFile {
  target: string;
  encoding: string;
}

export interface Converted {
  changed: boolean;
  caveat?: string;
}

/** Yields a document's text, and may return something that the user should know. */
export type DocumentText = AsyncGenerator<string, string | void>;

const DOCUMENTS: Record<string, () => Promise<(path: string, progress: Progress) => DocumentText>> =
  {
    ".pdf": async () => (await import("./pdf.ts")).readPdf,
    ".docx": async () => (await import("./docx.ts")).readDocx,
    ".xlsx": async () => (await import("./xlsx.ts")).readXlsx,
    ".xlsm": async () => (await import("./xlsx.ts")).readXlsx,
  };

const BLOCK_BYTES = 2 ** 20;
/** How much of a file's start decides that it is binary. */
const HEAD_BYTES = 8192;

/** Each step replaces `target`, and the next one reads it from there. */
export async function convertFile(job: FileJob, { progress }: Bench): Promise<Converted> {
  const { extension, gzipped } = typeOf(job.name);
  let { path } = job;
  async function rewrite(content: AsyncIterable<Uint8Array | string> | string[]): Promise<void> {
    const draft = `${job.target}.draft`;
    try {
      await pipeline(content, createWriteStream(draft));
    } catch (error) {
      await Deno.remove(draft).catch(() => {});
      throw error;
    }
    await Deno.rename(draft, path = job.target);
  }

  if (gzipped) await rewrite(gunzip(path, progress));
  const read = await DOCUMENTS[extension]?.();
  if (read) {
    let caveat: string | undefined;
    await rewrite(async function* () {
      caveat = (yield* explained(
        `it cannot be read as ${extension.slice(1).toUpperCase()}`,
        read(path, progress),
      )) || undefined;
    }());
    return { changed: true, caveat };
  }
  const encoding = encodingOf(path, job.encoding);
  if (encoding) await rewrite(decode(path, encoding, progress));
  if (job.format === "yaml") {
    checkSize("is YAML of", Deno.statSync(path).size, MAX_YAML_BYTES);
    const { yamlToJson } = await import("./yaml.ts");
    await rewrite([yamlToJson((await Array.fromAsync(decode(path, "utf-8", progress))).join(""))]);
  }
  return { changed: path === job.target };
}

async function* explained<T, R>(what: string, steps: AsyncGenerator<T, R>): AsyncGenerator<T, R> {
  try {
    return yield* steps;
  } catch (cause) {
    throw cause instanceof LimitError
      ? cause
      : new Error(`${what} (${messageOf(cause)})`, { cause });
  }
}

async function* blocksOf(path: string, progress: Progress): AsyncGenerator<Uint8Array> {
  const { size } = Deno.statSync(path);
  const stream = createReadStream(path, { highWaterMark: BLOCK_BYTES });
  for await (const block of stream) {
    progress(stream.bytesRead, size);
    yield block;
  }
}

async function* gunzip(path: string, progress: Progress): AsyncGenerator<Uint8Array> {
  const limit = maxUnpackedBytes(Deno.statSync(path).size);
  let size = 0;
  const inflater = createGunzip({ chunkSize: BLOCK_BYTES });
  // A failure on either side also ends the loop below.
  pipeline(blocksOf(path, progress), inflater).catch(() => {});
  for await (
    const block of explained(
      "it is not valid gzip",
      inflater.iterator() as AsyncGenerator<Uint8Array>,
    )
  ) {
    checkSize("unpacks to", size += block.length, limit);
    yield block;
  }
}

/** Null for a file that Python takes as it is: UTF-8, or binary. A byte order mark wins. */
function encodingOf(path: string, asked: string): string | null {
  using file = Deno.openSync(path);
  const buffer = new Uint8Array(HEAD_BYTES);
  const head = buffer.subarray(0, file.readSync(buffer) ?? 0);
  const start = head.subarray(0, 3).toHex();
  if (start.startsWith("fffe")) return "utf-16le";
  if (start.startsWith("feff")) return "utf-16be";
  const isBinary = head.includes(0) && !asked.startsWith("utf-16");
  return start === "efbbbf" || asked === "utf-8" || isBinary ? null : asked;
}

async function* decode(path: string, encoding: string, progress: Progress): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const block of blocksOf(path, progress)) {
      yield decoder.decode(block, { stream: true });
    }
    yield decoder.decode();
  } catch (cause) {
    if (!(cause instanceof TypeError)) throw cause;
    const message = `it is not valid ${encoding.toUpperCase()} (--encoding names another encoding)`;
    throw new Error(message, { cause });
  }
}
