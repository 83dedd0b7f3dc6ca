/**
 * Sets a page's pieces as plain text: prose in reading order, and tables with a tab for each
 * column.
 * @module
 */

import { LINE_END } from "./hyphens.ts";
import { linesOf, phrasesOf, textOf } from "./phrases.ts";
import { type HorizontalRange, overlap, type Phrase, type Piece, RIGHT_TO_LEFT } from "./piece.ts";
import { columnsOf, continues, type PlacedText, rowText } from "./table_columns.ts";
import { regionsOf } from "./text_columns.ts";

interface Line {
  cells: PlacedText[];
  y: number;
  size: number;
}

/** Signs that accountants set apart from their figure, and the bullets of lists. */
const GOES_WITH_NEXT = /^(\p{Sc}\(?|\(|[•●○◦▪■‣·⬥◆➢➤])$/u;
/** Signs that are set apart after a figure, and footnote marks. */
const GOES_WITH_LAST = /^(\)%?|%\)?|(\([a-z]\))+)$/;
/** In parts of the font's size. */
const MAX_ROW_DISTANCE = 3.5;
const PARAGRAPH_DISTANCE = 1.8;
/**
 * No real table has as many cells in a row. A map or a chart may, and finding its columns would be
 * slow.
 */
const MAX_CELLS_IN_ROW = 200;

/** One for a document, as a table can go on from the page before. */
export class Layout {
  #latestColumns: HorizontalRange[] = [];

  text(pieces: Piece[]): string {
    const isMirrored = 2 * lengthOf(pieces.filter(({ text }) => RIGHT_TO_LEFT.test(text))) >
      lengthOf(pieces);
    return regionsOf(phrasesOf(pieces))
      .map((region) => this.#region(linesOf(region).map((line) => lineOf(line, isMirrored))))
      .join("\n");
  }

  #region(lines: Line[]): string {
    let text = "";
    for (let start = 0; start < lines.length;) {
      const end = endOfTable(lines, start);
      const columns = this.#columns(lines.slice(start, end));
      for (; start < end; start++) {
        const [line, next] = [lines[start]!, lines[start + 1]];
        text += rowText(line.cells, columns);
        const distance = next ? (next.y - line.y) / Math.max(line.size, next.size) : 0;
        if (next?.cells.length === 1 && overlap(line.cells.at(-1)!, next.cells[0]!) > 0) {
          if (/\p{L}[-‐]$/u.test(line.cells.at(-1)!.text.slice(-2))) text += LINE_END;
        }
        text += start + 1 === end && distance > PARAGRAPH_DISTANCE ? "\n\n" : "\n";
      }
    }
    return text;
  }

  #columns(lines: Line[]): HorizontalRange[] {
    if (!isRow(lines[0]!)) return [];
    const own = columnsOf(lines.map(({ cells }) => cells));
    if (continues(own, this.#latestColumns)) return this.#latestColumns;
    // A lone row, such as a page's header or footer, may lie between two parts of a table.
    if (lines.filter(isRow).length > 2) this.#latestColumns = own;
    return own;
  }
}

function lengthOf(pieces: Piece[]): number {
  return pieces.reduce((sum, { text }) => sum + text.length, 0);
}

function isRow({ cells }: Line): boolean {
  return cells.length > 1 && cells.length <= MAX_CELLS_IN_ROW;
}

/** A page that is read from the right is mirrored, so that a row's first cell comes first. */
function lineOf(phrases: Phrase[], isMirrored: boolean): Line {
  const cells: PlacedText[] = [];
  for (const phrase of isMirrored ? phrases.toReversed() : phrases) {
    const [left, right] = isMirrored ? [-phrase.right, -phrase.left] : [phrase.left, phrase.right];
    const [text, last] = [textOf(phrase, isMirrored ? "rtl" : "ltr"), cells.at(-1)];
    if (last && GOES_WITH_LAST.test(text) && /\d\)?$/.test(last.text)) last.text += text;
    else if (last && goesWithNext(last.text, text, cells.length)) {
      const space = /[\p{Sc}(]/u.test(last.text) ? "" : " ";
      Object.assign(last, { left, right, text: last.text + space + text });
    } else cells.push({ left, right, text });
  }
  const { y, size } = phrases.reduce((a, b) => b.length > a.length ? b : a);
  return { cells, y, size };
}

/** A dot further along a row is a cell of its own, as in a table of features. */
function goesWithNext(sign: string, next: string, place: number): boolean {
  if (!GOES_WITH_NEXT.test(sign)) return false;
  return /[\p{Sc}(]/u.test(sign) ? /^[\d(—–.-]/.test(next) : place === 1 && /\p{L}/u.test(next);
}

/** A table runs from one row to the last that follows with no wide gap, and no prose, between. */
function endOfTable(lines: Line[], start: number): number {
  if (!isRow(lines[start]!)) return start + 1;
  let [last, left, right] = [start, Infinity, -Infinity];
  for (let at = start; at < lines.length; at++) {
    const { cells, y, size } = lines[at]!;
    if (at > start && y - lines[at - 1]!.y > MAX_ROW_DISTANCE * size) break;
    if (isRow(lines[at]!)) {
      [last, left, right] = [
        at,
        Math.min(left, cells[0]!.left),
        Math.max(right, cells.at(-1)!.right),
      ];
    } else if (cells.length > 1 || crossesTable(cells[0]!, lines[last]!, right - left)) break;
    // What wraps from the last row's later cells is part of the table.
    else if (last === at - 1 && cells[0]!.left > lines[last]!.cells[0]!.right) last = at;
  }
  return last + 1;
}

function crossesTable(text: HorizontalRange, row: Line, width: number): boolean {
  return text.right - text.left > 0.6 * width && text.left < row.cells[0]!.right &&
    text.right > row.cells.at(-1)!.left;
}
