/**
 * A review table, as `llm_extract` gives it to Python and to the log.
 * @module
 */

import type { JsonText } from "./repl.ts";
import type { Passage } from "./sources.ts";

export type CellState = "found" | "absent" | "unclear" | "unread" | "unchecked" | "failed";

/** A quote from a scan has no line, and no text around it. */
export type Evidence = Omit<Passage, "file" | "line"> & { line: number | null };

export interface Cell {
  value: JsonText;
  state: CellState;
  quotes: Evidence[];
  note?: string;
}

export interface Review {
  fields: { name: string; description: string }[];
  /** Each has a cell for each field. */
  rows: { file: string; cells: Cell[] }[];
}

/** For the reader of a workbook or a report. */
export const STATE_MEANINGS: Record<CellState, string> = {
  found: "The quote was found in the document by a program",
  absent: "The whole document was read, and does not say",
  unclear:
    "The document conflicts with itself, the value is a judgement call, or it has no real quote",
  unread: "What was read does not say, and other text or a picture was not read",
  unchecked: "A model read it from a scan, so no program could check the quote",
  failed: "The document could not be read",
};

export function isDoubtful(state: CellState): boolean {
  return state !== "found" && state !== "absent";
}
