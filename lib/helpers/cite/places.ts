/**
 * Finds the one place in the input that a quote stands for. Ripgrep lists the lines where it may
 * start, and quote.ts has the last word on each.
 * @module
 */

import { type Passage, placeOf } from "../../core/sources.ts";
import { excerpt } from "../../core/text.ts";
import type { OpenFile } from "../../files/file.ts";
import { offsetOfLine, pageAt } from "../../files/places.ts";
import { readSpan } from "../../files/spans.ts";
import { type Match, Ripgrep } from "../search/ripgrep.ts";
import type { HelperSetup } from "../setup.ts";
import { AROUND_LENGTH, fold, patternOf, quoteMatcher, wordsOf } from "./quote.ts";

export interface QuoteRequest {
  quote: string;
  page: number | null;
  line: number | null;
  /** The quote is the text of a hit of `search`, whose first match is on `line`. */
  isHit: boolean;
  /** The parts of files that the code has been given. */
  shown: { file: string; page?: number | string; lines?: [number, number] }[];
}

/** The words are nowhere in the input. */
export class NotFound extends Error {}

/** At most this many places in a file are considered for a quote. */
const MOST_PLACES = 100_000;
const PLACES_LISTED = 8;
/** A model takes `line` from a hit, whose passage reaches a few lines from there. */
const LINES_OFF = 5;
/** A larger file is a log or a table, which nobody has hyphenated, and a plain pattern is faster. */
const MAX_HYPHENATED_BYTES = 20e6;
/** How much of a long line is read for a quote. */
const LINE_BYTES = 2 ** 16;
/** The nearest text is looked for by runs of this many of the quote's words, the longest first. */
const PROBE_WORDS = [5, 3, 2, 1];
const MOST_NEAR_PLACES = 200;

interface Candidate extends Match {
  file: OpenFile;
}

export class QuoteFinder {
  constructor(private readonly setup: HelperSetup, private readonly signal: AbortSignal) {}

  async find(request: QuoteRequest, texts: OpenFile[]): Promise<Passage> {
    const { quote, page, line, isHit, shown } = request;
    if (isHit) return passageOfHit(quote, texts[0], line!);
    const all = await this.#search(
      texts,
      (hyphenated) => patternOf(quote, { hyphenated }),
      MOST_PLACES,
    );
    const matcher = quoteMatcher(quote);
    const passagesAt = (candidates: Candidate[]): Passage[] =>
      candidates.values().flatMap((at) => passageAt(at, matcher, quote.length))
        .take(PLACES_LISTED + 1).toArray();

    const anywhere = passagesAt(all);
    if (anywhere.length === 0) {
      throw new NotFound(`that quote is not in the input. ${await this.#nearest(quote, texts)}`);
    }
    const distance = (at: { line: number }): number => Math.abs(at.line - (line ?? at.line));
    const named = all.filter((at) =>
      distance(at) <= LINES_OFF && (page === null || pageOf(at)?.number === page)
    )
      .sort((a, b) => distance(a) - distance(b));
    const found = line === null && page === null ? anywhere : passagesAt(named);
    const nearest = found.filter((at) => distance(at) === distance(found[0]!));
    if (nearest.length === 1) return nearest[0]!;

