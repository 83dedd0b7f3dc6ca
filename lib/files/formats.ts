/**
 * What a file's name says about its contents.
 * @module
 */

import { extname } from "node:path";
import { UsageError } from "../core/errors.ts";
import type { InputFile } from "../core/input.ts";

export type Compression = "gzip" | "zstd" | "xz" | "bzip2";

/** The family of a document. Its first bytes then tell an old format from a new one. */
export type DocumentKind = keyof typeof DOCUMENTS;

export interface FileType {
  /** In lower case, and the one before that of any compression. */
  extension: string;
  compression?: Compression;
  document?: DocumentKind;
}

const DOCUMENTS = {
  pdf: [".pdf"],
  word: [".docx", ".docm", ".dotx", ".doc", ".rtf"],
  workbook: [".xlsx", ".xlsm", ".xltx", ".xlsb", ".xls"],
  slides: [".pptx", ".pptm", ".ppsx", ".potx", ".ppt", ".pps"],
  openDocument: [".odt", ".ods", ".odp", ".odg"],
  epub: [".epub"],
  mail: [".eml", ".msg", ".mbox"],
};
const DOCUMENT_KINDS = new Map(
  Object.entries(DOCUMENTS).flatMap(([kind, extensions]) =>
    extensions.map((extension) => [extension, kind as DocumentKind])
  ),
);

const DATA: Record<string, InputFile["format"]> = {
  ".json": "json",
  ".jsonl": "jsonl",
  ".ndjson": "jsonl",
  ".yaml": "yaml",
  ".yml": "yaml",
};

const COMPRESSIONS: Record<string, Compression> = {
  ".gz": "gzip",
  ".zst": "zstd",
  ".xz": "xz",
  ".bz2": "bzip2",
};
const COMPRESSED_TARS: Record<string, Compression> = {
  ".tgz": "gzip",
  ".tzst": "zstd",
  ".txz": "xz",
  ".tbz2": "bzip2",
  ".tbz": "bzip2",
};

export function typeOf(name: string): FileType {
  const lower = name.toLowerCase();
  const last = extname(lower);
  if (COMPRESSED_TARS[last]) return { extension: ".tar", compression: COMPRESSED_TARS[last] };
  const compression = COMPRESSIONS[last];
  const extension = compression ? extname(lower.slice(0, -last.length)) : last;
  return { extension, compression, document: DOCUMENT_KINDS.get(extension) };
}

export function isArchive({ extension }: FileType): boolean {
  return extension === ".zip" || extension === ".tar";
}

export function formatOf(name: string, encoding: string): Pick<InputFile, "format" | "converts"> {
  const type = typeOf(name);
  // An archive that is still among the files could not be unpacked.
  if (isArchive(type)) return { format: "text", converts: false };
  if (type.document) return { format: "document", converts: true };
  const converts = type.compression !== undefined || encoding !== "utf-8";
  return { format: DATA[type.extension] ?? "text", converts };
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
