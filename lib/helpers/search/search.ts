/**
 * Counts the matching lines of every file, and shows the first of them in the order of the files.
 * @module
 */

import { countOf, formatCount } from "../../core/text.ts";
import type { OpenFile } from "../../files/file.ts";
import { type HelperSetup, MAX_ANSWER_BYTES, withinTime } from "../setup.ts";
import { headingOf } from "./heading.ts";
import { passagesOf } from "./passages.ts";
import { linePattern, wrappedPattern } from "./pattern.ts";
import { type Match, Ripgrep } from "./ripgrep.ts";

export interface SearchRequest {
  pattern: string;
  caseSensitive: boolean;
  /** Lines on each side of a match. */
  around: number;
  /** How many matching lines to show. Null is all. */
  limit: number | null;
}

/** The matches of one file. */
interface Found {
  content: OpenFile;
  count: number;
  /** The file's first matches, once they have been looked for. */
  matches?: Match[];
}

const MAX_SHOWN = 500_000;
/** More hits than this are for code to count, and not for the model to read. */
const MAX_WITH_HEADING = 200;
/**
 * With this few files, matches are listed before they are counted, which often saves a second pass.
 */
const FEW_FILES = 4;
/** Matches bad UTF-8: a lead byte with no continuation, or a continuation byte with no lead. */
const NOT_UTF8 = String.raw`(?-u:[\xC0-\xFF]([ -~]|$)|[ -~][\x80-\xBF])`;

export async function search(
  request: SearchRequest,
  texts: OpenFile[],
  setup: HelperSetup,
  signal: AbortSignal,
): Promise<{ json: string; notes: string[] }> {
  return await withinTime(setup, signal, async (signal) => {
    const searcher = new Searcher(request, { setup, signal });
    const found = await searcher.count(texts);
    const hits = await searcher.show(found);
    const counts = found.map(({ content, count }) => [content.name, count]);
    return {
      json: `{"counts":${JSON.stringify(counts)},"hits":[${hits}]}`,
      notes: /[^ -~\s]/.test(request.pattern) ? await searcher.otherEncodings(texts) : [],
    };
  });
}

interface SearchTools {
  setup: HelperSetup;
  signal: AbortSignal;
}

class Searcher {
  readonly #request: SearchRequest;
  readonly #tools: SearchTools;
  readonly #limit: number;

  constructor(request: SearchRequest, tools: SearchTools) {
    this.#request = request;
    this.#tools = tools;
    this.#limit = Math.min(request.limit ?? Infinity, MAX_SHOWN + 1);
  }

  async count(texts: OpenFile[]): Promise<Found[]> {
    const found: Found[] = [];
    for (const [ripgrep, group] of this.#byPattern(texts)) {
      const first = texts.length <= FEW_FILES ? await ripgrep.find(group, this.#limit + 1) : null;
      const isFull = (content: OpenFile): boolean =>
        (first!.get(content)?.length ?? 0) > this.#limit;
      const counted = await ripgrep.count(first ? group.filter(isFull) : group);
      for (const content of group) {
        const matches = first?.get(content);
        const count = counted.get(content) ?? matches?.length;
        if (count) found.push({ content, count, matches });
      }
    }
    return found.sort((a, b) => a.content.file - b.content.file);
  }

  /** Each hit as JSON. */
  async show(found: Found[]): Promise<string[]> {
    let left = this.#limit;
    const shown = found.flatMap((one) => {
      const count = Math.min(one.count, left);
      left -= count;
      return count > 0 ? { ...one, count } : [];
    });
    if (this.#limit - left > MAX_SHOWN) throw tooMuch(found);

    const unknown = new Map(shown.filter((one) => !one.matches).map((one) => [one.content, one]));
    const most = shown.reduce((most, { count }) => Math.max(most, count), 0);
    for (const [ripgrep, group] of this.#byPattern([...unknown.keys()])) {
      for (const [content, matches] of await ripgrep.find(group, most)) {
        unknown.get(content)!.matches = matches;
      }
    }

    const { around } = this.#request;
    const hits: string[] = [];
    let bytes = 0;
    for (const { content, count, matches = [] } of shown) {
      const mayRunOn = content.format.wrapsLines || linePattern(this.#request.pattern).multiline;
      const reach = { before: around, after: around + Number(mayRunOn), merge: around > 0 };
      for (const excerpt of passagesOf(content, content.pages, matches.slice(0, count), reach)) {
        const { page, line, text, focus } = excerpt;
        const heading = hits.length < MAX_WITH_HEADING ? headingOf(content, excerpt) : "";
        hits.push(JSON.stringify([content.name, page, line, text, heading, focus]));
        if ((bytes += hits.at(-1)!.length) > MAX_ANSWER_BYTES) throw tooMuch(found);
      }
    }
    return hits;
  }

  /** In a file that is not UTF-8, a letter such as é would be missed in silence. */
  async otherEncodings(texts: OpenFile[]): Promise<string[]> {
    const { setup, signal } = this.#tools;
    const query = { regex: NOT_UTF8, multiline: false, caseSensitive: true };
    const found = await new Ripgrep(setup, query, signal).find(texts, 1);
    const [first, ...others] = texts.filter((content) => found.has(content));
    if (!first) return [];
    const more = others.length > 0 ? ` (and ${countOf(others.length, "other file")})` : "";
    return [
      `${first.name}${more} holds bytes that are not UTF-8, so letters outside ASCII may ` +
      "be missed there (--encoding names another encoding)",
    ];
  }

  #byPattern(texts: OpenFile[]): [Ripgrep, OpenFile[]][] {
    const { pattern, caseSensitive } = this.#request;
    const { setup, signal } = this.#tools;
    return [...Map.groupBy(texts, ({ format }) => format.wrapsLines)].map(([isWrapped, group]) => {
      const query = { ...(isWrapped ? wrappedPattern : linePattern)(pattern), caseSensitive };
      return [new Ripgrep(setup, query, signal), group];
    });
  }
}

function tooMuch(found: Found[]): Error {
  const total = formatCount(found.reduce((sum, { count }) => sum + count, 0));
  return new Error(
    `${total} lines match, which is too much to return. Lower \`limit\` or \`around\`, or narrow ` +
      "the pattern; .total and .files count every match whatever the limit.",
  );
}
