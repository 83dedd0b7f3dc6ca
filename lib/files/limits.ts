/**
 * How much input is taken. docs/inputs.md states each limit.
 * @module
 */

import { formatCount } from "../core/text.ts";

const MAX_FILES = 500_000;
const MAX_FOLDER_DEPTH = 100;
/** Archives in archives. Without a limit, a zip that holds itself would never end. */
export const MAX_ARCHIVE_DEPTH = 4;

export const MB = 1e6;
/** The parser needs 50 to 80 times as much memory. */
export const MAX_YAML_BYTES = 25 * MB;
export const MAX_PDF_BYTES = 2000 * MB;
export const MAX_PDF_MEMORY_BYTES = 500 * MB;
/** For the formats whose library takes a whole file, and needs many times its size. */
export const MAX_WHOLE_FILE_BYTES = 200 * MB;
/** A small workbook can repeat one long text in every cell. */
export const MAX_TEXT_BYTES = 1000 * MB;
export const MAX_PICTURE_PIXELS = 120e6;
export const MAX_HISTORY_BYTES = 50 * MB;
/** How long a conversion may go without reaching its next page, row or block. */
export const MAX_STALL_SECONDS = 120;

/** Real data seldom shrinks 50 times, and a decompression bomb shrinks 1,000 times. */
export function maxUnpackedBytes(packedBytes: number): number {
  return Math.min(Math.max(200 * packedBytes, 1000 * MB), 50_000 * MB);
}

/** Input past a limit. The message completes "Cannot read NAME: ". */
export class LimitError extends Error {
  override name = "LimitError";
}

/** No file is at fault, so it ends the run. */
export function isDiskFull(error: unknown): boolean {
  const { code, cause } = Object(error);
  return code === "ENOSPC" || code === "EDQUOT" || (cause !== undefined && isDiskFull(cause));
}

/** Whether an error lies in a file's contents, so that the rest may still be worth reading. */
export function isDamage(error: unknown): boolean {
  return !(error instanceof LimitError || isDiskFull(error));
}

export function diskFull(name: string, folder: string): Error {
  const why = `the disk that holds ${folder} is full; free some space or set TMPDIR`;
  return Object.assign(new Error(`Cannot read ${name}: ${why}`), { code: "ENOSPC" });
}

export function checkFileCount(count: number): void {
  if (count > MAX_FILES) {
    throw new LimitError(`it holds more than the limit of ${formatCount(MAX_FILES)} files`);
  }
}

export function checkFolderDepth(depth: number): void {
  if (depth > MAX_FOLDER_DEPTH) {
    throw new LimitError(`its folders nest deeper than the limit of ${MAX_FOLDER_DEPTH}`);
  }
}

/** `verb` says what the bytes count, as in "unpacks to". */
export function checkSize(verb: string, bytes: number, limit: number): void {
  if (bytes > limit) {
    throw new LimitError(`it ${verb} more than the limit of ${formatCount(limit / MB)} MB`);
  }
}

const [PACKED, WRITTEN, CLOSED] = [0, 1, 2];

/** The one limit on all that a run unpacks and converts. Its threads share it through `memory`. */
export class TempSpace {
  readonly #counts: BigInt64Array;

  constructor(readonly memory: SharedArrayBuffer = new SharedArrayBuffer(24)) {
    this.#counts = new BigInt64Array(memory);
  }

  /** Raises the limit for a file of the user's own. What comes out of an archive raises nothing. */
  allowFor(packedBytes: number): void {
    Atomics.add(this.#counts, PACKED, BigInt(packedBytes));
  }

  /** A worker runs on for a moment after it is told to end, and must then make no new file. */
  close(): void {
    Atomics.store(this.#counts, CLOSED, 1n);
  }

  checkOpen(): void {
    if (Atomics.load(this.#counts, CLOSED)) throw new LimitError("the run has ended");
  }

  take(bytes: number): void {
    this.checkOpen();
    const limit = maxUnpackedBytes(Number(Atomics.load(this.#counts, PACKED)));
    if (Number(Atomics.add(this.#counts, WRITTEN, BigInt(bytes))) + bytes <= limit) return;
    this.giveBack(bytes);
    throw new LimitError(
      `with it, this run unpacks more than its limit of ${formatCount(limit / MB)} MB`,
    );
  }

  giveBack(bytes: number): void {
    Atomics.sub(this.#counts, WRITTEN, BigInt(bytes));
  }
}
