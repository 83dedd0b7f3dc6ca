/**
 * Writes what Python reads in a file's place: UTF-8 text, JSON, or whatever a compressed file
 * holds. An error's message says why the file gives no text.
 * @module
 */

import { HEAD_BYTES } from "../binary.ts";
import { messageOf } from "../../core/errors.ts";
import type { InputFile } from "../../core/input.ts";
import { countOf } from "../../core/text.ts";
import { typeOf } from "../formats.ts";
import { checkSize, isDamage, MAX_TEXT_BYTES, MAX_YAML_BYTES } from "../limits.ts";
import { decompress } from "./archives/decompress.ts";
import { blocksOf, bytesOf, headOf, type JobContext, markedEncoding, type Source } from "./job.ts";
import { searchable } from "./notation.ts";
import { Output, type Write } from "./output.ts";
import { readerOf } from "./readers.ts";

export interface FileJob extends InputFile {
  target: string;
  encoding: string;
}

export interface Converted {
  changed: boolean;
  /** A reader made the text, and not merely a decoder. */
  isDocument?: boolean;
  warning?: string;
}

/** Each step reads what the one before it wrote. */
export async function convertFile(job: FileJob, context: JobContext): Promise<Converted> {
  const type = typeOf(job.name);
  using output = new Output(job, context);
  let source: Source = job;
  let warning: string | undefined;

  if (type.compression) {
    source = await decompress(source, type.compression, { output, reading: context });
  }
  const read = type.document && await readerOf(source, type);
  // Python decodes UTF-8 itself, but never sees the bytes of YAML.
  const fallback = job.format === "yaml" ? "utf-8" : null;
  const encoding = read ? null : encodingOf(source, job.encoding) ?? fallback;
  if (job.format === "yaml") checkSize("is YAML of", source.size, MAX_YAML_BYTES);
  if (read) {
    source = await output.newFile((write) => writeText(read(source, context), write)).catch(
      (cause) => {
        if (!isDamage(cause)) throw cause;
        const format = type.extension.slice(1).toUpperCase();
        throw new Error(`it cannot be read as ${format} (${messageOf(cause)})`, { cause });
      },
    );
  } else if (encoding) {
    const blocks = blocksOf(source, context.progress);
    source = await output.newFile((write) => warning = recode(blocks, encoding, write));
  }
  if (job.format === "yaml") {
    const json = (await import("./yaml.ts")).yamlToJson(bytesOf(source));
    source = await output.newFile((write) => write(json));
  }

  if (source === job) return { changed: false };
  context.space.checkOpen();
  Deno.renameSync(source.path, job.target);
  output.keep(source.path);
  return { changed: true, isDocument: Boolean(read), warning };
}

/** Gathers small pieces, since a write for each paragraph would be slow. */
async function writeText(
  pieces: AsyncIterable<string> | Iterable<string>,
  write: Write,
): Promise<void> {
  let [pending, size] = ["", 0];
  for await (const piece of pieces) {
    checkSize("holds text of", size += piece.length, MAX_TEXT_BYTES);
    pending += searchable(piece);
    if (pending.length < 2 ** 16) continue;
    write(pending);
    pending = "";
  }
  write(pending);
}

/** Null for a file that Python takes as it is: UTF-8, or binary. A byte order mark wins. */
function encodingOf(source: Source, asked: string): string | null {
  const head = headOf(source, HEAD_BYTES);
  const encoding = markedEncoding(head) ?? asked;
  const isBinary = head.includes(0) && !encoding.startsWith("utf-16");
  return encoding === "utf-8" || isBinary ? null : encoding;
}

/** Gives a warning if any bytes did not decode. */
function recode(blocks: Iterable<Uint8Array>, encoding: string, write: Write): string | undefined {
  const decoder = new TextDecoder(encoding);
  let replaced = 0;
  function writeCounting(text: string): void {
    replaced += text.match(/\ufffd/g)?.length ?? 0;
    write(text);
  }
  for (const block of blocks) writeCounting(decoder.decode(block, { stream: true }));
  writeCounting(decoder.decode());
  if (replaced === 0) return;
  const places = countOf(replaced, "place");
  return `it is not valid ${encoding.toUpperCase()} in ${places}, shown as \ufffd`;
}
