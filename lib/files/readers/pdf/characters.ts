/**
 * A page's characters, joined into pieces in the order that the file draws them.
 * @module
 */

import { fromSymbolFont } from "../notation.ts";
import { isClippedAway } from "./art.ts";
import { DroppedDoubles } from "./dropped_doubles.ts";
import type { Pdfium } from "./pdfium.ts";
import { DOWN, EAST_ASIAN, type Piece, RIGHT_TO_LEFT, SLANTED, turned } from "./piece.ts";
import { LetterWidths } from "./scrambled.ts";
import { isStruck, type Rule } from "./strikes.ts";

export interface Characters {
  /** By the way that the text runs: right, up, left and down, then slanted, as a watermark is. */
  byDirection: Piece[][];
  count: number;
  /** How many characters the file gives no Unicode value for, or only a private one. */
  unknown: number;
  /** A font's table names the wrong letters. */
  isScrambled?: boolean;
}

interface Style {
  size: number;
  direction: number;
  font: Font;
}

interface Font {
  /** False for the drawn fonts of plots and older TeX, which number their letters as ASCII does. */
  mayBeRenumbered: boolean;
  /** Its name, if it draws symbols in the place of letters. */
  symbols?: string;
  widths?: LetterWidths;
}

/** In parts of the font's size. A wider gap may part two cells, so it ends a piece. */
const MAX_GAP = 0.45;
/** PDFium's stand-in for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;

/** Text under any of the `strikes` for its direction is put between `~~`, line by line. */
export function readCharacters(
  engine: Pdfium,
  page: number,
  textPage: number,
  strikes?: Rule[][],
): Characters {
  const { api, out } = engine;
  const total = api.FPDFText_CountChars(textPage);
  const result: Characters = { byDirection: [[], [], [], [], []], count: 0, unknown: 0 };
  const fonts = new Map<number, Font>();
  let style: Style = { size: 1, direction: 0, font: { mayBeRenumbered: false } };
  const doubles = new DroppedDoubles(engine, page, textPage);
  let [object, followsSpace, followsGuess] = [0, false, false];
  let piece: Piece | undefined;
  /** The piece that ends in struck text, with no closing mark yet. */
  let struck: Piece | undefined;
  let [box, origin] = views(engine);

  for (let index = 0; index < total; index++) {
    const code = api.FPDFText_GetUnicode(textPage, index);
    if (code === 32 || code === 0xa0 || code === 9 || code === 10 || code === 13) {
      // The spaces and line ends that PDFium adds are guesses, so they are worked out again from
      // the gaps.
      if (api.FPDFText_IsGenerated(textPage, index)) followsGuess = true;
      else if (piece && style.direction === 0 && isBeforeLast(engine, { textPage, index, piece })) {
        piece.text = piece.text.replace(/(?<=\S)(?=\S$)/u, " ");
      } else followsSpace = true;
      continue;
    }
    const owner = api.FPDFText_GetTextObject(textPage, index);
    const isNewObject = owner !== object;
    if (isNewObject) {
      const { direction } = style;
      style = styleAt(engine, { textPage, index, fonts, object: object = owner });
      if (style.direction !== direction) piece = undefined;
    }
    const isUnmapped = api.FPDFText_HasUnicodeMapError(textPage, index) === 1;
    let text = characterOf(code, style.font, isUnmapped);
    const isUnknown = text === "\ufffd" || (code >= 0xe000 && isPrivate(text));
    if (isUnknown || (isUnmapped && style.font.mayBeRenumbered)) result.unknown++;
    result.count++;

    const isStacked = code >= 0x2e80 && style.direction === 0 &&
      isInStack(engine, { textPage, index, size: style.size });
    const direction = isStacked ? DOWN : style.direction;
    api.FPDFText_GetLooseCharBox(textPage, index, out);
    api.FPDFText_GetCharOrigin(textPage, index, out + 16, out + 24);
    if (box.length === 0) [box, origin] = views(engine);
    const { size } = style;
    const edges = turned(box, direction);
    const start = isStacked
      ? edges
      : turned([origin[0]!, origin[1]!, origin[0]!, origin[1]!], direction);
    const [left, y] = [start[0], (start[1] + start[3]) / 2];
    let right = edges[2];
    if (direction !== SLANTED) style.font.widths?.add(text, left, (right - left) / size);

    // An italic f leans over the space after it, so there PDFium's guess is better than the gap.
    followsSpace ||= followsGuess && piece?.text.at(-1) === "f" && piece.text.at(-2) !== "f";
    const shift = text === "f" && right - left > 0.35 * size ? doubles.after(index, size) : 0;
    if (shift) [text, right] = ["ff", right + shift];

    const isCrossed = strikes && isStruck(strikes[direction]!, { left, right, y, size }) &&
      !isClippedAway(engine, object);
    if (struck && !(isCrossed && Math.abs(struck.y - y) < 0.1 * size)) {
      struck.text += "~~";
      struck = undefined;
    }
    if (isCrossed && !struck) text = `~~${text}`;

    // Each character of a right-to-left script is a piece, to be put in order by its place.
    const standsAlone = isStacked || (code >= 0x590 && RIGHT_TO_LEFT.test(text));
    if (
      piece && !standsAlone && piece.size === size && Math.abs(piece.y - y) < 0.1 * size &&
      left > piece.left - 0.2 * size && right > piece.right - size &&
      left - piece.right < MAX_GAP * size &&
      !(isNewObject && isOtherNumber(piece, { text, left, y }))
    ) {
      piece.text += isSpace(left - piece.right, size, followsSpace, text) ? ` ${text}` : text;
      piece.right = Math.max(piece.right, right);
    } else {
      piece = { text, left, right, y, size, followsSpace };
      result.byDirection[direction]!.push(piece);
      if (standsAlone) piece = undefined;
    }
    if (isCrossed) struck = result.byDirection[direction]!.at(-1);
    followsSpace = followsGuess = false;
  }
  if (struck) struck.text += "~~";
  result.isScrambled = fonts.values().some(({ widths }) => widths?.isScrambled);
  return result;
}

