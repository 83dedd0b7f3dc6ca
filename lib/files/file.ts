/**
 * One input file: what is known of it before it is opened, and after.
 * @module
 */

import type { Format } from "./formats.ts";
import type { Page } from "./places.ts";
import type { Span } from "./spans.ts";

export interface InputFile {
  /** Its path under `/input/`. */
  name: string;
  /** Where its bytes are on the host. */
  path: string;
  size: number;
  format: Format;
  /** Its name or `--encoding` shows that it is not plain text until it is converted. */
  converts: boolean;
}

/** The span holds UTF-8 text and starts after any byte order mark, unless there is a `problem`. */
export interface OpenFile extends Span, Pick<InputFile, "name" | "format"> {
  file: number;
  isConverted: boolean;
  /** By its name, or by its start: piped input and a `.log` file are often lines of JSON. */
  isJson?: boolean;
  /** Its pages, slides, sheets or messages, if it has any. */
  pages: Page[];
  /** Why it has no text. */
  problem?: string;
  /** What a reader would see that the text lacks, apart from the flaws of its pages. */
  lacks: string[];
  /** For the model: the text is all there, but may be wrong in places. */
  warning?: string;
}

export const FILE_CHANGED = "it has changed or gone since the run began";
