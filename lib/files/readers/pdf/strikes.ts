/**
 * Finds the lines that are drawn through text, as in a contract's redline. A PDF has no such style.
 * @module
 */

import { type Box, type HorizontalRange, overlap, type Piece, SLANTED, turned } from "./piece.ts";

export interface Rule extends HorizontalRange {
  y: number;
}

/** Above the baseline, in parts of the font's size. An underline is lower. */
const RISE = { least: 0.15, most: 0.5 };
/** A table's rule or a chart's grid line runs on beyond any text that it meets. */
const LEAST_COVERED = 0.8;
/** The widest space after a word, in parts of the font's size. */
const SPACE = 0.6;
/** Some files draw a hyphen as a line, which is no wider than this. */
const HYPHEN = 0.42;
/** A row of dashes or other signs may lie on a line. */
const ORNAMENT = /^[^\p{L}\p{N}]{5,}$/u;
/** A page with more is a drawing. */
const MAX_RULES = 2000;

/** The strikes among a page's lines, for each direction that its text runs in. */
export function strikesAmong(lines: Box[], byDirection: Piece[][]): Rule[][] {
  return byDirection.map((pieces, direction) => {
    if (pieces.length === 0 || direction === SLANTED) return [];
    const rules = lines.map((line) => turned(line, direction))
      .filter(([left, top, right, bottom]) => right - left > bottom - top)
      .map(([left, top, right, bottom]) => ({ left, right, y: (top + bottom) / 2 }));
    return rules.length > MAX_RULES ? [] : through(rules, pieces);
  });
}

function through(rules: Rule[], pieces: Piece[]): Rule[] {
  return rules.filter((rule) => {
    let covered = 0;
    for (const piece of pieces) {
      if (!isThrough(rule, piece) || ORNAMENT.test(piece.text)) continue;
      const withSpace = { left: piece.left, right: piece.right + SPACE * piece.size };
      covered += Math.max(0, overlap(rule, withSpace));
    }
    return covered >= LEAST_COVERED * (rule.right - rule.left);
  });
}

export function isStruck(strikes: Rule[], letter: Omit<Piece, "text" | "followsSpace">): boolean {
  const middle = (letter.left + letter.right) / 2;
  return strikes.some((rule) =>
    rule.left < middle && middle < rule.right && isThrough(rule, letter)
  );
}

function isThrough(rule: Rule, { y, size }: Pick<Piece, "y" | "size">): boolean {
  const rise = (y - rule.y) / size;
  return rise > RISE.least && rise < RISE.most && rule.right - rule.left > HYPHEN * size;
}