/** U+F020 to U+F0FF are left out, since symbol fonts put their bullets and ticks there. */
function isPrivate(character: string): boolean {
  return /\p{Co}/u.test(character) && !/[\uf020-\uf0ff]/.test(character);
}

/** Many files hold no spaces, only gaps. East Asian text is often spread out, and has no words. */
export function isSpace(gap: number, size: number, isInFile: boolean, next: string): boolean {
  if (isInFile) return gap > -0.1 * size;
  return gap > 0.13 * size && (gap > 0.3 * size || !EAST_ASIAN.test(next[0]!));
}

/** The labels of a chart's bars can touch, and must not run into one number. */
export function isOtherNumber(last: Piece, next: Pick<Piece, "text" | "left" | "y">): boolean {
  const isOutOfLine = last.right - next.left > 0.08 * last.size ||
    Math.abs(last.y - next.y) > 0.05 * last.size;
  return isOutOfLine && /^\d\d$/.test(last.text.at(-1) + next.text[0]!);
}

/** PDFium sorts a line's characters by place, and so can put a narrow space one letter late. */
function isBeforeLast(
  { api, out }: Pdfium,
  { textPage, index, piece }: { textPage: number; index: number; piece: Piece },
): boolean {
  api.FPDFText_GetCharOrigin(textPage, index, out + 16, out + 24);
  const origin = new Float64Array(api.memory.buffer, out + 16, 2);
  const back = (piece.right - origin[0]!) / piece.size;
  return back > 0.4 && back < 1 && Math.abs(origin[1]! + piece.y) < 0.1 * piece.size;
}

