/**
 * Parts a page that is set in columns, such as a paper, into regions to be read one after another.
 * A table has columns too, but is read across. Two things tell them apart: the file draws a column
 * of prose whole before it begins the next, and its lines are long.
 * @module
 */

import type { Phrase } from "./piece.ts";

const MIN_PROSE_LINES = 5;
const MAX_CUTS_TRIED = 40;
const MAX_DEPTH = 12;

/** Phrases that are drawn one after another, on one side of an upright cut. */
interface Stretch {
  side: "left" | "right" | "across";
  phrases: Phrase[];
  top: number;
  bottom: number;
}

/** `phrases` are in the order that the file draws them. */
export function regionsOf(phrases: Phrase[], depth = 0): Phrase[][] {
  if (depth > MAX_DEPTH) return [phrases];
  let best: { cut: number; pair: [Stretch, Stretch]; size: number } | undefined;
  for (const cut of cutsIn(phrases)) {
    const stretches = stretchesOf(phrases, cut);
    for (let at = 1; at < stretches.length; at++) {
      const pair: [Stretch, Stretch] = [stretches[at - 1]!, stretches[at]!];
      const size = pair[0].phrases.length + pair[1].phrases.length;
      if (size > (best?.size ?? MIN_PROSE_LINES) && areColumns(...pair)) best = { cut, pair, size };
    }
  }
  if (!best) return [phrases];

  const { cut, pair: [first, second] } = best;
  const [top, bottom] = [Math.min(first.top, second.top), Math.max(first.bottom, second.bottom)];
  const regions = Object.groupBy(phrases, (phrase) => {
    if (phrase.y < top - phrase.size / 2) return "above";
    return phrase.y > bottom + phrase.size / 2 ? "below" : sideOf(phrase, cut);
  });
  return (["above", first.side, second.side, "across", "below"] as const)
    .flatMap((name) => regions[name] ? regionsOf(regions[name], depth + 1) : []);
}

/** Just beside the edges that several lines of prose share. */
function cutsIn(phrases: Phrase[]): number[] {
  const counts = new Map<number, number>();
  for (const { left, right } of phrases.filter(isProse)) {
    for (const cut of [Math.round(left) - 3, Math.round(right) + 3]) {
      counts.set(cut, (counts.get(cut) ?? 0) + 1);
    }
  }
  return [...counts].filter(([, count]) => count > 1).sort((a, b) => b[1] - a[1])
    .slice(0, MAX_CUTS_TRIED).map(([cut]) => cut);
}

function sideOf({ left, right }: Phrase, cut: number): Stretch["side"] {
  return right <= cut ? "left" : left >= cut ? "right" : "across";
}

function stretchesOf(phrases: Phrase[], cut: number): Stretch[] {
  const stretches: Stretch[] = [];
  for (const phrase of phrases) {
    const side = sideOf(phrase, cut);
    if (stretches.at(-1)?.side !== side) {
      stretches.push({ side, phrases: [], top: Infinity, bottom: -Infinity });
    }
    const stretch = stretches.at(-1)!;
    stretch.phrases.push(phrase);
    stretch.top = Math.min(stretch.top, phrase.y);
    stretch.bottom = Math.max(stretch.bottom, phrase.y);
  }
  return stretches;
}

function isProse({ left, right, size, length }: Phrase): boolean {
  return right - left > 9 * size && length > 9;
}

function areColumns(a: Stretch, b: Stretch): boolean {
  if (a.side === "across" || b.side === "across") return false;
  if (Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) < a.phrases[0]!.size) return false;
  const [proseA, proseB] = [a, b].map(({ phrases }) => phrases.filter(isProse).length);
  if (Math.max(proseA!, proseB!) < MIN_PROSE_LINES) return false;
  if (2 * proseA! > a.phrases.length && 2 * proseB! > b.phrases.length) return true;
  // One side holds figures. If they stand on the lines of the other side, that holds their labels.
  const [prose, other] = proseA! / a.phrases.length > proseB! / b.phrases.length ? [a, b] : [b, a];
  const lines = new Set(prose.phrases.map(({ y }) => Math.round(y)));
  const level = other.phrases.filter(({ y }) =>
    lines.has(Math.floor(y)) || lines.has(Math.ceil(y))
  );
  return other.phrases.length > MIN_PROSE_LINES && 2 * level.length < other.phrases.length;
}
