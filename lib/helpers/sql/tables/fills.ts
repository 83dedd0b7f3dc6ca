/**
 * Labels that are written once and hold for the rows below: a merged cell, or the first column of
 * an outline. An amount in a merged cell is not repeated, so that it counts once.
 * @module
 */

import { listOf } from "../../../core/text.ts";
import type { Merges } from "./merges.ts";
import type { Row } from "./rows.ts";
import { isLone, type Shape, shapeOf } from "./shapes.ts";
import type { Guess, Steps } from "./table.ts";

export function addStep(steps: Steps, position: number, value: string | null): void {
  if (value !== (steps.at(-1)?.[1] ?? null)) steps.push([position, value]);
}

export class Fills {
  /** By column, what stands in for an empty cell. */
  readonly steps = new Map<number, Steps>();
  /** The columns that are taken for an outline. */
  readonly #outline: number[];
  /** The columns of numbers that have merged cells, and whether those were repeated. */
  readonly #mergedNumbers = new Map<number, boolean>();
  /** By column, the label in force, and the number of the last row that it covers. */
  readonly #open = new Map<number, { value: string; last: number }>();

  /** `body` is a sample of the records. */
  constructor(private readonly merges: Merges, private readonly shapes: Shape[], body: Row[]) {
    const isMerged = body.some((row) => merges.in(row).some(({ top, bottom }) => bottom > top));
    this.#outline = isMerged ? [] : outlineOf(body, shapes);
  }

  get isOutline(): boolean {
    return this.#outline.length > 0;
  }

  /** The row with its labels filled in. Rows must come in order. */
  fill(row: Row): Row {
    for (const { left, top, bottom } of this.merges.in(row)) {
      if (bottom > top && this.#isLabel(left, row.cells[left]!)) {
        this.#open.set(left, { value: row.cells[left]!, last: bottom + 1 });
      }
    }
    for (const column of this.#outline) {
      const value = row.cells[column];
      if (!value) continue;
      for (const inner of this.#outline) if (inner > column) this.#open.delete(inner);
      this.#open.set(column, { value, last: Infinity });
    }
    if (this.#open.size === 0 && this.steps.size === 0) return row;
    const cells = [...row.cells];
    for (const column of new Set([...this.#open.keys(), ...this.steps.keys()])) {
      const open = this.#open.get(column);
      const value = open && row.number <= open.last ? open.value : null;
      addStep(this.steps.getOrInsert(column, []), row.position, value);
      if (value) cells[column] ||= value;
    }
    return { ...row, cells: Array.from(cells, (cell = "") => cell) };
  }

  /** Whether a merged cell from above reaches into the row. */
  covers({ number }: Row): boolean {
    return this.#open.values().some(({ last }) => number <= last && last < Infinity);
  }

  guesses(nameOf: (column: number) => string): Guess[] {
    const filled = this.#outline.filter((column) => this.steps.has(column)).map((it) =>
      `"${nameOf(it)}"`
    );
    const merged = [...this.#mergedNumbers].map(([column, isRepeated]) => ({
      kind: "merged",
      column: nameOf(column),
      text: `a number in merged cells of "${nameOf(column)}" stands in ` +
        (isRepeated ? "each of their rows" : "their first row only, so that it counts once"),
    }));
    const text = `filled the empty cells of ${listOf(filled)} from above`;
    return filled.length > 0 ? [{ kind: "outline", text }, ...merged] : merged;
  }

  /** A number is a label if it is a year, or a whole number in the first column. */
  #isLabel(column: number, cell: string): boolean {
    if (this.shapes[column] !== "number" || shapeOf(cell) === "text") return true;
    const isFirst = this.shapes.slice(0, column).every((shape) => shape === "none");
    return this.#mergedNumbers.getOrInsert(column, isFirst && /^\d+$/.test(cell));
  }
}

/** Leading columns that name each group once, beside a column that names every row. */
function outlineOf(body: Row[], shapes: Shape[]): number[] {
  const rows = body.filter((row) => !isLone(row));
  const columns: number[] = [];
  for (const [column, shape] of shapes.entries()) {
    if (shape === "none") continue;
    const labels = rows.map(({ cells }) => cells[column]).filter(Boolean);
    if (labels.length >= 0.8 * rows.length) return shape === "number" ? [] : columns;
    const isOutline = shape !== "number" && rows[0]!.cells[column] && labels.length > 1 &&
      labels.length <= 0.6 * rows.length && labels.every((label, n) => label !== labels[n - 1]);
    if (!isOutline) return [];
    columns.push(column);
  }
  return [];
}
