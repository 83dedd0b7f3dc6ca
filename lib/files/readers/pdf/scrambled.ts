/**
 * A font's table can name the wrong letter for each shape, which gives text that no search finds.
 * The shapes keep their widths, though, and in no true font is an i or an l wider than an m or an n.
 * @module
 */

const NARROW = new Set("il");
const WIDE = new Set("dhmnouw");
/** A single letter may be stretched or squeezed. */
const LEAST_SIGHTINGS = 5;
const MARGIN = 1.25;

/** Of one font on one page. Widths are in parts of the font's size. */
export class LetterWidths {
  /** The least width of each narrow letter, and the greatest of each wide one. */
  readonly #letters = new Map<string, { width: number; count: number }>();
  #lastLeft = NaN;

  add(letter: string, left: number, width: number): void {
    // Each letter of a ligature such as ffi has the place and the width of the whole.
    const isJoined = left === this.#lastLeft;
    this.#lastLeft = left;
    const isNarrow = NARROW.has(letter);
    if (isJoined || !isNarrow && !WIDE.has(letter)) return;
    const seen = this.#letters.get(letter);
    if (!seen) return void this.#letters.set(letter, { width, count: 1 });
    seen.width = isNarrow ? Math.min(seen.width, width) : Math.max(seen.width, width);
    seen.count++;
  }

  get isScrambled(): boolean {
    const widthsOf = (letters: Set<string>): number[] =>
      [...this.#letters].filter(([letter, { count }]) =>
        letters.has(letter) && count >= LEAST_SIGHTINGS
      ).map(([, { width }]) => width);
    return Math.max(...widthsOf(NARROW)) > MARGIN * Math.min(...widthsOf(WIDE));
  }
}
