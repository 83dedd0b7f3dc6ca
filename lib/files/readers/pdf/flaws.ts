/**
 * The ways in which a page's text can be less than what a reader sees. Looking at the page as an
 * image makes up for any of them.
 * @module
 */

import { countOf, formatCount } from "../../../core/text.ts";

const FLAWS = {
  scan: "no text layer",
  picture: "mostly a picture, with little text",
  garbled: "text that cannot be decoded",
  damaged: "damaged content",
};
export type Flaw = keyof typeof FLAWS;

const MAX_PAGES_NAMED = 8;

/** The last line of such a page. */
export function flawLine(flaw: Flaw): string {
  return `[${FLAWS[flaw]}]\n`;
}

export function describeFlaw(flaw: Flaw, pages: number[], total: number): string {
  const more = pages.length > MAX_PAGES_NAMED ? ", …" : "";
  const which = pages.length < total
    ? ` (${pages.slice(0, MAX_PAGES_NAMED).join(", ")}${more})`
    : "";
  return `${FLAWS[flaw]} on ${formatCount(pages.length)} of ${countOf(total, "page")}${which}`;
}

/** Reads the flawed pages back from a PDF's text. Null if something else is `missing` too. */
export function flawedPages(text: string, missing: string): Set<number> | null {
  const names = Object.values(FLAWS);
  if (!missing.split("; ").every((part) => names.some((name) => part.startsWith(name)))) {
    return null;
  }
  const pages = new Set<number>();
  let page = 0;
  for (const [, number, line] of text.matchAll(/^(?:--- Page (\d+)|\[(.*)\]$)/gm)) {
    if (number) page = Number(number);
    else if (names.includes(line!)) pages.add(page);
  }
  return pages;
}
