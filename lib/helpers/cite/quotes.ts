/**
 * Finds a quote in the input. The match is exact, but for white space, ligatures, quote marks and
 * hyphens at the ends of lines: anything looser would let a wrong quote through.
 * @module
 */

import type { Passage } from "../../core/sources.ts";
import { excerpt, listOf } from "../../core/text.ts";
import type { OpenFile } from "../../files/file.ts";
import { type HelperSetup, withinTime } from "../setup.ts";
import { offsetOfLine, pageAt } from "../../files/places.ts";
import { type Match, Ripgrep } from "../search/ripgrep.ts";
import { readSpan } from "../../files/spans.ts";

interface QuoteRequest {
  quote: string;
  /** Where a hit of `search` says that it is. */
  line: number | null;
  /** The pages that the code has looked at, the latest first. */
  seenPages: [file: number, page: number][];
}

const AROUND_BYTES = 400;
/** Of a quote that a file repeats, so many places are weighed. */
const MOST_PLACES = 200;
/** A larger file is a log or a table, which nobody has hyphenated, and a plain pattern is faster. */
const MAX_HYPHENATED_BYTES = 20e6;
const WORDS_PER_PROBE = 3;

const HYPHEN = String.raw`[\x2d\u00ad\u2010\u2011]`;
const LINE_END = String.raw`[ \r]*\n\s*`;
/** Each matches what may stand in the input for its key. Both ripgrep and V8 read them. */
const EQUIVALENTS: Record<string, string> = {
  " ": String.raw`\s+`,
  "'": String.raw`['\u2018\u2019\u201a\u201b\u2032]`,
  '"': String.raw`["\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb]`,
  "-": `${HYPHEN}(?:${LINE_END})?`,
};
const LIGATURES: Record<string, string> = { ffi: "ﬃ", ffl: "ﬄ", ff: "ﬀ", fi: "ﬁ", fl: "ﬂ" };

function fold(text: string): string {
  return text.replace(/[ﬀ-ﬄ]/g, (ligature) => ligature.normalize("NFKC"))
    .replace(new RegExp(EQUIVALENTS["'"]!, "g"), "'")
    .replace(new RegExp(EQUIVALENTS['"']!, "g"), '"')
    .replace(new RegExp(String.raw`(?<=\p{L})${HYPHEN}${LINE_END}(?=\p{L})`, "gu"), "-")
    .replace(new RegExp(HYPHEN, "g"), "-").replace(/\s+/g, " ").trim();
}

function patternOf(quote: string, { hyphenated }: { hyphenated: boolean }): string {
  const split = hyphenated ? `(?:${HYPHEN}${LINE_END})?` : "";
  const tokens = fold(quote).match(/ff[il]|f[fil]|./gsu)!;
  return tokens.map((token, index) => {
    const isInWord = /\p{L}/u.test(token) && /\p{L}/u.test(tokens[index + 1] ?? "");
    const ligature = LIGATURES[token];
    const pattern = ligature
      ? `(?:${[...token].join(split)}|${ligature}${token.length > 2 ? `|ﬀ${token[2]}` : ""})`
      : EQUIVALENTS[token] ?? token.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
    return isInWord ? pattern + split : pattern;
  }).join("");
}

export async function findQuote(
  request: QuoteRequest,
  texts: OpenFile[],
  setup: HelperSetup,
  signal: AbortSignal,
): Promise<Passage> {
  return await withinTime(setup, signal, async (signal) => {
    const finder = new QuoteFinder(setup, signal);
    return request.line === null
      ? await finder.find(request, texts)
      : finder.check(request.quote, texts[0], request.line);
  });
}

class QuoteFinder {
  constructor(
    private readonly setup: HelperSetup,
    private readonly signal: AbortSignal,
  ) {}

  async find({ quote, seenPages }: QuoteRequest, texts: OpenFile[]): Promise<Passage> {
    const found = await this.#search(texts, (hyphenated) => patternOf(quote, { hyphenated }));
    if (found.size === 0) {
      throw new Error(`that quote is not in the input. ${await this.#nearest(quote, texts)}`);
    }
    if (found.size > 1) {
      const names = listOf([...found.keys()].map(({ name }) => name));
      throw new Error(`that quote is in several files (${names}): pass one as \`file\`.`);
    }
    const [content, matches] = [...found][0]!;
    const pageOf = (match: Match): number | null => this.#pageAt(content, match.lineStart);
    // A figure that a report repeats is cited where the model has read it.
    const seen = seenPages.filter(([file]) => file === content.file)
      .map(([, page]) => matches.find((match) => pageOf(match) === page));
    const match = seen.find(Boolean) ?? matches[0]!;
    const passage = this.#passage(content, match.lineStart + match.column, quote);
    if (passage) return { ...passage, page: pageOf(match), line: match.line };
    throw new Error("that quote is spread over too much white space. Cite a shorter part.");
  }

