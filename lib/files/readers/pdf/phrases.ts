/**
 * Joins pieces into phrases, and phrases into lines, and gives a phrase's text.
 * @module
 */

import bidiLibrary, { type Bidi } from "bidi-js";
import { lowered, raised } from "../notation.ts";
import { isOtherNumber, isSpace } from "./characters.ts";
import { type Phrase, type Piece, RIGHT_TO_LEFT } from "./piece.ts";

/** Gaps and distances are in parts of the font's size. */
const MAX_WORD_GAP = 1;
/** Columns of figures can stand closer than the words of a justified line. */
const MAX_FIGURE_GAP = 0.65;
const MAX_BASELINE_SHIFT = 0.55;

/** The package's types describe a module, but it exports the function itself. */
const newBidi = bidiLibrary as unknown as () => Bidi;
let bidi: Bidi | undefined;

/** In the order that the file draws them. */
export function phrasesOf(pieces: Piece[]): Phrase[] {
  const phrases: Phrase[] = [];
  for (const piece of pieces) {
    const { left, right, y, size, text } = piece;
    const phrase = { pieces: [piece], left, right, y, size, length: text.length };
    const last = phrases.at(-1);
    if (last && belongTogether(last, phrase)) absorb(last, phrase);
    else phrases.push(phrase);
  }
  return phrases;
}

function isLevel(a: Phrase, b: Phrase): boolean {
  const [small, large] = a.size < b.size ? [a.size, b.size] : [b.size, a.size];
  // A large initial or heading reaches several lines, and must not join them.
  return Math.abs(a.y - b.y) < MAX_BASELINE_SHIFT * Math.min(large, 1.7 * small);
}

function belongTogether(a: Phrase, b: Phrase): boolean {
  if (!isLevel(a, b)) return false;
  const [before, after] = a.left <= b.left ? [a, b] : [b, a];
  const [end, start] = [before.pieces.at(-1)!, after.pieces[0]!];
  const gap = (after.left - before.right) / Math.min(end.size, start.size);
  // Text that is drawn over other text, such as a long cell over its neighbour, stays apart.
  if (gap < -1.5 && Math.min(a.length, b.length) > 2) return false;
  const isFigures = /[\d)%—–]$/.test(end.text) && /^[\d(\p{Sc}—–-]/u.test(start.text);
  return gap < (isFigures ? MAX_FIGURE_GAP : MAX_WORD_GAP);
}

function absorb(phrase: Phrase, other: Phrase): void {
  const isMain = other.size > 1.1 * phrase.size
    ? other.length > 1 || phrase.length < 4
    : other.length > phrase.length && (other.size > 0.9 * phrase.size || other.length > 12);
  if (isMain) [phrase.y, phrase.size] = [other.y, other.size];
  for (const piece of other.pieces) phrase.pieces.push(piece);
  phrase.left = Math.min(phrase.left, other.left);
  phrase.right = Math.max(phrase.right, other.right);
  phrase.length += other.length;
}

/** From top to bottom, each from left to right, whatever the order that they were drawn in. */
export function linesOf(phrases: Phrase[]): Phrase[][] {
  const lines: Phrase[][] = [];
  let main: Phrase | undefined;
  for (const phrase of phrases.toSorted((a, b) => a.y - b.y)) {
    const isNew = !main || !isLevel(main, phrase);
    if (isNew) lines.push([]);
    if (isNew || phrase.size > 1.1 * main!.size) main = phrase;
    lines.at(-1)!.push(phrase);
  }
  return lines.map((line) => {
    const joined: Phrase[] = [];
    for (const phrase of line.sort((a, b) => a.left - b.left)) {
      const last = joined.at(-1);
      if (last && belongTogether(last, phrase)) absorb(last, phrase);
      else joined.push(phrase);
    }
    return joined;
  });
}

/** `direction` is that of most of the page. */
export function textOf(phrase: Phrase, direction: "ltr" | "rtl"): string {
  if (phrase.pieces.length === 1) return unshaped(phrase.pieces[0]!.text);
  const pieces = phrase.pieces.toSorted((a, b) => a.left - b.left);
  if (pieces.some(({ text }) => RIGHT_TO_LEFT.test(text))) {
    return rightToLeftText(pieces, phrase, direction);
  }
  let [text, run, right] = ["", "", -Infinity];
  let shown: ((text: string) => string) | undefined;
  for (const [at, piece] of pieces.entries()) {
    const next = notationOf(piece, phrase);
    if (next !== shown) [text, run, shown] = [text + (shown?.(run) ?? run), "", next];
    const isApart = isSpace(piece.left - right, phrase.size, piece.followsSpace, piece.text) ||
      (run !== "" && isOtherNumber(pieces[at - 1]!, piece));
    run += isApart ? ` ${piece.text}` : piece.text;
    right = Math.max(right, piece.right);
  }
  return (text + (shown?.(run) ?? run)).trim();
}

function notationOf(piece: Piece, main: Phrase): ((text: string) => string) | undefined {
  const rise = (main.y - piece.y) / main.size;
  const isSmall = piece.size < 0.92 * main.size;
  if (piece.text.length > 20 || piece.size > 1.1 * main.size) return;
  if (rise > (isSmall ? 0.17 : 0.27)) return raised;
  if (isSmall && rise < -0.1) return lowered;
}

/**
 * A PDF holds such text as it is seen. Unicode's algorithm, run on that, gives the reading order.
 */
function rightToLeftText(pieces: Piece[], phrase: Phrase, direction: "ltr" | "rtl"): string {
  /** What is drawn as one shape, such as a letter with its marks, keeps its own order. */
  const shapes: string[] = [];
  let last: Piece | undefined;
  for (const piece of pieces.sort((a, b) => a.left + a.right - b.left - b.right)) {
    if (last && isSpace(piece.left - last.right, phrase.size, false, "a")) shapes.push(" ");
    const isMark = /^\p{M}/u.test(piece.text);
    if (last && (isMark || (piece.left === last.left && piece.right === last.right))) {
      shapes[shapes.length - 1] = isMark ? shapes.at(-1) + piece.text : piece.text + shapes.at(-1);
    } else shapes.push(...notationOf(piece, phrase)?.(piece.text) ?? piece.text);
    if (!isMark) last = piece;
  }
  bidi ??= newBidi();
  const seen = shapes.map((shape) => shape[0]).join("");
  const isMixed = /[a-z]/i.test(seen);
  const levels = bidi.getEmbeddingLevels(seen, isMixed ? direction : "rtl");
  return unshaped(bidi.getReorderedIndices(seen, levels).map((at) => shapes[at]).join("").trim());
}

/** Arabic letters have a code for each of their shapes, which no one types in a search. */
function unshaped(text: string): string {
  return text.replace(/[\ufb1d-\ufdff\ufe70-\ufefc]+/g, (shapes) => shapes.normalize("NFKC"));
}
