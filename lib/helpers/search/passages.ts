/**
 * Reads the text around matches. A line may be of any length, so a long one is cut.
 * @module
 */

import { MAX_ANSWER_BYTES } from "../setup.ts";
import { type Page, pageAt, type Place } from "../../files/places.ts";
import { readAt, type Span } from "../../files/spans.ts";
import type { Match } from "./ripgrep.ts";

/** `line` is that of its first match. */
export interface Excerpt extends Place {
  text: string;
  /** Where the passage starts in the file, in bytes. */
  start: number;
  /** About where its first match is in `text`. */
  focus: number;
}

export interface Reach {
  before: number;
  after: number;
  /** Passages that meet or overlap become one. */
  merge: boolean;
}

const MAX_LINE_BYTES = 2000;
/** How much of a long line is kept, and how much of that comes before the match. */
const CUT_LINE_BYTES = 500;
const LEAD_BYTES = 200;
const BLOCK_BYTES = 2 ** 16;
const NEWLINE = 10;
const DECODER = new TextDecoder();

export function* passagesOf(
  text: Span,
  pages: Page[],
  matches: Match[],
  { before, after, merge }: Reach,
): Generator<Excerpt> {
  using file = Deno.openSync(text.path);
  const lines = new Lines(file);
  for (let next = 0; next < matches.length;) {
    const first = matches[next]!;
    const page = pageAt(pages, text.start + first.lineStart);
    const bounds = page ?? text;
    let [start, line] = [text.start + first.lineStart, first.line];
    while (line > first.line - before && start > bounds.start) {
      start = lines.startBefore(start, bounds.start);
      line--;
    }
    const shown: string[] = [];
    let [length, focus] = [0, 0];
    const passageStart = start;
    const isNear = (match?: Match): boolean =>
      match !== undefined && match.line - before <= line && match.lineStart < bounds.end;
    for (let last = first.line + after; line <= last || (merge && isNear(matches[next])); line++) {
      const match = matches[next]?.line === line && (merge || line === first.line)
        ? matches[next++]!
        : undefined;
      const end = lines.endAfter(start, text.end);
      shown.push(lines.read(start, end, match?.column ?? 0));
      if (match === first) {
        focus = length + (end - start > MAX_LINE_BYTES ? LEAD_BYTES : match.column);
      }
      length += shown.at(-1)!.length + 1;
      // The caller refuses so long a passage, so the rest of it need not be read.
      if (length > MAX_ANSWER_BYTES) break;
      if (match) last = line + after;
      if ((start = end + 1) >= bounds.end) break;
    }
    yield {
      page: page?.number ?? null,
      line: first.line,
      text: shown.join("\n"),
      start: passageStart,
      focus,
    };
    if (matches[next] === first) next++;
  }
}

/** Finds the ends of lines through a window on the file. */
class Lines {
  readonly #file: Deno.FsFile;
  #window: Uint8Array = new Uint8Array();
  #start = 0;

  constructor(file: Deno.FsFile) {
    this.#file = file;
  }

  /** The start of the line before the one at `start`. */
  startBefore(start: number, least: number): number {
    for (let end = start - 1; end > least; end -= MAX_LINE_BYTES) {
      const from = Math.max(least, end - MAX_LINE_BYTES);
      const at = this.#bytes(from, end).lastIndexOf(NEWLINE);
      if (at >= 0) return from + at + 1;
    }
    return least;
  }

  endAfter(start: number, most: number): number {
    for (let from = start; from < most; from += MAX_LINE_BYTES) {
      const at = this.#bytes(from, Math.min(most, from + MAX_LINE_BYTES)).indexOf(NEWLINE);
      if (at >= 0) return from + at;
    }
    return most;
  }

  read(start: number, end: number, column: number): string {
    const isWhole = end - start <= MAX_LINE_BYTES;
    const from = isWhole ? start : start + Math.max(0, column - LEAD_BYTES);
    const to = isWhole ? end : Math.min(end, from + CUT_LINE_BYTES);
    let text = DECODER.decode(this.#bytes(from, to)).replace(/\r$/, "");
    // A cut may fall inside a character.
    if (from > start) text = text.replace(/^\ufffd*/, "…");
    return to < end ? text.replace(/\ufffd?$/, "…") : text;
  }

  #bytes(from: number, to: number): Uint8Array {
    if (from < this.#start || to > this.#start + this.#window.length) {
      this.#start = Math.max(0, from - 2 * MAX_LINE_BYTES);
      this.#window = readAt(this.#file, this.#start, BLOCK_BYTES);
    }
    return this.#window.subarray(from - this.#start, to - this.#start);
  }
}