  /** For a hit of `search`, which code could also have made up. */
  check(text: string, content: OpenFile | undefined, line: number): Passage {
    const offset = content && offsetOfLine(content, line);
    // A hit's long lines are cut, with a mark at the cut.
    const [quote = ""] = text.split("…").sort((a, b) => b.length - a.length);
    const passage = offset !== undefined && fold(quote) &&
      this.#passage(content!, offset, quote, { isInside: true });
    if (passage) return { ...passage, page: this.#pageAt(content!, offset), line };
    throw new Error("that hit is not at its place in the input. Cite a few words of it.");
  }

  /** The quote must start at `offset`, or with `isInside` overlap the line that starts there. */
  #passage(
    content: OpenFile,
    offset: number,
    quote: string,
    { isInside = false } = {},
  ): Omit<Passage, "page" | "line"> | undefined {
    const reach = 8 * quote.length + (isInside ? 2 ** 16 : 4 * AROUND_BYTES);
    const at = content.start + offset;
    const before = readSpan({ ...content, start: Math.max(content.start, at - reach), end: at });
    const text = before +
      readSpan({ ...content, start: at, end: Math.min(content.end, at + reach) });
    const lineEnd = text.includes("\n", before.length)
      ? text.indexOf("\n", before.length)
      : Infinity;
    const pattern = new RegExp(patternOf(quote, { hyphenated: true }), "gu");
    pattern.lastIndex = isInside ? 0 : before.length;
    for (let match; (match = pattern.exec(text)) && match.index <= lineEnd;) {
      const [start, end] = [match.index, match.index + match[0].length];
      pattern.lastIndex = start + 1;
      if (end < before.length) continue;
      return {
        file: content.name,
        quote: match[0],
        before: text.slice(Math.max(0, start - AROUND_BYTES), start).toWellFormed(),
        after: text.slice(end, end + AROUND_BYTES).toWellFormed(),
      };
    }
  }

  #pageAt(content: OpenFile, offset: number): number | null {
    return pageAt(content.pages, content.start + offset)?.number ?? null;
  }

  async #search(
    texts: OpenFile[],
    patternFor: (hyphenated: boolean) => string,
    caseSensitive = true,
  ): Promise<Map<OpenFile, Match[]>> {
    const found = new Map<OpenFile, Match[]>();
    for (const [hyphenated, group] of Map.groupBy(texts, ({ end }) => end < MAX_HYPHENATED_BYTES)) {
      const query = { regex: patternFor(hyphenated), multiline: true, caseSensitive };
      const scan = await new Ripgrep(this.setup, query, this.signal).find(group, MOST_PLACES);
      for (const [content, matches] of scan) found.set(content, matches);
    }
    return found;
  }

  /** The text that shares the most words with the quote, among those that share a few in a row. */
  async #nearest(quote: string, texts: OpenFile[]): Promise<string> {
    const words = fold(quote).split(" ");
    const size = words.length > 2 * WORDS_PER_PROBE ? WORDS_PER_PROBE : 1;
    const probes = words.slice(0, 40).map((_, index) => words.slice(index, index + size).join(" "))
      .filter((probe) => probe.length >= 5).map((probe) => patternOf(probe, { hyphenated: false }));
    const found = probes.length > 0 ? await this.#search(texts, () => probes.join("|"), false) : [];
    let best = { score: 0, text: "Copy it exactly, or cite a hit of search()." };
    for (const [content, matches] of [...found].slice(0, MOST_PLACES)) {
      for (const { lineStart, column } of matches) {
        const at = content.start + lineStart + column;
        const start = Math.max(content.start + lineStart, at - quote.length);
        const end = Math.min(content.end, at + quote.length + 40);
        const near = fold(readSpan({ ...content, start, end }));
        const score = words.filter((word) =>
          near.toLowerCase().includes(word.toLowerCase())
        ).length;
        if (score <= best.score) continue;
        best = { score, text: `The nearest text, in ${content.name}: ${excerpt(near, 400)}` };
      }
    }
    return best.text;
  }
}
