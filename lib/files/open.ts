/**
 * Finds out what a file holds: text, text once it is converted, or none.
 * @module
 */

import type { Buffer } from "node:buffer";
import { basename } from "node:path";
import { FILE_CHANGED, type OpenFile } from "./file.ts";
import { compressionOf, type Format } from "./formats.ts";
import type { FileInput } from "./input.ts";
import {
  hasBareReturns,
  isBinary,
  isDatabase,
  isPdf,
  isTar,
  isZip,
  leadingHoleOf,
  looksWide,
} from "./plain_text.ts";
import { HEAD_BYTES, headOf, markedEncoding, markLengthOf } from "./spans.ts";

const BINARY = "it is binary (or UTF-16 with no BOM, which needs --encoding)";
const RECORDING = "it is a recording, which needs a transcript";
const UNNAMED_PDF = "it is a PDF, which is read only under a name that ends in .pdf";
const UNNAMED_ARCHIVE = "it is an archive or an office file, and needs its extension to be read";
const DATABASE = "it is a SQLite database, for sqlite3.connect";
export const PARQUET = "it is Parquet, which only sql() reads";

/** Rejects only if the run cannot go on, as when the disk is full. */
export async function openFile(input: FileInput, file: number): Promise<OpenFile> {
  const { name, path, size, format, converts } = input.files[file]!;
  const unread = input.unread.get(name);
  const opened: OpenFile = {
    file,
    name,
    format,
    path,
    start: 0,
    end: size,
    isConverted: false,
    pages: [],
    lacks: unread ? [unread] : [],
  };
  let head = converts ? undefined : startOf(opened);
  if (head === undefined || head && needsConverting(opened, head)) {
    const conversion = await input.conversions.convert(file);
    if ("problem" in conversion) return withoutText(opened, conversion.problem);
    Object.assign(opened, conversion, { lacks: [...opened.lacks, ...conversion.lacks] });
    head = startOf(opened);
  }
  if (!head) return withoutText(opened, FILE_CHANGED);
  if (format.table === "parquet") return withoutText(opened, PARQUET);
  if (isPdf(head)) return withoutText(opened, UNNAMED_PDF);
  if (!isBinary(head)) {
    const start = markLengthOf(head);
    const isJson = format.table === "json" ||
      format.loadsAs === "text" && /^(\[\s*)?\{\s*"/.test(head.toString("latin1", start, 32));
    return Object.assign(opened, { start, isJson });
  }
  if (isDatabase(head)) return { ...opened, problem: DATABASE, warning: DATABASE };
  const isUnnamedArchive = !basename(name).includes(".") && (isZip(head) || isTar(head));
  if (isUnnamedArchive && !unread) return withoutText(opened, UNNAMED_ARCHIVE);
  const problem = unread ?? (format.isRecording ? RECORDING : BINARY);
  const isGap = !unread && shouldHaveText(format, head, input);
  return isGap ? withoutText(opened, problem) : { ...opened, problem };
}

function needsConverting({ path, end, format }: OpenFile, head: Buffer): boolean {
  if (format.holds === "archive" || format.table === "parquet") return false;
  if (markedEncoding(head)?.startsWith("utf-16") || compressionOf(head)) return true;
  return head[0] === 0
    ? leadingHoleOf({ path, size: end }) > 0
    : hasBareReturns(head) && !isBinary(head);
}

/** Whether a binary file is a gap. A picture or a program is not. */
function shouldHaveText(format: Format, head: Buffer, { isInRepository }: FileInput): boolean {
  if (format.isRecording) return !isInRepository;
  if (format.mayLackText === "unlessZip") return head.toString("latin1", 0, 2) === "PK";
  return !format.mayLackText || looksWide(head);
}

/** Marks a file that should have had text as having none, which makes it a gap. */
export function withoutText(opened: OpenFile, problem: string): OpenFile {
  return { ...opened, problem, pages: [], lacks: [...opened.lacks, problem] };
}

function startOf({ path, end }: OpenFile): Buffer | null {
  try {
    return headOf({ path, size: end }, HEAD_BYTES);
  } catch {
    return null;
  }
}
