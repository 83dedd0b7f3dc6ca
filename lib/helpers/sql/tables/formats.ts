/**
 * What a file's name says of it as a table.
 * @module
 */

import type { InputFile } from "../../../core/input.ts";

export type TableFormat = "delimited" | "sheet" | "json" | "parquet";

/** Any text may be delimited: piped input has no extension. */
export function tableFormatOf({ name, format }: InputFile): TableFormat {
  if (format === "document") return "sheet";
  if (format !== "text") return "json";
  return /\.(parquet|pq)(\.\w+)?$/i.test(name) ? "parquet" : "delimited";
}
