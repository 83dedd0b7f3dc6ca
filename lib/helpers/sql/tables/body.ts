/**
 * Sorts the rows below a header into records, headings and footnotes, one row at a time.
 * @module
 */

import { Amounts, hasTotalWord } from "./amounts.ts";
import { CellChecks } from "./cell_checks.ts";
import { addStep, Fills } from "./fills.ts";
import { LooseRows } from "./loose.ts";
import type { Merges } from "./merges.ts";
import { distinct, namesOf } from "./names.ts";
import type { Row } from "./rows.ts";
import { type DecimalMark, filledOf, isLone, isTyped, type Shape, shapesOf } from "./shapes.ts";
import {
  type Column,
  type Guess,
  quoteRows,
  type Reason,
  type Steps,
  type Table,
} from "./table.ts";

export interface Setting {
  merges: Merges;
  /** Undefined for a sheet, whose rows stop at their last filled cell. */
  delimiter?: string;
  usualMark: DecimalMark;
  /** For `Amounts.settle`. */
  limits?: number[];
}

const SAMPLE_ROWS = 20_000;
const MAX_HELD_ROWS = 300;

export class Body {
  readonly shapes: Shape[];
  readonly #table: Table;
  readonly #amounts: Amounts;
  readonly #fills: Fills;
  /** A sheet has none: its cells cannot move. */
  readonly #checks?: CellChecks;
  readonly #loose: LooseRows;
  /** It has a title or a header of several rows, so it was laid out to be read. */
  readonly #isPublished: boolean;
  readonly #repeats: Map<string, Reason>;
  readonly #filledColumns = new Set<number>();
  /** The headings that stand above a header, and those that stand among records. */
  readonly #sections: [Steps, Steps] = [[], []];
  /** Records that look like something else. */
  readonly #doubtful: Row[] = [];
  /** Rows with no figures. What follows them tells a heading from a footnote. */
  #held: Row[] = [];
  #previous?: Row;
  #startsGroup = false;

