/**
 * The table of formats: all that a file's name says about its contents. A new kind of document is
 * a reader in readers/ and a row here.
 * @module
 */

import { UsageError } from "../core/errors.ts";

export type Compression = "gzip" | "zstd" | "xz" | "bzip2";
export type TableFormat = "delimited" | "sheet" | "json" | "parquet";
/** What a file's first bytes show it to be. OLE holds Office's formats from before 2007. */
export type Signature = "zip" | "ole" | "rtf" | "html" | "excelXml" | "other";

export interface Format {
  /** What `context` makes of the file's text. A document gets its text from a reader. */
  loadsAs: "text" | "json" | "jsonl" | "yaml" | "document";
  /**
   * Programs save one format under the name of another, such as a web page as `.xls`, so the
   * signature picks the reader. Each is `FILE#FUNCTION` in readers/: Deno would read every module
   * that an `import()` spells out at the start of every run. Null takes the file as plain text.
   */
  readers?: Partial<Record<Signature, string | null>>;
  table?: TableFormat;
  /**
   * It holds further files. An archive is replaced by its members, and a mail is kept beside its
   * attachments.
   */
  holds?: "archive" | "attachments";
  image?: "picture" | "pages";
  /** It is no gap if the file turns out to be binary. A `.key` is a secret, or a zip of slides. */
  mayLackText?: true | "unlessZip";
  /**
   * Audio or video. Its speech is a gap, except in a repository, where such files are a program's
   * assets.
   */
  isRecording?: true;
  hasPages?: true;
  hasNoLogs?: true;
  /** Its lines end where the page is full, so a phrase may run on in the next. */
  wrapsLines?: true;
  /** Plain text that is often a document that people read. */
  isProse?: true;
  isHtml?: true;
  isDatabase?: true;
  /** Keys, tags or packing decide its size, which so says little of how much there is to read. */
  isStructured?: true;
  /** Reading it takes less time than looking its text up in the cache. */
  isQuick?: true;
}

export interface FileType {
  /** In lower case and with no dot. For `a.csv.gz` it is `csv`. */
  extension: string;
  compression?: Compression;
  format: Format;
}

const DISGUISED = { rtf: "office/older.ts#readRtf", html: "html.ts#readHtml" };
const XLS = "office/xls.ts#readXls";
const MAIL = "mail/read.ts#readMail";
const WORD = { ...DISGUISED, zip: "office/docx.ts#readDocx", ole: "office/older.ts#readDoc" };
const EXCEL = { ...DISGUISED, zip: "office/xlsx.ts#readXlsx", ole: XLS, excelXml: XLS };
const SLIDES = { ...DISGUISED, zip: "office/pptx.ts#readPptx", ole: "office/older.ts#readPpt" };
const OPEN_DOCUMENT = { other: "office/odf.ts#readOpenDocument" };
const PDF = { other: "pdf/read.ts#readPdf" };