    const shownOf = Map.groupBy(shown, ({ file }) => file);
    const wasShown = (at: Candidate): boolean =>
      (shownOf.get(at.file.name) ?? []).some(({ page, lines }) =>
        lines
          ? lines[0] <= at.line && at.line <= lines[1]
          : [pageOf(at)?.number, pageOf(at)?.name].includes(page)
      );
    const seen = passagesAt(named.filter(wasShown));
    if (seen.length === 1) return seen[0]!;
    const places = [seen, found, anywhere].find(({ length }) => length > 0)!;
    const listed = places.slice(0, PLACES_LISTED).map(placeOf).join("; ") +
      (places.length > PLACES_LISTED ? "; …" : "");
    const files = new Set(places.map(({ file }) => file));
    const fault = found.length === 0
      ? "is not at that place, but at"
      : `is in several ${files.size > 1 ? "files" : "places"}`;
    throw new Error(
      `that quote ${fault}: ${listed}. Pass the \`file\` and \`line\` that you mean.`,
    );
  }

  async #search(
    texts: OpenFile[],
    patternFor: (hyphenated: boolean) => string,
    most: number,
    caseSensitive = true,
  ): Promise<Candidate[]> {
    const found = [];
    for (const [hyphenated, group] of Map.groupBy(texts, ({ end }) => end < MAX_HYPHENATED_BYTES)) {
      const query = { regex: patternFor(hyphenated), multiline: true, caseSensitive };
      found.push(...await new Ripgrep(this.setup, query, this.signal).find(group, most));
    }
    return found.sort(([a], [b]) => a.file - b.file)
      .flatMap(([file, matches]) => matches.map((match) => ({ ...match, file })));
  }

  /** The text that shares the most words with the quote, among those that share the most in a row. */
  async #nearest(quote: string, texts: OpenFile[]): Promise<string> {
    const words = wordsOf(fold(quote).toLowerCase()).slice(0, 40);
    for (const size of PROBE_WORDS.filter((size) => size <= words.length)) {
      const probes = words.slice(size - 1).map((_, index) =>
        words.slice(index, index + size).join("")
      )
        .map((probe) => patternOf(probe, { hyphenated: false }));
      const found = await this.#search(texts, () => probes.join("|"), MOST_NEAR_PLACES, false);
      const scored = found.slice(0, 20 * MOST_NEAR_PLACES).map(({ file, lineStart, column }) => {
        const [at, reach] = [file.start + lineStart + column, new Blob([quote]).size + 20];
        const start = Math.max(file.start, at - reach);
        const near = fold(readSpan({ ...file, start, end: Math.min(file.end, at + reach + 20) }));
        const score = words.filter((word) => near.toLowerCase().includes(word.trim())).length;
        return { score, text: `The nearest text, in ${file.name}: ${excerpt(near, 600)}` };
      });
      if (scored.length > 0) {
        return scored.reduce((best, one) => one.score > best.score ? one : best).text;
      }
    }
    return "Copy it exactly, or cite a hit of search().";
  }
}

function pageOf({ file, lineStart }: Candidate): ReturnType<typeof pageAt> {
  return pageAt(file.pages, file.start + lineStart);
}

/** The quote where it starts on the candidate's line or, with `mayStartAbove`, overlaps that line. */
function passageAt(
  candidate: Candidate,
  matcher: ReturnType<typeof quoteMatcher>,
  length: number,
  { mayStartAbove = false } = {},
): Passage[] {
  const { file, line, lineStart, column } = candidate;
  const at = file.start + lineStart + column;
  const reach = 8 * length + 4 * AROUND_LENGTH;
  const before = readSpan({ ...file, start: Math.max(file.start, at - reach), end: at });
  const text = before +
    readSpan({ ...file, start: at, end: Math.min(file.end, at + reach + LINE_BYTES) });
  const lineEnd = (text + "\n").indexOf("\n", before.length);
  for (const { index, ...match } of matcher(text, mayStartAbove ? 0 : before.length)) {
    if (index > lineEnd) break;
    if (index + match.quote.length < before.length) continue;
    return [{ file: file.name, page: pageOf(candidate)?.number ?? null, line, ...match }];
  }
  return [];
}

/** Checks that a hit is at its place, since code could have made it up. */
function passageOfHit(text: string, file: OpenFile | undefined, line: number): Passage {
  const lineStart = file && offsetOfLine(file, line);
  // A hit's long lines are cut, perhaps inside a word, with a mark at the cut.
  const [quote = ""] = text.replace(/\S{0,40}…\S{0,40}/g, "…").split("…").sort((a, b) =>
    b.length - a.length
  );
  const [passage] = lineStart === undefined
    ? []
    : passageAt({ file: file!, line, lineStart, column: 0 }, quoteMatcher(quote), quote.length, {
      mayStartAbove: true,
    });
  if (passage) return passage;
  throw new Error("that hit is not at its place in the input. Cite a few words of it.");
}
