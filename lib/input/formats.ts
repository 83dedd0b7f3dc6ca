/**
 * What a file's name says about its contents.
 * @module
 */

import { extname } from "node:path";
import { UsageError } from "../core/errors.ts";
import type { InputFile } from "../core/input.ts";

const FORMATS: Record<string, InputFile["format"]> = {
  ".json": "json",
  ".jsonl": "jsonl",
  ".ndjson": "jsonl",
  ".yaml": "yaml",
  ".yml": "yaml",
  ".pdf": "document",
  ".docx": "document",
  ".xlsx": "document",
  ".xlsm": "document",
};

/** `extension` is in lower case, and is the one before any `.gz`. */
export function typeOf(name: string): { extension: string; gzipped: boolean } {
  const lower = name.toLowerCase();
  const gzipped = lower.endsWith(".gz");
  return { extension: extname(gzipped ? lower.slice(0, -3) : lower), gzipped };
}

export function formatOf(name: string, encoding: string): Pick<InputFile, "format" | "converts"> {
  const { extension, gzipped } = typeOf(name);
  const format = FORMATS[extension] ?? "text";
  const converts = gzipped || format === "document" || encoding !== "utf-8";
  return { format, converts };
}

/** The standard name of the encoding that the user asked for. */
export function encodingNamed(label = "utf-8"): string {
  try {
    // Python's spellings are the ones that many users know.
    return new TextDecoder(label.replace(/(?<=^latin)[-_]|(?<=16)[-_]|[-_]sig$/i, "")).encoding;
  } catch (cause) {
    const examples = "utf-8, utf-16le, windows-1252, shift_jis or gb18030";
    throw new UsageError(`--encoding ${label} is unknown; use a name like ${examples}`, { cause });
  }
}