const TABLE: Record<string, Partial<Format>> = {
  "log out sql": {},
  "xml": { isStructured: true },
  "txt": { isProse: true },
  // No reader takes these, so each is a gap. Pages, Numbers and Keynote keep their text in `.iwa`.
  "7z rar lz4 pages numbers iwa wpd xps djvu mobi azw3 one pst ost evtx avro orc sav dta": {},
  "key": { mayLackText: "unlessZip" },
  "mp3 m4a wav flac ogg opus aac wma amr aiff mp4 m4v mov mkv webm avi wmv": { isRecording: true },
  "md": { isProse: true, hasNoLogs: true },
  "html htm xhtml": { isProse: true, isHtml: true, isStructured: true },
  "csv tsv psv tab": { table: "delimited", hasNoLogs: true },
  "parquet pq": { table: "parquet", hasNoLogs: true, isStructured: true },
  "json": { loadsAs: "json", table: "json", isStructured: true },
  "jsonl ndjson": { loadsAs: "jsonl", table: "json", isStructured: true },
  "yaml yml": { loadsAs: "yaml", isStructured: true },
  "pdf": { readers: PDF, hasPages: true, wrapsLines: true, image: "pages", hasNoLogs: true },
  "docx docm dotx rtf": { readers: WORD, hasNoLogs: true },
  "doc": { readers: { ...WORD, other: null }, hasNoLogs: true },
  "xlsx xlsm xltx": { readers: EXCEL, table: "sheet", hasNoLogs: true },
  "xlsb": { readers: { ...EXCEL, zip: XLS }, table: "sheet", hasNoLogs: true },
  "xls": { readers: { ...EXCEL, other: null }, table: "sheet", hasNoLogs: true },
  "pptx pptm ppsx potx ppt pps": { readers: SLIDES, hasPages: true, hasNoLogs: true },
  "odt odg": { readers: OPEN_DOCUMENT, hasNoLogs: true },
  "ods": { readers: OPEN_DOCUMENT, table: "sheet", hasNoLogs: true },
  "odp": { readers: OPEN_DOCUMENT, hasPages: true, hasNoLogs: true },
  "epub": { readers: { other: "epub.ts#readEpub" }, hasNoLogs: true },
  "eml": { readers: { other: MAIL }, holds: "attachments", isQuick: true },
  "msg": { readers: { ole: MAIL, other: null }, holds: "attachments" },
  "mbox": { readers: { other: MAIL }, holds: "attachments", hasPages: true },
  "zip tar": { holds: "archive" },
  "png jpg jpeg gif webp bmp tif tiff": { image: "picture", mayLackText: true },
  "db db3 s3db sqlite sqlite3": { isDatabase: true, mayLackText: true, isStructured: true },
};

const FORMATS = new Map(
  Object.entries(TABLE).flatMap(([extensions, row]) => {
    const format: Format = { loadsAs: row.readers ? "document" : "text", ...row };
    return extensions.split(" ").map((extension) => [extension, format]);
  }),
);
const TEXT: Format = { loadsAs: "text" };
const UNKNOWN: Format = { loadsAs: "text", mayLackText: true };

const COMPRESSIONS = new Map<string, Compression>(
  [["gz", "gzip"], ["zst", "zstd"], ["xz", "xz"], ["bz2", "bzip2"]],
);
const COMPRESSED_TAR = /\.t(gz|zst|xz|bz)2?$/;

/** A cache, keyed by what follows the first dot of a name. A large folder has few such endings. */
const typesByEnding = new Map<string, FileType>();

export function typeOf(name: string): FileType {
  const dot = name.indexOf(".", name.lastIndexOf("/") + 2);
  return typesByEnding.getOrInsertComputed(dot < 0 ? "" : name.slice(dot), typeOfEnding);
}

function typeOfEnding(ending: string): FileType {
  const parts = ending.toLowerCase()
    .replace(COMPRESSED_TAR, (_, packer) => `.tar.${packer === "bz" ? "bz2" : packer}`)
    .split(".").slice(1);
  const compression = COMPRESSIONS.get(parts.at(-1)!);
  if (compression) parts.pop();
  const extension = parts.pop() ?? "";
  const format = FORMATS.get(extension) ??
    (compression || isRotated(parts.at(-1) ?? "", extension) ? TEXT : UNKNOWN);
  return { extension, compression, format };
}

/**
 * Tells the compression from the first bytes, for a file whose name does not show it, such as
 * `app.log.1` or stdin.
 */
export function compressionOf(head: Uint8Array): Compression | undefined {
  const start = head.subarray(0, 10).toHex();
  if (start.startsWith("1f8b08")) return "gzip";
  if (start.startsWith("28b52ffd")) return "zstd";
  if (start.startsWith("fd377a585a00")) return "xz";
  if (/^425a683.314159265359/.test(start)) return "bzip2";
}

/** Whether the name is that of a rotated text file, such as `app.log.1`. */
function isRotated(inner: string, extension: string): boolean {
  const holdsText = COMPRESSIONS.has(inner) || !(FORMATS.get(inner) ?? UNKNOWN).mayLackText;
  return holdsText && /^\d+$/.test(extension);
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