  /** `ahead` is a sample of the records. If `isExact`, the model has said which rows those are. */
  constructor(
    titles: Row[],
    header: Row[],
    ahead: Row[],
    private readonly setting: Setting,
    private readonly isExact = false,
  ) {
    const preview = new Fills(setting.merges, shapesOf(ahead), ahead);
    const filled = ahead.map((row) => preview.fill(row));
    this.shapes = shapesOf(filled);
    this.#fills = new Fills(setting.merges, shapesOf(ahead), isExact ? [] : ahead);
    this.#amounts = new Amounts(this.shapes, filled, setting.usualMark);
    if (setting.delimiter) this.#checks = new CellChecks(setting.delimiter, ahead, header.at(-1));
    this.#isPublished = titles.length > 0 || header.length > 1;
    this.#loose = new LooseRows({
      header,
      records: filled,
      shapes: this.shapes,
      amounts: this.#amounts.columns.length,
      length: this.#checks?.length,
      isPublished: this.#isPublished,
      merges: setting.merges,
    });
    this.#repeats = new Map([
      ...titles.filter((row) => !isLone(row)).map((row) => [keyOf(row), "title"] as const),
      ...header.map((row) => [keyOf(row), "repeated header"] as const),
    ]);
    const aside = titles.map((row) => ({ row, reason: "title" as const }));
    this.#table = {
      header,
      aside,
      columns: [],
      count: 0,
      runs: [],
      span: [0, 0],
      sample: [],
      guesses: [],
    };
    const title = titles.findLast(isLone);
    if (title) addStep(this.#sections[0], 0, filledOf(title)[0]!);
  }

  get isAfterHeading(): boolean {
    return this.#held.length > 0 || this.#isAfterTotal;
  }

  /** More loose rows than headings would be have come since the last record. */
  get isAfterFootnotes(): boolean {
    return this.#held.length > 3;
  }

  get header(): Row[] {
    return this.#table.header;
  }

  get isEmpty(): boolean {
    return this.#table.count === 0;
  }

  isRepeat(row: Row): boolean {
    const first = row.cells.find(Boolean)!;
    return (this.shapes.length > 1 || isTyped(this.shapes[0])) && !/^[\d.]+$/.test(first) &&
      this.#repeats.has(keyOf(row));
  }

  add(row: Row): void {
    if (this.isExact) return this.#addRecord(row);
    if (this.isRepeat(row)) {
      const reason = this.#repeats.get(keyOf(row))!;
      if (reason === "repeated header") this.#settleAboveHeader();
      this.#table.aside.push({ row, reason });
      this.#startsGroup = true;
    } else if (this.#loose.isStray(row)) this.#table.aside.push({ row, reason: "stray cell" });
    else if (!this.#loose.isLoose(row, this.#held.length > 0)) {
      this.#settleAmongRecords(row);
      this.#addRecord(row);
    } else if (this.#held.push(row) > MAX_HELD_ROWS) this.#settleAmongRecords(row);
  }

  /** Ends the table. If another follows, gives the rows that may be its titles. */
  finish(isFollowed: boolean): { table: Table; rest: Row[] } {
    const table = this.#table;
    const rest = isFollowed ? this.#held.splice(0) : [];
    for (const row of this.#takeRemarks()) table.aside.push({ row, reason: "footnote" });
    const sums = this.isExact ? { aside: [], guesses: [] } : this.#amounts.settle(
      this.#isPublished,
      table.header.length + table.aside.length,
      this.setting.limits,
    );
    const summed = new Set(sums.aside.map(({ row }) => row.number));
    table.count -= summed.size;
    table.sample = table.sample.filter(({ number }) => !summed.has(number));
    table.aside = table.aside.concat(sums.aside).sort((a, b) => a.row.number - b.row.number);
    table.columns = this.#columns();
    if (!this.isExact) table.problem = this.#checks?.problem;
    table.guesses = [...sums.guesses, ...this.#guesses()];
    return { table, rest };
  }

  get #isAfterTotal(): boolean {
    return this.#previous !== undefined && hasTotalWord(this.#previous);
  }

  /** `next` is the row that follows the held ones. */
  #settleAmongRecords(next: Row): void {
    if (this.#held.length === 0) return;
    const [headings, loose] = [this.#sections[1], this.#loose];
    /** Headings that follow each other, such as a name and its code, name one section. */
    let names: string[] = [];
    for (const row of this.#held.splice(0)) {
      const isExpected = (this.isEmpty || headings.length > 0) && loose.takesHeadings;
      const opensGroup = !this.#fills.isOutline && loose.opensGroup(row, next);
      const isHeading = loose.mayBeHeading(row) && !this.#fills.covers(row) &&
        (isExpected || opensGroup || loose.standsOut(row, this.#isAfterTotal));
      if (isHeading) {
        this.#table.aside.push({ row, reason: "heading" });
        names.push(filledOf(row).join(" "));
        addStep(headings, row.position, names.join(" / "));
        this.#startsGroup = true;
      } else if (loose.isRemark(row)) this.#table.aside.push({ row, reason: "footnote" });
      else {
        this.#addRecord(row);
        names = [];
      }
    }
  }

  /** One part of the table has ended, and the next has a title of its own. */
  #settleAboveHeader(): void {
    const remarks = this.#takeRemarks(true);
    const title = remarks.findLast(isLone);
    for (const row of remarks) {
      this.#table.aside.push({ row, reason: row === title ? "heading" : "title" });
    }
    if (!title) return;
    addStep(this.#sections[0], title.position, filledOf(title)[0]!);
    addStep(this.#sections[1], title.position, null);
  }

  /** The held rows from the first that is plainly no record. Those before it become records. */
  #takeRemarks(mayBeTitles = false): Row[] {
    const held = this.#held.splice(0);
    const isTitle = (row: Row): boolean =>
      mayBeTitles && this.#table.aside[0]?.reason === "title" && isLone(row);
    const start = held.findIndex((row) =>
      !this.#fills.covers(row) &&
      (this.#loose.standsOut(row, this.#isAfterTotal) || isTitle(row) ||
        this.#loose.isFootnote(row))
    );
    for (const row of start < 0 ? held : held.slice(0, start)) this.#addRecord(row);
    return start < 0 ? [] : held.slice(start);
  }

  #addRecord(written: Row): void {
    const table = this.#table;
    const row = this.#fills.fill(written);
    const run = table.runs.at(-1);
    if (run?.[1] === row.position - 1) run[1]++;
    else table.runs.push([row.position, row.position]);
    table.span = [table.span[0] || row.number, row.number];
    if (table.count++ < SAMPLE_ROWS) table.sample.push(row);
    row.cells.forEach((cell, column) => cell && this.#filledColumns.add(column));
    this.#amounts.add(row, this.#startsGroup || row.isAfterGap);
    [this.#previous, this.#startsGroup] = [row, false];
    this.#checks?.check(row);
    if (!this.isExact && table.count <= SAMPLE_ROWS && this.#loose.isDoubtful(row)) {
      this.#doubtful.push(row);
    }
  }

  /** A column with neither a name nor a value only makes room. */
  #columns(): Column[] {
    const names = namesOf(this.#table.header, this.setting.merges);
    const named = names.keys().filter((n) => this.#table.header.some(({ cells }) => cells[n]));
    const indexes = new Set([...named, ...this.#filledColumns]);
    const [outer, inner] = this.#sections;
    const start = this.#table.runs[0]?.[0] ?? 0;
    const sections = [outer, inner].filter((steps) =>
      steps.filter(([, value]) => value).length > 1 || steps[0]?.[0]! > start
    );
    const columns: Column[] = [
      ...[...indexes].sort((a, b) => a - b).map((index) => ({
        name: names[index] || `column${index + 1}`,
        index,
        steps: this.#fills.steps.get(index),
      })),
      ...sections.map((steps, n) => ({ name: n === 0 ? "section" : "subsection", steps })),
    ];
    const unique = distinct(columns.map(({ name }) => name));
    return columns.map((column, n) => ({ ...column, name: unique[n]! }));
  }

  #guesses(): Guess[] {
    const nameOf = (index: number): string =>
      this.#table.columns.find((it) => it.index === index)?.name ?? "";
    const text = `kept as records ${
      quoteRows(this.#doubtful)
    }, which may be headings, headers or remarks`;
    return [
      ...this.#doubtful.length > 0 ? [{ kind: "lone", text }] : [],
      ...this.#checks?.guesses() ?? [],
      ...this.#fills.guesses(nameOf),
    ];
  }
}

function keyOf({ cells }: Row): string {
  // In files joined by `cat`, a byte order mark keeps the first name's quotes from being read.
  return cells.join("\0").toLowerCase().replace(/^"([^"\0]*)"/, "$1");
}
