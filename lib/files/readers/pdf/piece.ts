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

/** Hebrew, Arabic and their neighbours. */
export const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
/** Chinese, Japanese and Korean, with their punctuation. */
export const EAST_ASIAN = /[\u2e80-\ud7af\uf900-\ufaff\ufe10-\ufe4f\uff00-\uff60]/;

export function overlap(a: HorizontalRange, b: HorizontalRange): number {
  return Math.min(a.right, b.right) - Math.max(a.left, b.left);
}
