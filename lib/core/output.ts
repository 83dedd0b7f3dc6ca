/**
 * Where the files go that the root agent writes for the user.
 * @module
 */

import { countOf } from "./text.ts";

/** docs/answers.md states both. */
export const MAX_OUTPUT = { bytes: 2e9, files: 10_000 };
const MAX_LISTED = 20;

/** A name comes from model-written code. */
export interface OutputSink {
  /** The file ends after these bytes. */
  write(name: string, offset: number, bytes: Uint8Array): void;
  remove(name: string): void;
  /** Ends a round of changes. If that was cut short, the last file written may lack its end. */
  finish(isWhole: boolean): void;
}

export function describeFiles(paths: string[]): string[] {
  const lines = paths.slice(0, MAX_LISTED).map((path) => `File: ${path}`);
  const more = paths.length - lines.length;
  return more > 0 ? [...lines, `And ${countOf(more, "more file")}.`] : lines;
}
