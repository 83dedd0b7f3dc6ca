/**
 * A run's input, as select/ finds it. It holds paths, not contents: the catalogue opens them.
 * @module
 */

import type { SourceFile } from "../core/input.ts";
import type { JsonText } from "../core/repl.ts";
import type { Conversions } from "./conversions.ts";
import type { InputFile } from "./file.ts";

/** A file is known by its number, which is its place in `files`. */
export interface FileInput {
  /** `context` is the value of the one file, or a mapping of them all. */
  kind: "file" | "mapping";
  files: InputFile[];
  sources: SourceFile[];
  /** How many files were left out and why, or nothing. */
  leftOut: string;
  /** By name, what is wrong with damaged archives and members, and files that may not be opened. */
  unread: Map<string, string>;
  /** Some of the files lie in a git repository. */
  isInRepository: boolean;
  /**
   * The conversions outlive a question. Close their converter before the temp folder is removed.
   */
  conversions: Conversions;
  /** Tells the user something about a file, once. */
  tell(text: string): void;
  /** Whether a folder or a glob that was named would now give a further file. */
  hasNewFiles(): Promise<boolean>;
}

export type Input = { kind: "value"; json: JsonText } | FileInput;

/** The number and name of each file in a mapping that a parent gave its child: see repl/inputs.py. */
export function packedFiles(packed: string | string[]): [number, string][] | undefined {
  const pieces = [packed].flat();
  if (pieces[0]?.startsWith("files:")) return JSON.parse(pieces.join("").slice("files:".length));
}
