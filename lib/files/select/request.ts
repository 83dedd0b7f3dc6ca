/**
 * What a run asks of its input.
 * @module
 */

import type { SourceFile } from "../../core/input.ts";
import type { InputFile } from "../file.ts";

export interface InputRequest {
  /** Files, folders, globs, archives and `-`. */
  paths: string[];
  cwd: string;
  /** Spools stdin to a private file and gives its path, or null if it is empty. */
  stdin?: () => Promise<string | null>;
  /**
   * Where to copy a named path if it is a pipe, such as `<(command)`. It is asked of every path. A
   * copy that exists is read in the pipe's place. Without this, copies go to the temp folder.
   */
  copyOfPipe?(named: string): { path: string; exists: boolean };
  /** Sees the files before any is converted, and may leave some out or shorten them. */
  holdStill?(
    files: InputFile[],
    sources: SourceFile[],
  ): { files: InputFile[]; sources: SourceFile[] };
  /** The folders that every selected file must lie in. */
  within?: string[];
  settings: {
    encoding?: string;
    hidden: boolean;
    no_ignore: boolean;
    cache: boolean;
    output_dir?: string;
    log_dir?: string;
  };
  /** The run's private temp folder. */
  folder: string;
  /** This and `progress` are also called during the run, as files are first used. */
  notify(text: string): void;
  progress(label: string, done: number, total: number): void;
  signal: AbortSignal;
}
