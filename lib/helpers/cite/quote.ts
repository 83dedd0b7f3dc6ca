/**
 * Matches a quote. The match is exact, but for white space, ligatures, quote marks, composed letters
 * and hyphens at the ends of lines: anything looser would let a wrong quote through.
 * @module
 */

import type { Passage } from "../../core/sources.ts";
import { eitherComposed } from "../search/pattern.ts";

/** How much of the text on each side of a quote is kept with it. */
export const AROUND_LENGTH = 400;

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

/** The scripts that put no space between words, with their punctuation. */
const UNSPACED = String
  .raw`[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}\p{sc=Tibt}\uff01-\uff0f\uff1a-\uff1f]`;
const IS_UNSPACED = new RegExp(UNSPACED, "u");
const LETTER = String.raw`[[\p{L}\p{M}]--${UNSPACED}]`;
const IN_WORD = String.raw`[${LETTER}\p{Nd}]`;
const INVISIBLE = String.raw`[\u200b-\u200d\u2060]`;
const IN_NUMBER = String.raw`[.,'\/\u2044\u2019\u00a0\u202f]`;
/** A number's sign. A dash after a word or a number, as in 2019-2020, is not one. */
const SIGN = String.raw`(?<![\p{L}\p{N}%\)\-])[\-+\u2212\u2013]`;
/** Each matches, with no width, at a point inside a word or a number. */
const INSIDE = new RegExp(
  [
    `(?<=${IN_WORD})(?=${IN_WORD})`,
    String.raw`(?<=\d)(?=${IN_NUMBER}\d)|(?<=\d${IN_NUMBER})(?=\d)|(?<=(?<![\p{L}.])\.)(?=\d)`,
    String.raw`(?<=${SIGN})(?=[\p{Sc}.]?\d)|(?<=${SIGN}\p{Sc})(?=\d)`,
    String.raw`(?<=\d)(?=[\u00bc-\u00be\u2150-\u215e])`,
    // A time, and the power in 10⁶. After any other number, a raised digit marks a footnote.
    String
      .raw`(?<=(?<!:)\b\d\d?)(?=:\d\d\b)|(?<=\b\d\d?:)(?=\d\d\b)|(?<=\b10)(?=[\u00b2\u00b3\u00b9\u2070-\u207b])`,
    // Thousands that a space sets apart, as in 1 200. In a log, 502 166 is two numbers.
    String
      .raw`(?<=(?<![\w.,:\/\-])\d\d? )(?=\d{3}(?!\d|,\d{3}))|(?<=(?<![\w.,:\/\-])\d\d?)(?= \d{3}(?!\d|,\d{3}))`,
    `(?<=${LETTER})(?=${INVISIBLE}${LETTER})|(?<=${LETTER}${INVISIBLE})(?=${LETTER})`,
    // "non-profit" and "can't" are words, but "Acme's" holds the word "Acme".
    `(?<=${LETTER})(?=${HYPHEN}(?:${LINE_END})?${LETTER})`,
    `(?<=${LETTER}${HYPHEN}(?:${LINE_END})?)(?=${LETTER})`,
    String.raw`(?<=${LETTER})(?=['\u2019]t\b)`,
  ].join("|"),
  "vy",
);

export function fold(text: string): string {
  return text.normalize().replace(/[ﬀ-ﬄ]/g, (ligature) => ligature.normalize("NFKC"))
    .replace(new RegExp(EQUIVALENTS["'"]!, "g"), "'")
    .replace(new RegExp(EQUIVALENTS['"']!, "g"), '"')
    .replace(new RegExp(String.raw`(?<=\p{L})${HYPHEN}${LINE_END}(?=\p{L})`, "gu"), "-")
    .replace(new RegExp(HYPHEN, "g"), "-").replace(/\s+/g, " ").trim()
    .replace(new RegExp(`(?<=${UNSPACED}) (?=${UNSPACED})`, "gu"), "");
}

/** The words of a folded text, each with any space after it. A character of Chinese is a word. */
export function wordsOf(folded: string): string[] {
  return folded.match(new RegExp(`(?:${UNSPACED}|[[^ ]--${UNSPACED}]+) ?`, "gv")) ?? [];
}

/** For ripgrep or V8. With `hyphenated`, a word may be broken at the end of a line. */
export function patternOf(quote: string, { hyphenated }: { hyphenated: boolean }): string {
  const split = hyphenated ? `(?:${HYPHEN}${LINE_END})?` : "";
  const tokens = fold(quote).match(/ff[il]|f[fil]|./gsu) ?? [];
  return tokens.map((token, index) => {
    const next = tokens[index + 1] ?? "";
    const ligature = LIGATURES[token];
    const pattern = ligature
      ? `(?:${[...token].join(split)}|${ligature}${token.length > 2 ? `|ﬀ${token[2]}` : ""})`
      : EQUIVALENTS[token] ?? eitherComposed(token.replace(/[\\^$.*+?()[\]{}|]/, "\\$&"));
    if (next && (IS_UNSPACED.test(token) || IS_UNSPACED.test(next))) {
      return token === " " || next === " " ? pattern : String.raw`${pattern}\s*`;
    }
    return /\p{L}/u.test(token) && /\p{L}/u.test(next) ? pattern + split : pattern;
  }).join("");
}

export interface QuoteMatch extends Pick<Passage, "quote" | "before" | "after"> {
  index: number;
}

/** Gives a function that lists the matches in a text, from an index on. None cuts a word or a number. */
export function quoteMatcher(
  quote: string,
): (text: string, from?: number) => Generator<QuoteMatch> {
  const pattern = new RegExp(patternOf(quote, { hyphenated: true }) || "[]", "gu");
  return function* (text, from = 0) {
    const isInside = (index: number): boolean => (INSIDE.lastIndex = index, INSIDE.test(text));
    for (let match; (pattern.lastIndex = from, match = pattern.exec(text));) {
      const { 0: found, index } = match;
      const end = index + found.length;
      from = index + ([...found.slice(0, 2)][0]!).length;
      if (isInside(index) || isInside(end)) continue;
      const before = text.slice(Math.max(0, index - AROUND_LENGTH), index).toWellFormed();
      yield {
        index,
        quote: found,
        before,
        after: text.slice(end, end + AROUND_LENGTH).toWellFormed(),
      };
    }
  };
}
