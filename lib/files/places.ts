/**
 * The pages, slides, sheets or messages of a document, and where a byte of its text lies.
 * @module
 */

import { countOf, formatCount } from "../core/text.ts";
import { blocksOf, type Span } from "./spans.ts";

/** How a page's text can be less than what a reader sees. */
export type Flaw =
  | "no text layer"
  | "mostly a picture, with little text"
  | "text that cannot be decoded"
  | "damaged content";

/** Rows and columns count from 0, and both ends are included. */
export interface Range {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

/** What a sheet holds beside the values of its cells. Rows and columns count from 0. */
export interface SheetFacts {
  rows: number;
  columns: number;
  isHidden: boolean;
  merges: Range[];
  hiddenRows: number[];
  hiddenColumns: number[];
  /** Notes, links and boxes. */
  remarks: [row: number, text: string][];
}

/** Its span starts after the line that marks it, such as `--- Page 3 (printed as iii) ---`. */
export interface Page extends Span {
  kind: "Page" | "Slide" | "Sheet" | "Message";
  /** From 1, in the order of the file. */
  number: number;
  /** Only a sheet has one. */
  name?: string;
  /** The words in brackets in its `--- Page N ---` line. */
  note?: string;
  flaw?: Flaw;
  /**
   * `path` is a CSV file whose record n is row n, up to the row's last filled cell. An empty row is
   * `""`, and a merged value stands only in its first cell.
   */
  cells?: SheetFacts & { path: string };
}

export interface Place {
  /** Null where the file has no pages. */
  page: number | null;
  /** From 1, in the whole text of the file. */
  line: number;
}

const MAX_PAGES_NAMED = 8;
const NEWLINE = 10;

/** A phrase for each kind of flaw, which leaves out the pages in `seen`. */
export function describeFlaws(pages: Page[], seen?: Set<number>): string[] {
  const flawed = pages.filter(({ flaw, number }) => flaw && !seen?.has(number));
  return [...Map.groupBy(flawed, ({ flaw }) => flaw)].map(([flaw, group]) => {
    const named = group.slice(0, MAX_PAGES_NAMED).map(({ number }) => number).join(", ");
    const more = group.length > MAX_PAGES_NAMED ? ", …" : "";
    const which = group.length < pages.length ? ` (${named}${more})` : "";
    return `${flaw} on ${formatCount(group.length)} of ${countOf(pages.length, "page")}${which}`;
  });
}

/** The page that holds a byte. A `--- Page N ---` line belongs to page N. */
export function pageAt(pages: Page[], offset: number): Page | undefined {
  return pages.find(({ end }) => offset < end);
}

/**
 * A line's offset in bytes from the start of the text, or undefined if the text has fewer lines.
 */
export function offsetOfLine(text: Span, line: number): number | undefined {
  let [offset, left] = [0, line - 1];
  if (left === 0) return 0;
  for (const block of blocksOf(text)) {
    for (let at = block.indexOf(NEWLINE); at >= 0; at = block.indexOf(NEWLINE, at + 1)) {
      if (--left === 0) return offset + at + 1;
    }
    offset += block.length;
  }
}
