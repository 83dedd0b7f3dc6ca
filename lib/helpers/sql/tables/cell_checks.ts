/**
 * Watches a delimited file's records for cells that a stray delimiter or quote has moved.
 * @module
 */

import { countOf } from "../../../core/text.ts";
import { holdsRows, type Row } from "./rows.ts";
import { type Guess, placeOf, quoteRows } from "./table.ts";

const MAX_NAMED_ROWS = 1000;

export class CellChecks {
  /** How many cells a record is written with. */
  readonly length: number;
  /** A value that has no column. */
  problem?: string;
  readonly #rows = { uneven: [] as Row[], joined: [] as Row[], split: [] as Row[] };
  #widest = 0;
  /** Some cells run over several lines on purpose. */
  #hasLineBreaks = false;

  /** `ahead` is a sample of the records. */
  constructor(private readonly delimiter: string, ahead: Row[], private readonly header?: Row) {
    const alike = [...Map.groupBy(ahead, ({ length }) => length).values()];
    this.length = alike.sort((a, b) => b.length - a.length)[0]?.[0]?.length ?? 0;
  }

  check(row: Row): void {
    const { cells, length } = row;
    const note = (rows: Row[]): unknown => rows.length < MAX_NAMED_ROWS && rows.push(row);
    if (length !== this.length) note(this.#rows.uneven);
    else if (this.delimiter === "," && hasSplitQuote(cells)) note(this.#rows.split);
    if (holdsRows(cells, length, this.delimiter)) note(this.#rows.joined);
    else this.#hasLineBreaks ||= cells.some((cell) => cell.includes("\n"));
    this.#widest = Math.max(this.#widest, cells.length);
    const width = Math.max(this.header?.length ?? Infinity, this.length);
    if (cells.length > width) {
      this.problem ??= `${placeOf(row)} has ${
        countOf(cells.length, "cell")
      }, but the table has ${width}`;
    }
  }

  guesses(): Guess[] {
    const { header, length } = this;
    const { uneven, joined, split } = this.#rows;
    const isUnlike = header && length > 0 &&
      (header.cells.length > length || this.#widest > header.length);
    const texts = {
      uneven: uneven.length > 0 &&
        `most rows have ${countOf(length, "cell")}, so values may be in the wrong columns in ${
          quoteRows(uneven)
        }`,
      joined: joined.length > 0 && !this.#hasLineBreaks &&
        `a stray quote may have joined several rows in ${quoteRows(joined)}`,
      split: split.length > 0 &&
        `a quote opens inside a cell, so values may be in the wrong columns in ${quoteRows(split)}`,
      unlike: isUnlike &&
        `its header has ${
          countOf(header.length, "cell")
        } and its rows have ${length}, so names may stand over the wrong columns`,
    };
    return Object.entries(texts).flatMap(([kind, text]) => text ? [{ kind, text }] : []);
  }
}

/** As in `Hat"Warm, and light"`, which lacks a delimiter before its quote and gains one inside it. */
function hasSplitQuote(cells: string[]): boolean {
  const opens = cells.findIndex((cell) =>
    cell.includes('"') && /^[^"]+"[^\s"]/.test(cell) && !cell.endsWith('"')
  );
  return opens >= 0 &&
    cells.slice(opens + 1).some((cell) => /\D"$/.test(cell) && !cell.startsWith('"'));
}