/** Views of the engine's memory, which become empty when the engine's memory grows. */
function views({ api, out }: Pdfium): [box: Float32Array, origin: Float64Array] {
  const { buffer } = api.memory;
  return [new Float32Array(buffer, out, 4), new Float64Array(buffer, out + 16, 2)];
}

/** For an unmapped character, `code` is only its number in its font. */
function characterOf(code: number, font: Font, isUnmapped: boolean): string {
  if (code === LINE_END_HYPHEN || code === 0xad) return "-";
  if (code < 32 || code > 0x10ffff || code === 0xfffe || code === 0xffff) return "\ufffd";
  const text = String.fromCodePoint(code);
  // For the font Symbol, PDFium has already turned every code below these into its meaning.
  if (font.symbols && (code >= 0xf020 || !font.symbols.startsWith("Symbol"))) {
    return fromSymbolFont(text, font.symbols);
  }
  return isUnmapped && code > 126 ? "\ufffd" : text;
}

function styleAt(
  engine: Pdfium,
  at: { textPage: number; index: number; object: number; fonts: Map<number, Font> },
): Style {
  const { api, out } = engine;
  api.FPDFText_GetMatrix(at.textPage, at.index, out);
  const matrix = engine.floats(4);
  const [a, b, c, d] = [matrix[0]!, matrix[1]!, matrix[2]!, matrix[3]!];
  const fontSize = api.FPDFText_GetFontSize(at.textPage, at.index);
  const scale = Math.abs(a * d - b * c) / Math.sqrt(a * a + b * b);
  const quarters = Math.atan2(b * fontSize, a * fontSize) / (Math.PI / 2);
  const isSlanted = Math.abs(quarters - Math.round(quarters)) > 0.12;
  const font = at.fonts.getOrInsertComputed(api.FPDFTextObj_GetFont(at.object), (handle) => {
    const name = engine.text((to, size) => api.FPDFFont_GetBaseFontName(handle, to, size), "utf-8");
    const symbols = name.match(/(?<=^|\+)(Symbol(MT)?$|W(ing|eb)dings.*)/)?.[0];
    api.FPDFFont_GetFontData(handle, 0, 0, out);
    const hasProgram = engine.bytes(out, 4).some(Boolean);
    return { mayBeRenumbered: hasProgram && !symbols, symbols, widths: new LetterWidths() };
  });
  return {
    size: realSize(engine, at, Math.abs(fontSize) * scale),
    direction: isSlanted ? SLANTED : (Math.round(quarters) + 4) % 4,
    font,
  };
}

/** A bitmap font has a scale of its own, so its stated size can be far from what is drawn. */
function realSize(engine: Pdfium, at: { textPage: number; index: number }, stated: number): number {
  if (stated >= 2) return stated;
  engine.api.FPDFText_GetLooseCharBox(at.textPage, at.index, engine.out);
  const [left, top, right, bottom] = turned(engine.floats(4), 0);
  const drawn = Math.max(right - left, bottom - top);
  return drawn > 3 * stated || !(stated > 0) ? 10 : stated;
}

/** Whether an East Asian character stands upright in a line that runs down the page. */
function isInStack(
  engine: Pdfium,
  { textPage, index, size }: { textPage: number; index: number; size: number },
): boolean {
  const { api, out } = engine;
  const boxOf = (at: number): number[] | null => {
    if (!EAST_ASIAN.test(String.fromCharCode(api.FPDFText_GetUnicode(textPage, at)))) return null;
    api.FPDFText_GetLooseCharBox(textPage, at, out);
    return turned(engine.floats(4), 0);
  };
  const [left = NaN, top = NaN] = boxOf(index) ?? [];
  return [1, -1].some((step) => {
    let at = index + step;
    while (api.FPDFText_IsGenerated(textPage, at) === 1) at += step;
    const [otherLeft = NaN, otherTop = NaN] = boxOf(at) ?? [];
    const drop = step * (otherTop - top) / size;
    return Math.abs(otherLeft - left) < 0.2 * size && drop > 0.7 && drop < 1.15;
  });
}
