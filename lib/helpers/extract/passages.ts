/**
 * Ranks the passages of a long document for a field: by the field's pattern if it has one, and then
 * by BM25 on the words of its name and description.
 * @module
 */

import { WORD } from "../words.ts";
import type { TextRange } from "./document.ts";

const PASSAGE_LENGTH = 1200;
/** A crude stem, which joins "employees" and "employed" in any language with endings. */
const STEM_LENGTH = 6;
const BM25 = { k1: 1.2, b: 0.75 };

export interface RankedPassage {
  range: TextRange;
  /** From 1. */
  firstLine: number;
  lastLine: number;
  /** How often it has each of the terms that some field has. */
  counts: Map<string, number>;
}

/** Stems, and pairs of them, since a phrase says more than its words. */
export function termsOf(text: string): string[] {
  const stems =
    text.toLowerCase().match(WORD)?.map((word) =>
      word.replace(/(?<=...)s$/, "").slice(0, STEM_LENGTH)
    ) ?? [];
  return stems.concat(stems.slice(1).map((stem, n) => `${stems[n]} ${stem}`));
}

/** Cuts at the ends of lines, where they are near enough. */
export function passagesOf(text: string, terms: Set<string>): RankedPassage[] {
  const passages: RankedPassage[] = [];
  for (let [start, firstLine] = [0, 1]; start < text.length;) {
    const lineEnd = text.slice(start + PASSAGE_LENGTH, start + 2 * PASSAGE_LENGTH).indexOf("\n");
    const end = Math.min(text.length, start + PASSAGE_LENGTH + lineEnd + 1);
    const own = text.slice(start, end);
    const counts = new Map<string, number>();
    for (const term of termsOf(own)) {
      if (terms.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    }
    const next = firstLine + own.split("\n").length - 1;
    passages.push({
      range: [start, end],
      firstLine,
      lastLine: next - Number(own.endsWith("\n")),
      counts,
    });
    [start, firstLine] = [end, next];
  }
  return passages;
}

/** The best first, without those that share nothing with the field. `lines` match its pattern. */
export function rank(
  passages: RankedPassage[],
  { terms, lines }: { terms: string[]; lines: number[] },
): RankedPassage[] {
  const weights = [...new Set(terms)].map((term): [string, number] => {
    const having = passages.filter(({ counts }) => counts.has(term)).length;
    return [term, Math.log(1 + (passages.length - having + 0.5) / (having + 0.5))];
  });
  const matches = new Set(lines);
  const scored = passages.map((passage) => {
    const { counts, range: [start, end], firstLine, lastLine } = passage;
    const damping = BM25.k1 * (1 - BM25.b + BM25.b * (end - start) / PASSAGE_LENGTH);
    const score = weights.reduce((sum, [term, weight]) => {
      const count = counts.get(term) ?? 0;
      return sum + weight * count / (count + damping);
    }, 0);
    let isMatch = false;
    for (let line = firstLine; line <= lastLine; line++) isMatch ||= matches.has(line);
    return { passage, score, isMatch };
  });
  return scored.filter(({ score, isMatch }) => score > 0 || isMatch)
    .sort((a, b) => Number(b.isMatch) - Number(a.isMatch) || b.score - a.score)
    .map(({ passage }) => passage);
}

/** In order, with those that meet made one. Each gains some lines, for a table's head or a sentence's end. */
export function joined(text: string, ranges: TextRange[]): TextRange[] {
  const reach = PASSAGE_LENGTH / 4;
  const whole: TextRange[] = [];
  for (const [from, to] of ranges.toSorted(([a], [b]) => a - b)) {
    const lead = text.slice(Math.max(0, from - reach), from);
    const start = from - lead.length + (from > reach ? lead.indexOf("\n") + 1 : 0);
    const tail = text.slice(to, to + reach);
    const end = to + (tail.lastIndexOf("\n") + 1 || tail.length);
    if (whole.length > 0 && start <= whole.at(-1)![1]) whole.at(-1)![1] = end;
    else whole.push([start, end]);
  }
  return whole;
}
