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
  /** How its bytes become a value. */
  format: "text" | "json" | "jsonl" | "path";
  /** A UTF-8 rendering in the run's temp folder, which is read as `format` in the file's place. */
  converted?: { path: string; size: number };
  /** Why `format` is `path`. */
  problem?: string;
}

/** A file of the user's own: an archive, not its members. */
export interface SourceFile {
  name: string;
  path: string;
  size: number;
  mtimeMs: number;
}

export type Input =
  | { kind: "value"; json: JsonText }
  | { kind: "file"; file: InputFile; sources: SourceFile[] };
