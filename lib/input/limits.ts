/**
 * How much input is taken. docs/inputs.md states each limit.
 * @module
 */

import { formatCount } from "../core/text.ts";

const MAX_FILES = 500_000;
const MAX_FOLDER_DEPTH = 100;

const MB = 1e6;
/** The parser needs 50 to 80 times as much memory. */
export const MAX_YAML_BYTES = 25 * MB;
export const MAX_PDF_BYTES = 1000 * MB;

/** Real data seldom shrinks 50 times, and a decompression bomb shrinks 1,000 times. */
export function maxUnpackedBytes(packedBytes: number): number {
  return Math.min(Math.max(200 * packedBytes, 1000 * MB), 50_000 * MB);
}

/** Input past a limit. The message completes "Cannot read NAME: ". */
export class LimitError extends Error {
  override name = "LimitError";
}

/** The temp disk is full. No file is at fault, so it ends the run. */
export class DiskFullError extends Error {
  override name = "DiskFullError";
}

export function isDiskFull(error: unknown): boolean {
  const { code, cause } = Object(error);
  return code === "ENOSPC" || code === "EDQUOT" || (cause !== undefined && isDiskFull(cause));
}

export function diskFull(name: string, folder: string): DiskFullError {
  return new DiskFullError(
    `Cannot read ${name}: the disk that holds ${folder} is full; free some space or set TMPDIR`,
  );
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
