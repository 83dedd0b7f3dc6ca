/**
 * How much of its input an answer rests on.
 * @module
 */

import { countOf, formatCount, listOf } from "./text.ts";

export interface Coverage {
  files: number;
  /** The first of the files that no code read, searched or queried. */
  untouched: string[];
  /** How many untouched files there are in all. */
  untouched_count: number;
  /** A file that was converted counts with the size of its text. */
  input_bytes: number;
  /**
   * The part of `input_bytes` that is all there to be read. Of a database, JSON or a document that
   * was not opened, far less may be. An earlier release's log lacks it.
   */
  plain_bytes?: number;
  /** An upper bound on how much of the input the models saw. */
  shown_bytes: number;
}

const NAMES_SHOWN = 3;

/** One line, for people. */
export function describeCoverage(coverage: Coverage): string {
  const { files, untouched, untouched_count: left } = coverage;
  const read = describeReading(coverage);
  if (files === 0 || (files === 1 && left === 0)) return `Models ${read}`;
  if (left === 0) return `Code went through all ${formatCount(files)} files; models ${read}`;
  const names = left <= NAMES_SHOWN ? ` (not ${listOf(untouched)})` : "";
  const used = `${formatCount(files - left)} of ${countOf(files, "file")}`;
  return `Code went through ${used}${names}; models ${read}`;
}

function describeReading(
  { input_bytes, plain_bytes = input_bytes, shown_bytes }: Coverage,
): string {
  if (shown_bytes === 0) return "read none of the input";
  if (plain_bytes < input_bytes / 2) return `read at most ${countOf(shown_bytes, "byte")}`;
  const percent = 100 * shown_bytes / plain_bytes;
  if (percent > 99) return "may have read all of the input";
  return `read ${percent < 1 ? "under 1" : `at most ${Math.ceil(percent)}`}% of the input`;
}
