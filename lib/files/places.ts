/**
 * Where a byte of a file's text lies: on which line, and on which page, slide, sheet or message.
 * @module
 */

import { blocksOf, type Span } from "./spans.ts";

/** Its span starts after the line that marks it. */
export interface Page extends Span {
  /** From 1, in the order of the file. */
  number: number;
  /** Only a sheet has one. */
  name?: string;
}

export interface Place {
  /** Null where the file has no pages. */
  page: number | null;
  /** From 1, in the whole text of the file. */
  line: number;
}

const MARK =
  /(?<=^|\n)--- (?:(?:Page|Slide|Message) (\d+)(?: \(.*\))?|Sheet (.*) \(([\d,]+) rows?.*\)) ---\n/g;
const MAX_MARK_BYTES = 1000;
const NEWLINE = 10;

/** The pages of a converted document, by the marks in its text. */
export function pagesOf(text: Span): Page[] {
  const pages: Page[] = [];
  let [rest, offset] = ["", text.start];
  for (const block of blocksOf(text)) {
    // One character for each byte, so that an index is an offset.
    const lines = rest + block.toString("latin1");
    for (const { 0: mark, 1: number, 2: name, index } of lines.matchAll(MARK)) {
      // The text of a page may itself hold such a line.
      if (number ? Number(number) !== pages.length + 1 : pages[0] && !pages[0].name) continue;
      if (pages.length > 0) pages.at(-1)!.end = offset + index;
      pages.push({
        ...text,
        start: offset + index + mark.length,
        number: pages.length + 1,
        name: name && new TextDecoder().decode(Uint8Array.from(name, (c) => c.charCodeAt(0))),
      });
    }
    const kept = Math.max(lines.lastIndexOf("\n") + 1, lines.length - MAX_MARK_BYTES);
    [rest, offset] = [lines.slice(kept), offset + kept];
  }
  return pages;
}

/** A mark belongs to the page that it starts. */
export function pageAt(pages: Page[], offset: number): Page | undefined {
  return pages.find(({ end }) => offset < end);
}

/** From the start of the text. Undefined if it has fewer lines. */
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
