/**
 * Splits text of any script into words, for the helpers that compare texts by their words.
 * @module
 */

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]`;

/** In scripts with no spaces, each character stands for a word. */
export const WORD = new RegExp(String.raw`${UNSPACED}|[[\p{L}\p{M}\p{N}]--${UNSPACED}]+`, "gv");
