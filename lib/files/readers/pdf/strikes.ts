/**
 * Finds the lines that are drawn through text, as in a contract's redline. A PDF has no such style.
 * @module
 */

import { PATH_OBJECT, type Pdfium } from "./pdfium.ts";
import { type HorizontalRange, overlap, type Piece } from "./piece.ts";

export interface Rule extends HorizontalRange {
  y: number;
}

/** In points. The bounds of a stroked line include twice its width. */
const MAX_THICKNESS = 3;
/** Above the baseline, in parts of the font's size. An underline is lower. */
const RISE = { least: 0.15, most: 0.5 };
/** A table's rule or a chart's grid line runs on beyond any text that it meets. */
const LEAST_COVERED = 0.8;
/** The widest space after a word, in parts of the font's size. */
const SPACE = 0.6;
/** Some files draw a hyphen as a line, which is no wider than this. */
const HYPHEN = 0.42;
/** A page with more is a drawing. */
const MAX_RULES = 2000;

/** `pieces` are those that run from left to right. */
export function strikesOn(engine: Pdfium, page: number, pieces: Piece[]): Rule[] {
  const { api } = engine;
  const rules: Rule[] = [];
  for (let at = api.FPDFPage_CountObjects(page); at-- > 0;) {
    const object = api.FPDFPage_GetObject(page, at);
    if (api.FPDFPageObj_GetType(object) !== PATH_OBJECT) continue;
    const [left, bottom, right, top] = engine.boundsOf(object);
    if (top - bottom < MAX_THICKNESS && right - left > MAX_THICKNESS) {
      if (rules.push({ left, right, y: -(top + bottom) / 2 }) > MAX_RULES) return [];
    }
  }
  return rules.filter((rule) => {
    let covered = 0;
    for (const piece of pieces) {
      if (!isThrough(rule, piece)) continue;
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
