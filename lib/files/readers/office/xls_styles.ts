/**
 * The fonts of an XLS or XLSB workbook that change what a cell means: struck, raised or symbols.
 * @module
 */

import type { Buffer } from "node:buffer";
import { styled, type TextStyle } from "../notation.ts";
import { meaningful } from "./xlsx_cells.ts";

/** From this character on, the text is in this font. */
export type Run = [start: number, font: number];
type Place = [sheet: number, row: number, column: number];

/** What the library leaves out of a workbook. */
export interface Extras {
  styles: Styles;
  remarks: [sheet: number, row: number, text: string][];
}

const STRUCK_FLAG = 8;

export class Styles {
  readonly fonts: (TextStyle | undefined)[] = [];
  /** The font of each cell format. */
  readonly formats: number[] = [];
  strings: (Run[] | undefined)[] = [];
  readonly #cells = new Map<string, Run[]>();

  addCell(place: Place, format: number, runs?: Run[]): void {
    const font = this.formats[format] ?? 0;
    if (!this.fonts[font] && !runs?.some(([, font]) => this.fonts[font])) return;
    this.#cells.set(place.join(), [[0, font], ...runs ?? []]);
  }

  /** A cell's text in our notation. */
  apply(place: Place, text: string): string {
    const runs = this.#cells.size > 0 && this.#cells.get(place.join());
    return runs ? this.shown(text, runs) : text;
  }

  /** The first run starts at 0. */
  shown(text: string, runs: Run[]): string {
    return runs.map(([start, font], at) =>
      styled(text.slice(start, runs[at + 1]?.[0]), this.fonts[font] ?? {})
    ).join("");
  }
}

/** The name has one or two bytes a letter. */
export function fontStyle(
  record: Buffer,
  at: { position: number; name: number },
): TextStyle | undefined {
  return meaningful({
    position: ([undefined, "raised", "lowered"] as const)[record[at.position] ?? 0],
    isStruck: Boolean(record[2]! & STRUCK_FLAG),
    font: record.toString("latin1", at.name).replaceAll("\0", ""),
  });
}

/** Each number takes `size` bytes. */
export function runsOf(bytes: Buffer, size: number): Run[] {
  return Array.from({ length: bytes.length / (2 * size) }, (_, run) => [
    bytes.readUIntLE(2 * run * size, size),
    bytes.readUIntLE((2 * run + 1) * size, size),
  ]);
}
