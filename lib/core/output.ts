/**
 * Where the files go that the root agent writes for the user.
 * @module
 */

import type { JsonText } from "./repl.ts";
import { countOf } from "./text.ts";

/** docs/runs.md states both limits. */
export const MAX_OUTPUT = { bytes: 2e9, files: 10_000 };
const MAX_LISTED = 20;

/** A file keeps its id when it is renamed. The name comes from model-written code. */
export interface OutputName {
  name: string;
  id: number;
  /** The code has it open, and has not given its answer. */
  isOpen?: boolean;
}

/** Holds the files' bytes, so that the sandbox need not. A block's changes count all or not at all. */
export interface OutputSink {
  write(id: number, offset: number, bytes: Uint8Array): void;
  resize(id: number, size: number): void;
  /** Null if the file could not be kept. */
  read(id: number, offset: number, length: number): Uint8Array | null;
  /** Drops every other file, which the code can no longer reach. */
  keepOnly(ids: number[]): void;
  /** A block has ended, and these are the user's files now. */
  commit(names: OutputName[]): void;
  /**
   * Undoes every change since the last commit, and gives the files that a new sandbox starts with.
   */
  rollBack(): (OutputName & { size: number })[];
}

/**
 * Only the sandbox has /output, so each of its files that prose names gets the reader's path. Any
 * other answer is data, and stays as it is.
 */
export function withOutputPaths(answer: JsonText, paths: Map<string, string>): JsonText {
  if (paths.size === 0 || !answer.startsWith('"') || !answer.includes("/output/")) return answer;
  const names = [...paths.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape);
  const mention = new RegExp(`(?<![\\w./~-])/output/(${names.join("|")})(?![\\w/-]|\\.\\w)`, "g");
  const text: string = JSON.parse(answer);
  return JSON.stringify(text.replace(mention, (_, name) => paths.get(name)!));
}

export function describeFiles(paths: string[]): string[] {
  const lines = paths.slice(0, MAX_LISTED).map((path) => `File: ${path}`);
  const more = paths.length - lines.length;
  return more > 0 ? [...lines, `And ${countOf(more, "more file")}.`] : lines;
}
