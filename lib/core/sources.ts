/**
 * The sources of an answer: the quotes that `cite` has found, by the markers that it gave for them.
 * @module
 */

import type { JsonText } from "./repl.ts";
import { excerpt } from "./text.ts";

export interface Source {
  n: number;
  file: string;
  /** Null where the file has no pages. */
  page: number | null;
  line: number;
  quote: string;
}

/** A quote where it was found, with the text on each side. */
export interface Passage extends Omit<Source, "n"> {
  before: string;
  after: string;
}

export interface Citation extends Source, Passage {}

/**
 * A span of code, which holds no marker; or a marker, with any name that it may be the index of.
 * A name is tried only from its first letter, or a long word would take quadratic time.
 */
const MARKER =
  /`[^`\n]*`|((?=[\p{L}_])(?<![\p{L}_][\d.]*)[\p{L}\d_.]+(?<!\.)(?:\[\d+\])*)?\[(\d{1,6})\]/gu;
const QUOTE_SHOWN = 160;
export const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const PYTHON_STRING = /(?:r?fr?)?(?:("""|''')[^]*?\1|(["'])(?:\\.|(?!\2).)*\2)/gi;

export interface Marker {
  n: number;
  /** Where its `[` is. */
  index: number;
  /** The word that it follows with no space, as in `items[1]`. */
  word: string;
}

function markersIn(text: string): Marker[] {
  return [...text.matchAll(MARKER)].filter(([, , n]) => n).flatMap(({ 0: whole, index }) =>
    [...whole.matchAll(/\[(\d+)\]/g)].map((marker) => ({
      n: Number(marker[1]),
      index: index + marker.index,
      word: whole.slice(0, marker.index),
    }))
  );
}

/** `users[1]` cites if code put the marker there, but not if it is text that `code` spells out. */
export function citingMarkers(text: string, code: string): Marker[] {
  const isSpelledOut = (written: string): boolean =>
    code.includes(written) &&
    (code.match(PYTHON_STRING) ?? []).some((literal) =>
      (/^r?f/i.test(literal) ? literal.replace(/\{[^{}]*\}/g, "") : literal).includes(written)
    );
  return markersIn(text).filter(({ n, word }) => !word || !isSpelledOut(`${word}[${n}]`));
}

/** The keys and values of some JSON that are strings. */
export function stringsIn(json: JsonText): string[] {
  return json.match(JSON_STRING)?.map((text) => JSON.parse(text)) ?? [];
}

/** The citations whose markers are in the answer's texts. `code` is all that the models wrote. */
export function citedIn(answer: JsonText, citations: Citation[], code: string): Citation[] {
  if (citations.length === 0) return [];
  const numbers = new Set(
    answer.match(JSON_STRING)?.filter((text) => text.includes("["))
      .flatMap((text) => citingMarkers(JSON.parse(text), code)).map(({ n }) => n),
  );
  return citations.filter(({ n }) => numbers.has(n)).sort((a, b) => a.n - b.n);
}

/** Leaves out the other fields of an event. */
export function citationOf({ before, after, ...source }: Citation): Citation {
  return { ...sourceOf(source), before, after };
}

export function sourceOf({ n, file, page, line, quote }: Source): Source {
  return { n, file, page, line, quote };
}

export function placeOf({ file, page, line }: Omit<Source, "n">): string {
  return `${file}, ${page === null ? "" : `page ${page}, `}line ${line}`;
}

export function listSources(sources: Source[]): string {
  return sources.map((source) =>
    `[${source.n}] ${placeOf(source)}: "${excerpt(source.quote, QUOTE_SHOWN)}"`
  ).join("\n");
}
