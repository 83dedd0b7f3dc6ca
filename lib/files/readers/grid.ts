/**
 * Tables and sheets as text: one line for each row, with a tab between cells.
 * @module
 */

import { countOf, formatCount } from "../../core/text.ts";
import { checkSize, MAX_TEXT_BYTES } from "../limits.ts";
import type { Range } from "../places.ts";
import type { DocumentPiece } from "./job.ts";

/** A merged cell spans several places. Each place that it covers has an empty cell. */
export interface Cell {
  text: string;
  columns?: number;
  rows?: number;
}

const MAX_ROWS = 2 ** 20;
export const MAX_COLUMNS = 2 ** 14;
const MAX_REPEATED_LENGTH = 200;
const AMOUNT = /^[^\p{L}\d]{0,3}\d[\d., ]*[^\d]{0,4}$/u;

export class Grid {
  /** Each row's cells with NULs between them, which takes far less memory than a list. */
  readonly #rows: (string | undefined)[] = [];
  readonly #merges: Range[] = [];
  readonly #remarks: [row: number, text: string][] = [];
  readonly #hiddenRows = new Set<number>();
  readonly #hiddenColumns = new Set<number>();
  #width = 0;
  #size = 0;

  setRow(row: number, cells: string[], isHidden = false): void {
    if (cells.length === 0) return;
    if (!(row >= 0 && row < MAX_ROWS) || cells.length > MAX_COLUMNS) {
      throw new Error("a cell is out of place");
    }
    this.#store(row, Array.from(cells, (cell = "") => cell.replaceAll("\0", "")));
    this.#width = Math.max(this.#width, cells.length);
    if (isHidden) this.#hiddenRows.add(row);
  }

  /** Copies a row to the `count` rows after it. */
  repeatRow(row: number, count: number): void {
    const line = this.#rows[row];
    if (!line) return;
    const last = Math.min(row + count, MAX_ROWS - 1);
    checkSize("holds text of", this.#size += (last - row) * line.length, MAX_TEXT_BYTES);
    for (let at = row + 1; at <= last; at++) {
      this.#rows[at] = line;
      if (this.#hiddenRows.has(row)) this.#hiddenRows.add(at);
    }
  }

  hideColumns(left: number, right: number): void {
    for (let column = left; column <= Math.min(right, MAX_COLUMNS); column++) {
      this.#hiddenColumns.add(column);
    }
  }

  /** It goes after the last column, so that the cells keep their values and their places. */
  addRemark(row: number, text: string): void {
    if (!(row >= 0 && row < MAX_ROWS)) return;
    this.#remarks.push([row, text]);
    this.#rows[row] ??= "";
  }

  merge(range: Range): void {
    this.#merges.push(range);
  }

  /** Empty rows too, so that line n after the mark is row n. */
  *asSheet(name: string, isHidden: boolean): Generator<DocumentPiece> {
    const [rows, hiddenRows] = [this.#rows.length, [...this.#hiddenRows]];
    const hiddenColumns = [...this.#hiddenColumns].filter((column) => column < this.#width);
    const note = [
      countOf(rows, "row"),
      isHidden && "hidden",
      hiddenRows.length && `${formatCount(hiddenRows.length)} marked [hidden row]`,
      hiddenColumns.length && `hidden columns: ${hiddenColumns.map(columnName).join(" ")}`,
    ].filter(Boolean).join(", ");
    const [merges, columns] = [this.#merges, this.#width];
    // A logo says nothing about the rows, and should cost a query no note.
    const remarks = this.#remarks.filter(([, text]) => !text.startsWith("[picture"));
    const facts = { rows, columns, isHidden, merges, hiddenRows, hiddenColumns, remarks };
    const csv = [...this.#rows].values().map(csvLine);
    yield { kind: "Sheet", name: escaped(name), note, sheet: { facts, csv } };
    yield* this.lines();
  }

  /** The cells as a sheet's `cells` file has them, and the merged ranges. */
  asData(): { csv: string; merges: Range[] } {
    return { csv: Array.from(this.#rows, csvLine).join(""), merges: this.#merges };
  }

  *lines(): Generator<string> {
    for (const range of this.#merges) this.#repeatMerged(range);
    const remarks = Map.groupBy(this.#remarks, ([row]) => row);
    for (let row = 0; row < this.#rows.length; row++) {
      const line = escaped(this.#rows[row] ?? "").replaceAll("\0", "\t");
      const hidden = this.#hiddenRows.has(row) ? ["[hidden row]"] : [];
      const marks = [...hidden, ...remarks.get(row)?.map(([, text]) => text) ?? []].join(" ");
      const padding = marks && "\t".repeat(Math.max(this.#width - line.split("\t").length, 0) + 1);
      yield `${line}${padding}${escaped(marks)}\n`;
    }
  }

  /**
   * Repeats a merged cell in each place that it covers. A repeated amount is marked, so that it is
   * not added up twice. A title, alone in its row, is not repeated.
   */
  #repeatMerged({ top, left, bottom, right }: Range): void {
    const first = this.#rows[top]?.split("\0") ?? [];
    const text = first[left];
    if (!text || first.every((cell, column) => !cell || column === left)) return;
    const isLong = text.length > MAX_REPEATED_LENGTH;
    const copy = isLong ? "[merged]" : AMOUNT.test(text) ? `[merged: ${text}]` : text;
    for (let row = top; row <= Math.min(bottom, this.#rows.length - 1); row++) {
      if (!this.#rows[row]) continue;
      const cells = this.#rows[row]!.split("\0");
      for (let column = left; column <= Math.min(right, this.#width - 1); column++) {
        cells[column] ||= copy;
      }
      this.#store(row, cells);
    }
  }

  #store(row: number, cells: string[]): void {
    const line = cells.join("\0");
    this.#size += line.length - (this.#rows[row]?.length ?? 0);
    checkSize("holds text of", this.#size, MAX_TEXT_BYTES);
    this.#rows[row] = line;
  }
}

/** A table within a text. One with no text gives nothing. */
export function tableText(rows: Cell[][]): string {
  const text = [...gridOf(rows).lines()].join("");
  return text.trim() && `--- Table ---\n${text}--- End of table ---\n`;
}

export function gridOf(rows: Cell[][]): Grid {
  const grid = new Grid();
  rows.forEach((cells, row) => grid.setRow(row, cells.map(({ text }) => text.trim())));
  rows.forEach((cells, top) =>
    cells.forEach(({ columns = 1, rows = 1 }, left) => {
      if (columns * rows === 1) return;
      grid.merge({ top, left, bottom: top + rows - 1, right: left + columns - 1 });
    })
  );
  return grid;
}

/** A cell that spans columns, and the empty ones that it covers. */
export function withCovered(cell: Cell): Cell[] {
  const length = Math.min(cell.columns ?? 1, MAX_COLUMNS) - 1;
  return [cell, ...Array.from({ length }, () => ({ text: "" }))];
}

/** Such as `B7`. */
export function cellName(row: number, column: number): string {
  return columnName(column) + (row + 1);
}

function columnName(column: number): string {
  const before = column < 26 ? "" : columnName(Math.floor(column / 26) - 1);
  return before + String.fromCharCode(65 + column % 26);
}

function csvLine(row: string | undefined): string {
  const cells = row?.split("\0").map((cell) => cell && `"${cell.replaceAll('"', '""')}"`);
  return `${cells?.join(",").replace(/\r\n?/g, "\n") || '""'}\n`;
}

function escaped(cell: string): string {
  return cell.replace(/\r\n?|[\n\t]/g, (found) => found === "\t" ? "\\t" : "\\n");
}
