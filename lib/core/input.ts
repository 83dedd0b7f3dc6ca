/**
 * A run's input, as `input/` describes it and `sandbox/` opens it. It holds paths, not contents.
 * @module
 */

import type { JsonText } from "./repl.ts";

export interface InputFile {
  /** Its path under `/input/`. */
  name: string;
  /** Where its bytes are on the host. */
  path: string;
  size: number;
  mtimeMs: number;
  /** How its bytes become a value, once they are converted. A `document` gives text. */
  format: "text" | "json" | "jsonl" | "yaml" | "document";
  /** It is not plain text until it is converted. Nor is one that starts with a UTF-16 mark. */
  converts: boolean;
}

/** A file of the user's own: an archive, not its members. */
export interface SourceFile {
  name: string;
  path: string;
  size: number;
  mtimeMs: number;
  /** The run adds it, to tell a file that has grown from one that has changed. */
  digest?: string;
}

/**
 * A file that turns out to need no change is read as it is. `missing` says what could not be read
 * of a file that was read in part, and `problem` why a file could not be read at all. `warning`
 * is for text that is all there, but may be wrong in places.
 */
export type Conversion = { changed: boolean; missing?: string; warning?: string } | {
  problem: string;
};

/** The problem of a file that is no longer as it was selected. repl/files.py has it too. */
export const FILE_CHANGED = "it has changed or gone since the run began";

/** A file that should have text, but is not among the input's files. */
export interface Unread {
  name: string;
  problem: string;
}

/** A picture among the input's files, or a page of a PDF. */
export interface ImageName {
  name: string;
  page: number | null;
}

/** A file is known by its place in `files`. */
export interface FileInput {
  /** `context` is the value of the one file, or a mapping of them all. */
  kind: "file" | "mapping";
  files: InputFile[];
  sources: SourceFile[];
  /** How many files were left out and why, or nothing. */
  leftOut: string;
  /** Locked or damaged archives and members, and files that may not be opened. */
  unread: Unread[];
  /** Some of the files lie in a git repository. */
  isInRepository: boolean;
  /** The folder where each conversion is written, under the file's number. */
  converted: string;
  /** Converts a file, once however often it is asked. Rejects only if the run cannot go on. */
  convert(file: number): Promise<Conversion>;
  /** Tells the user something about a file, such as why the model got only its path. */
  report(file: number, problem: string): void;
  /** Whether a folder or a glob that was named would now give a further file. */
  hasNewFiles(): Promise<boolean>;
  /** Ends the conversions that were begun ahead. It must come before the temp folder is removed. */
  close(): Promise<void>;
}

export type Input = { kind: "value"; json: JsonText } | FileInput;

/** The user's own files behind an input. A value has none. */
export function sourceFilesOf(input: Input | null): SourceFile[] {
  return input && input.kind !== "value" ? input.sources : [];
}
