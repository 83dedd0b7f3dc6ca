/**
 * What every job of the converter is given, and how it reads its file.
 * @module
 */

import { readFully } from "../../os/fingerprint.ts";
import { checkSize, MAX_WHOLE_FILE_BYTES, type TempSpace } from "../limits.ts";

/** A file that has grown since it was selected is read only up to `size`. */
export interface Source {
  path: string;
  size: number;
}

export interface Job extends Source {
  name: string;
}

export type Progress = (done: number, total: number) => void;

export interface Reading {
  /** Also shows that the job is alive. */
  progress: Progress;
  /** Records something that a reader of the file would see, but that is not in its text. */
  missing(what: string): void;
}

export interface JobContext extends Reading {
  /** The one folder that can be written to. */
  folder: string;
  space: TempSpace;
}

/** Gives a document's text in pieces. An error's message says why there is none. */
export type Reader = (source: Source, reading: Reading) => AsyncIterable<string> | Iterable<string>;

const BLOCK_BYTES = 2 ** 20;

export function* blocksOf(
  { path, size }: Source,
  progress?: Progress,
  blockBytes: number = BLOCK_BYTES,
): Generator<Uint8Array> {
  using file = Deno.openSync(path);
  for (let done = 0; done < size;) {
    const block = new Uint8Array(Math.min(blockBytes, size - done));
    if (readFully(file, block) < block.length) {
      throw new Error("it has become shorter since it was selected");
    }
    progress?.(done += block.length, size);
    yield block;
  }
}

/** The file's first bytes, or all of a shorter file. */
export function headOf(source: Source, length: number): Uint8Array {
  const [head = new Uint8Array()] = blocksOf(source, undefined, length);
  return head;
}

export function bytesOf(source: Source): Uint8Array {
  checkSize("is a file of", source.size, MAX_WHOLE_FILE_BYTES);
  return headOf(source, source.size);
}

/** What a file is packed in, whatever its name says. OLE holds Office's formats before 2007. */
export function containerOf(source: Source): "zip" | "ole" | null {
  const start = headOf(source, 4).toHex();
  return start === "504b0304" ? "zip" : start === "d0cf11e0" ? "ole" : null;
}

/** The encoding that a byte order mark names. */
export function markedEncoding(bytes: Uint8Array): string | undefined {
  const start = bytes.subarray(0, 3).toHex();
  return start === "efbbbf" ? "utf-8" : { fffe: "utf-16le", feff: "utf-16be" }[start.slice(0, 4)];
}
