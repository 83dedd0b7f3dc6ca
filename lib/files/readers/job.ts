/**
 * What every job of the converter is given, and how it reads its file.
 * @module
 */

import type { Buffer } from "node:buffer";
import { checkSize, MAX_WHOLE_FILE_BYTES, type TempSpace } from "../limits.ts";
import type { Page, SheetFacts } from "../places.ts";
import { isZip } from "../plain_text.ts";
import { blocksOf as blocksOfSpan, type FileBytes, headOf, markedEncoding } from "../spans.ts";

export { type FileBytes, headOf, markedEncoding };

export interface ConverterJob extends FileBytes {
  name: string;
}

export type ReportProgress = (done: number, total: number) => void;

export interface Reading {
  /** Reports progress, which also shows that the job has not stalled. */
  progress: ReportProgress;
  /** Records something that a reader of the file would see, but that is not in its text. */
  missing(what: string): void;
}

export interface JobContext extends Reading {
  /** Everything that has been passed to `missing`. */
  lacks: Set<string>;
  /** The one folder that can be written to. */
  folder: string;
  space: TempSpace;
}

/** The text that follows belongs to a new page. A sheet also gives its cells, as lines of CSV. */
export interface PageStart extends Pick<Page, "kind" | "name" | "note" | "flaw"> {
  sheet?: { facts: SheetFacts; csv: Iterable<string> };
}

export type DocumentPiece = string | PageStart;

/** Gives a document's text in pieces. An error's message says why there is none. */
export type Reader = (
  source: FileBytes,
  reading: Reading,
  extension: string,
) => AsyncIterable<DocumentPiece> | Iterable<DocumentPiece>;

export function* blocksOf(
  { path, size }: FileBytes,
  progress?: ReportProgress,
  blockBytes?: number,
): Generator<Buffer> {
  let done = 0;
  for (const block of blocksOfSpan({ path, start: 0, end: size }, blockBytes)) {
    progress?.(done += block.length, size);
    yield block;
  }
  if (done < size) throw new Error("it has become shorter since it was selected");
}

export function bytesOf(source: FileBytes): Buffer {
  checkSize("is a file of", source.size, MAX_WHOLE_FILE_BYTES);
  return headOf(source, source.size);
}

/** What a file is packed in, whatever its name says. OLE holds Office's formats before 2007. */
export function containerOf(source: FileBytes): "zip" | "ole" | null {
  const head = headOf(source, 4);
  return isZip(head) ? "zip" : head.toHex() === "d0cf11e0" ? "ole" : null;
}
