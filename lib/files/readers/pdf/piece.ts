/**
 * Text with its place on a page. Places are in points, turned so that the text runs from left to
 * right and `y` grows downwards.
 * @module
 */

export interface HorizontalRange {
  left: number;
  right: number;
}

/** Characters that follow each other with no wide gap, in one size and on one baseline. */
export interface Piece extends HorizontalRange {
  text: string;
  /** Of the baseline. */
  y: number;
  size: number;
  /** The file has a space before it. */
  followsSpace: boolean;
}

/** Pieces that read as one: a line of a paragraph, or of a table's cell. */
export interface Phrase extends HorizontalRange {
  pieces: Piece[];
  /** The baseline and the size of its main text, which is neither raised nor lowered. */
  y: number;
  size: number;
  length: number;
}

/** A rectangle in the page's own space, where `y` grows upwards. */
export type Box = [left: number, top: number, right: number, bottom: number];

export const [DOWN, SLANTED] = [3, 4];
/** Hebrew, Arabic and their neighbours. */
export const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
/** Chinese, Japanese and Korean, with their punctuation. */
export const EAST_ASIAN = /[\u2e80-\ud7af\uf900-\ufaff\ufe10-\ufe4f\uff00-\uff60]/;

/** `points` are x and y in turn, which a file may give in any order. */
export function around(points: ArrayLike<number>): Box {
  let [left, top, right, bottom] = [Infinity, -Infinity, -Infinity, Infinity];
  for (let at = 0; at < points.length; at += 2) {
    left = Math.min(left, points[at]!);
    right = Math.max(right, points[at]!);
    top = Math.max(top, points[at + 1]!);
    bottom = Math.min(bottom, points[at + 1]!);
  }
  return [left, top, right, bottom];
}

/** A `Box` as text in `direction` sees it. */
export function turned(
  box: ArrayLike<number>,
  direction: number,
): [number, number, number, number] {
  const [left, top, right, bottom] = [box[0]!, box[1]!, box[2]!, box[3]!];
  if (direction === 1) return [bottom, left, top, right];
  if (direction === 2) return [-right, bottom, -left, top];
  if (direction === DOWN) return [-top, -right, -bottom, -left];
  return [left, -top, right, -bottom];
}

export function overlap(a: HorizontalRange, b: HorizontalRange): number {
  return Math.min(a.right, b.right) - Math.max(a.left, b.left);
}
