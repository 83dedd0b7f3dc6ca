/**
 * Makes one cell of what the parts of a document say of a field.
 * @module
 */

import { parseExactly } from "../../core/json.ts";
import type { JsonText } from "../../core/repl.ts";
import type { Cell, Evidence } from "../../core/review.ts";
import { excerpt, listOf } from "../../core/text.ts";
import { fold } from "../cite/quote.ts";
import type { Finding } from "./call.ts";
import type { TextRange } from "./document.ts";

export interface DocumentFindings {
  findings: Finding[];
  /** Why some of the document was not read. Empty if all of it was. */
  unread: string;
  /** Why a call failed, or the document could not be opened. */
  failure?: string;
}

export function cellOf(
  { findings, unread, failure }: DocumentFindings,
  { evidenceAt, hasPictures }: { evidenceAt(range: TextRange): Evidence; hasPictures(): boolean },
): Cell {
  if (failure) return { value: "null", state: "failed", quotes: [], note: failure };
  const stated = findings.filter(({ value }) => value !== undefined);
  if (stated.length === 0) {
    const doubt = unread ||
      hasPictures() && "Its text does not say, and its pictures were not read";
    const note = doubt || findings.find(({ note }) => note)?.note;
    return { value: "null", state: doubt ? "unread" : "absent", quotes: [], note };
  }

  // What code has checked comes first, and so gives the value.
  const doubtOf = ({ unchecked, note }: Finding): number => (unchecked ? 2 : 0) + (note ? 1 : 0);
  stated.sort((a, b) => doubtOf(a) - doubtOf(b));
  const values = distinct(stated.map(({ value }) => value!));
  // A list's entries may be spread over the document.
  const areLists = values.every((value) => value.startsWith("["));
  const conflict = !areLists && values.length > 1 &&
    `Parts of the document disagree: ${listOf(values.map((value) => excerpt(value, 80)))}`;
  const incomplete = areLists && unread && `The list may lack entries. ${unread}`;
  const note = [...new Set([conflict, incomplete, ...stated.map(({ note }) => note)])]
    .filter(Boolean).join(". ");
  const restsOnScan = values.length >
    distinct(stated.flatMap(({ value, unchecked }) => unchecked ? [] : value!)).length;

  const ranges = new Map(
    stated.flatMap(({ ranges = [] }) => ranges).map((range) => [`${range}`, range]),
  );
  const scanned = stated.flatMap(({ unchecked = [] }) => restsOnScan ? unchecked : [])
    .map((quote) => ({ ...quote, line: null, before: "", after: "" }));
  return {
    value: areLists ? merged(values) : values[0]!,
    state: note ? "unclear" : restsOnScan ? "unchecked" : "found",
    quotes: [...[...ranges.values()].map(evidenceAt), ...scanned],
    note: note || undefined,
  };
}

/** Values that differ only in case or spacing are one. */
function keyOf(value: JsonText): string {
  return fold(value).toLowerCase();
}

function distinct(values: JsonText[]): JsonText[] {
  return [...Map.groupBy(values, keyOf).values()].map(([first]) => first!);
}

/** Parts overlap, so an entry repeats only as often as it does in one part's list. */
function merged(lists: JsonText[]): JsonText {
  const all: JsonText[] = [];
  for (const list of lists) {
    const earlier = Map.groupBy(all, keyOf);
    all.push(...entriesOf(list).filter((entry) => !earlier.get(keyOf(entry))?.pop()));
  }
  return `[${all}]`;
}

function entriesOf(list: JsonText): JsonText[] {
  return (parseExactly(list) as unknown[]).map((entry) => JSON.stringify(entry));
}
