/**
 * A sheet's merged cells. Their value stands in the top left cell alone.
 * @module
 */

import type { Range } from "../../../files/places.ts";
import type { Row } from "./rows.ts";

export class Merges {
  readonly #byTop: Map<number, Range[]>;

  constructor(ranges: Range[] = []) {
    this.#byTop = Map.groupBy(ranges, ({ top }) => top + 1);
  }

  /** Those that start in this row and hold something. */
  in({ number, cells }: Row): Range[] {
    return this.#byTop.get(number)?.filter(({ left }) => cells[left]) ?? [];
  }

  spansColumns(row: Row): boolean {
    return this.in(row).some(({ left, right }) => right > left);
  }

  /** Whether a cell of the row is merged down into that one. */
  reaches(row: Row, { number }: Row): boolean {
    return this.in(row).some(({ bottom }) => bottom + 1 >= number);
  }

  /** The text of the cell to the left that covers this column, if there is one. */
  across(row: Row, column: number): string | undefined {
    const range = this.in(row).find(({ left, right }) => left < column && column <= right);
    return range && row.cells[range.left];
  }
}
