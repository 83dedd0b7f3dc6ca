/**
 * Writes the file that is read instead of the original: a document's text, text as UTF-8, or
 * whatever a compressed
 * file holds. An error's message says why the file gives no text.
 * @module
 */

import { Buffer } from "node:buffer";
import { messageOf } from "../../core/errors.ts";
import { countOf } from "../../core/text.ts";
import type { OpenFile } from "../file.ts";
import { compressionOf, typeOf } from "../formats.ts";
import { checkSize, isDamage, MAX_TEXT_BYTES } from "../limits.ts";
import type { Page, SheetFacts } from "../places.ts";
import { hasBareReturns, isBinary, leadingHoleOf } from "../plain_text.ts";
import { HEAD_BYTES } from "../spans.ts";
import { decompress } from "./archives/decompress.ts";
import {
  blocksOf,
  type ConverterJob,
  type DocumentPiece,
  type FileBytes,
  headOf,
  type JobContext,
  markedEncoding,
} from "./job.ts";
import { searchable } from "./notation.ts";
import { Output, type Write } from "./output.ts";
import { readerOf } from "./readers.ts";

export interface FileJob extends ConverterJob {
  /** Where the text goes. The cells of sheet n go to `TARGET.n`. */
  target: string;
  encoding: string;
}

/**
 * The result of a conversion. It names no path, so that it can be cached, and so that a worker
 * cannot lead us to another file.
 */
export interface Converted extends Pick<OpenFile, "isConverted" | "lacks" | "warning"> {
  /** Only if a reader made the text, and not merely a decoder. */
  pages?: (Omit<Page, "path" | "cells"> & { cells?: SheetFacts })[];
}

/** A line of a document's own text that could pass for the mark of a page. */
const LIKE_A_MARK = /^(?=--- (?:(?:Page|Slide|Message) \d|Sheet ))/gm;

/** Each step reads what the one before it wrote. */
export async function convertFile(job: FileJob, context: JobContext): Promise<Converted> {
  const { extension, format, compression = compressionOf(headOf(job, HEAD_BYTES)) } = typeOf(
    job.name,
  );
  using output = new Output(job, context);
  let source: FileBytes = job;
  let warning: string | undefined;
  let pages: Converted["pages"];

  if (compression) source = await decompress(source, compression, { output, reading: context });
  const read = await readerOf(source, format);
  if (read) {
    const fill = async (write: Write): Promise<unknown> =>
      pages = await writeDocument(read(source, context, extension), write, async (number, csv) => {
        const cells = await output.newFile((write) => csv.forEach(write));
        output.keep(cells.path, `${job.target}.${number}`);
      });
    source = await output.newFile(fill).catch((cause) => {
      if (!isDamage(cause)) throw cause;
      const format = extension.toUpperCase();
      throw new Error(`it cannot be read as ${format} (${messageOf(cause)})`, { cause });
    });
  } else if (format.table !== "parquet") {
    const encoding = encodingOf(source, job.encoding);
    if (encoding) {
      const blocks = blocksOf(source, context.progress);
      source = await output.newFile((write) => warning = recode(blocks, encoding, write));
    }
    source = await tidied(source, output, context);
  }
  if (source !== job) output.keep(source.path, job.target);
  return { isConverted: source !== job, lacks: [...context.lacks], pages, warning };
}

/** Writes the mark of each page itself, and so knows where each lies. */
async function writeDocument(
  pieces: AsyncIterable<DocumentPiece> | Iterable<DocumentPiece>,
  write: Write,
  writeCells: (page: number, csv: IteratorObject<string>) => Promise<void>,
): Promise<Converted["pages"]> {
  const pages: NonNullable<Converted["pages"]> = [];
  let size = 0;
  function add(text: string): void {
    checkSize("holds text of", size += Buffer.byteLength(text), MAX_TEXT_BYTES);
    write(text);
  }
  for await (const piece of pieces) {
    if (typeof piece === "string") {
      add(searchable(piece).replace(LIKE_A_MARK, " "));
      if (pages.length > 0) pages.at(-1)!.end = size;
      continue;
    }
    const { sheet, ...page } = piece;
    const number = pages.length + 1;
    add(`--- ${page.kind} ${page.name ?? number}${page.note ? ` (${page.note})` : ""} ---\n`);
    pages.push({ ...page, number, start: size, end: size, cells: sheet?.facts });
    if (sheet) await writeCells(number, Iterator.from(sheet.csv).map(searchable));
  }
  return pages;
}

/** Drops leading NULs, and turns CR line ends into LF, which ripgrep and DuckDB need. */
async function tidied(
  source: FileBytes,
  output: Output,
  { progress }: JobContext,
): Promise<FileBytes> {
  const head = headOf(source, HEAD_BYTES);
  let hole = head[0] === 0 ? leadingHoleOf(source) : 0;
  if (hole === 0 && (isBinary(head) || !hasBareReturns(head))) return source;
  return await output.newFile((write) => {
    let followsReturn = false;
    for (const block of blocksOf(source, progress)) {
      const skipped = Math.max(hole, Number(followsReturn && block[0] === 10));
      write(Buffer.from(block.toString("latin1", skipped).replace(/\r\n?/g, "\n"), "latin1"));
      [hole, followsReturn] = [Math.max(0, hole - block.length), block.at(-1) === 13];
    }
  });
}

/** Null for a file that Python takes as it is: UTF-8, or binary. A byte order mark wins. */
function encodingOf(source: FileBytes, asked: string): string | null {
  const head = headOf(source, HEAD_BYTES);
  const encoding = markedEncoding(head) ?? asked;
  return encoding === "utf-8" || (isBinary(head) && !encoding.startsWith("utf-16"))
    ? null
    : encoding;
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
