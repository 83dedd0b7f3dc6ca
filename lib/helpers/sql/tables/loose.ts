/**
 * Judges the loose rows of a table: those with no figures, which may be headings, remarks, or records
 * with empty cells.
 * @module
 */

import { compare, formOf } from "./head.ts";
import type { Merges } from "./merges.ts";
import type { Row } from "./rows.ts";
import {
  filledOf,
  hasTypedCell,
  isLone,
  isTyped,
  isValueOf,
  leftOf,
  type Shape,
  shapeOf,
  widthOf,
} from "./shapes.ts";

/** What the table's records are like. */
interface Norm {
  header: Row[];
  /** A sample of the records, with their labels filled in. */
  records: Row[];
  shapes: Shape[];
  /** How many columns hold amounts. */
  amounts: number;
  /** How many cells a record is written with. A sheet has no such count. */
  length?: number;
  isPublished: boolean;
  merges: Merges;
}

/** How a remark starts or ends. */
const REMARK = /^[#*†©(\[`¹²³^]|:$/;
const SENTENCE = /: |[：。]|^(\S+\s+){4}|\p{Ll}{4}\.$/u;

export class LooseRows {
  /** Its records often lack a label, so a row with one cell is nothing special. */
  readonly #isSparse: boolean;
  /** It is published, and its records have several figures each, so a row with none is hardly one. */
  readonly #isWide: boolean;

  constructor(private readonly norm: Norm) {
    const { shapes, records, isPublished, amounts } = norm;
    const isOftenEmpty = (column: number): boolean =>
      records.filter(({ cells }) => !cells[column]).length > Math.max(records.length / 2, 1);
    this.#isSparse = shapes.length <= 4 &&
      shapes.some((shape, column) => shape === "text" && isOftenEmpty(column));
    this.#isWide = isPublished && amounts > 2;
  }

  /** A lone number to the right of every column that has a name. */
  isStray(row: Row): boolean {
    const { header } = this.norm;
    return header.length > 0 && isLone(row) && hasTypedCell(row) && leftOf(row) >= widthOf(header);
  }

  isLoose(row: Row, isAfterLoose: boolean): boolean {
    const { shapes, header } = this.norm;
    if (this.#isNumbered(row)) return true;
    if (row.cells.some((cell, column) => isValueOf(shapes[column], cell))) return false;
    const width = shapes.filter((shape) => shape !== "none").length;
    if (isLone(row) && !isAfterLoose && this.#isRecordWithHoles(row)) return false;
    if (isLone(row)) return width > 1 || header.some(({ cells }) => cells.length > 1);
    if (!shapes.some(isTyped)) return false;
    return filledOf(row).length <= width / 2 || row.cells.find(Boolean)!.endsWith(":");
  }

  /** Whether anything but its empty cells says that a loose row is no record. */
  standsOut(row: Row, isAfterTotal: boolean): boolean {
    const { shapes, length = 0, merges, amounts } = this.norm;
    const [column, shape] = [shapes[leftOf(row)], shapeOf(row.cells[leftOf(row)])];
    return (row.isAfterGap && !this.#isSparse) || (row.length === 1 && length > 1) ||
      merges.spansColumns(row) || isTyped(column) !== isTyped(shape) || column === "none" ||
      (amounts > 0 && isAfterTotal);
  }

  /** Whether it has the length and the place of a heading. */
  mayBeHeading(row: Row): boolean {
    const { amounts, isPublished, header } = this.norm;
    // Among many columns of figures, a heading may take two cells.
    const isShort = isLone(row) || this.#isNumbered(row) || (amounts > 4 && row.cells.length <= 2);
    return isShort &&
      (isPublished || row.isAfterGap || leftOf(row) <= Math.min(...header.map(leftOf)));
  }

  /** Whether the table is of a kind that may open with a heading. */
  get takesHeadings(): boolean {
    return this.norm.shapes.length > 2 && !this.#isSparse && this.norm.shapes.includes("number");
  }

  /** Whether the record after it is indented, or starts again with a label that an earlier one has. */
  opensGroup(row: Row, next: Row): boolean {
    const left = leftOf(next);
    const isRepeat = ({ number, cells }: Row): boolean =>
      number < row.number && cells[left] === next.cells[left];
    return this.#isWide && (left > leftOf(row) || this.norm.records.some(isRepeat));
  }

  /** Such as "of which:", among the records. */
  isRemark(row: Row): boolean {
    return this.#isWide && isLone(row) && REMARK.test(row.cells.at(-1)!);
  }

  /** Whether a row below the records is worded as a footnote is, and as they are not. */
  isFootnote(row: Row): boolean {
    const [{ records }, left] = [this.norm, leftOf(row)];
    const isUnusual = (pattern: RegExp): boolean =>
      pattern.test(row.cells[left]!) &&
      records.filter(({ cells }) => pattern.test(cells[left] ?? "")).length <= records.length / 3;
    return isUnusual(REMARK) || (isLone(row) && isUnusual(SENTENCE)) ||
      (this.#isWide && SENTENCE.test(row.cells.at(-1)!));
  }

  /** Whether a row that is kept as a record looks like a heading or a header. */
  isDoubtful(row: Row): boolean {
    const { shapes } = this.norm;
    const isLikeHeading = isLone(row) && shapeOf(row.cells.at(-1)) === "text" &&
      (shapes.length > 3 || (shapes.some(isTyped) && !this.#isLikeOthers(row, formOf)));
    return isLikeHeading || this.#isNumberAndText(row) || (this.#isWide && !hasTypedCell(row)) ||
      (row.isAfterGap && !hasTypedCell(row) && compare(row, shapes).names.length > 0);
  }

  /** A number and a text, and none of the figures that records have. */
  #isNumberAndText(row: Row): boolean {
    const last = row.cells.length - 1;
    return this.#isWide && last < 3 && filledOf(row).length === 2 &&
      /^\d/.test(row.cells[leftOf(row)]!) &&
      shapeOf(row.cells[last]) === "text" && this.norm.shapes[last] === "text";
  }

  /** A heading or a footnote that starts with its number. */
  #isNumbered(row: Row): boolean {
    const [left, number] = [leftOf(row), row.cells[leftOf(row)]!];
    // A record's own number is about as long as those of the others.
    return this.#isNumberAndText(row) &&
      !this.norm.records.some(({ cells }) =>
        cells.length > 3 && /^\d/.test(cells[left]!) &&
        Math.max(cells[left]!.length, 3) === Math.max(number.length, 3)
      );
  }

  /** A row of one cell that is written as records are: with every delimiter, and a value like theirs. */
  #isRecordWithHoles(row: Row): boolean {
    const { length, shapes, header } = this.norm;
    if (row.isAfterGap || row.length !== length) return false;
    const [column, cell] = [leftOf(row), row.cells.at(-1)!];
    // A heading in the first column may repeat a label of the rows below it.
    const isLikeOthers = (column > 0 || /\d/.test(cell)) &&
      this.#isLikeOthers(row, (text = "") => text.replace(/\d/g, "0"));
    // Headings stand over figures. In a table of text, empty cells alone show nothing.
    return isLikeOthers ||
      (!shapes.some(isTyped) && !REMARK.test(cell) && !SENTENCE.test(cell) &&
        !!header.at(-1)?.cells[column]);
  }

  /** Whether a record's cell in that column has the same `form` as the row's one cell. */
  #isLikeOthers(row: Row, form: (cell?: string) => string): boolean {
    const column = leftOf(row);
    return this.norm.records.some(({ cells }) => form(cells[column]) === form(row.cells[column]));
  }
}
