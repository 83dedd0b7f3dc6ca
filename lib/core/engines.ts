/**
 * What code can ask of the engines that search and query the input's files. A file is known by its
 * place in the input's `files`.
 * @module
 */

import type { JsonText } from "./repl.ts";

export interface SearchRequest {
  pattern: string;
  files: number[];
  caseSensitive: boolean;
  /** Lines on each side of a match. */
  around: number;
  /** How many matching lines to show. Null is all. */
  limit: number | null;
}

export interface QuoteRequest<Files = number[]> {
  quote: string;
  files: Files;
  /** Where a hit of `search` says that it is. */
  line: number | null;
  /** The pages that the code has looked at, the latest first. */
  seenPages: [file: number, page: number][];
}

export interface SqlRequest {
  query: string;
  /** Files of the input, or rows that code has built, as JSONL. */
  tables: (
    | { name: string; files: number[]; sheet: string | null; isGlob: boolean }
    | { name: string; rows: string }
  )[];
}

/** `File` is a number inside the launcher, and a name for the loop. */
export interface Findings<File = number> {
  json: JsonText;
  /** The files that it rests on. */
  used: File[];
  /** Those among them that are known to be text, and were read to their ends. */
  whole: File[];
  /** Those that should have text, but could not be read, or only in part. */
  unread: { file: File; problem: string }[];
  /** What the model must know to read it rightly. */
  notes: string[];
}

export interface Engines<File = number> {
  /** Converts those of the files that need it, which may take longer than a block is allowed. */
  prepare(request: { files: number[] }, signal: AbortSignal): Promise<void>;
  search(request: SearchRequest, signal: AbortSignal): Promise<Findings<File>>;
  /** A sheet can also be asked for by its name. */
  page(
    request: { file: number; page: number | string },
    signal: AbortSignal,
  ): Promise<Findings<File>>;
  /** The names of the tables that a query reads. */
  tablesOf(request: { query: string }, signal: AbortSignal): Promise<JsonText>;
  sql(request: SqlRequest, signal: AbortSignal): Promise<Findings<File>>;
  /** The columns of a delimited file, or of each sheet of a workbook. */
  outline(request: { file: number }, signal: AbortSignal): Promise<JsonText>;
}
