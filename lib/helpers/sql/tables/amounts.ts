/**
 * Gathers a table's rows with their amounts, and parts the records from the totals and summaries.
 * @module
 */

import { doubtsAbout } from "./doubts.ts";
import { marginsIn } from "./margins.ts";
import { markOf } from "./numbers.ts";
import type { Row } from "./rows.ts";
import { type DecimalMark, figureOf, isTyped, isValueOf, type Shape, shapeOf } from "./shapes.ts";
import { averagesIn, changesIn, ratesIn } from "./summaries.ts";
import { FOOT, quoteRows, type Table } from "./table.ts";
import type { Entry } from "./sums.ts";
import { TOTAL_WORD, totalsOf } from "./totals.ts";

const HAS_TOTAL_WORD = new RegExp(TOTAL_WORD, "i");
const IS_TOTAL_WORD = new RegExp(String.raw`^(grand |sub-?|ins)?(${TOTAL_WORD})\W*$`, "i");
const MAX_LABEL_LENGTH = 80;
const MAX_AMOUNT_COLUMNS = 24;
/** Past this many, plain records are added up in stretches, so that memory stays level. */
const MAX_SINGLE_ENTRIES = 20_000;
/** With more rows than this that may be totals, none is set aside. */
const MAX_KEPT = 100_000;
const MAX_FOOT_ROWS = 12;
/** Records have a cell in each column that is this full. */
const USUAL = 0.7;

export class Amounts {
  /** The columns whose figures could be added up. */
  readonly columns: number[];
  readonly mark: DecimalMark;
  readonly #labels: number[];
  /** Dates, years and serial numbers. */
  readonly #keys: number[];
  readonly #usual: number[];
  /** Cells that every record has, such as "Population, total". They mark no row as a total. */
  readonly #common: string[];
  readonly #entries: Entry[] = [];
  /** For each column: its sum since the last row that equalled that, and the sum of its sizes. */
  #running: number[] = [];
  #sizes: number[] = [];
  #count = 0;
  /** The rows that are kept one by one, and not added into a stretch. */
  readonly #kept = new Set<Entry>();

  /** `body` is a sample of the records. */
  constructor(private readonly shapes: Shape[], body: Row[], usualMark: DecimalMark) {
    const cellsOf = (column: number): string[] =>
      body.map(({ cells }) => cells[column] ?? "").filter(Boolean);
    const all = [...shapes.keys()];
    const isSerial = (column: number): boolean => {
      const cells = cellsOf(column).filter((cell) => isValueOf("number", cell));
      return (column === 0 || cells[0] === "1") && cells.length > (cells[0] === "1" ? 1 : 2) &&
        cells.every((cell, n) => Number(cell) === Number(cells[0]) + n);
    };
    this.columns = all.filter((column) => shapes[column] === "number" && !isSerial(column))
      .slice(0, MAX_AMOUNT_COLUMNS);
    this.#labels = all.filter((column) => shapes[column] !== "number" || isSerial(column));
    this.#keys = this.#labels.filter((column) => isTyped(shapes[column]));
    this.#usual = all.filter((column) => cellsOf(column).length >= USUAL * body.length);
    this.#common = body.length < 3
      ? []
      : body[0]!.cells.filter((cell, column) =>
        body.every(({ cells }) => cells[column] === cell) && !IS_TOTAL_WORD.test(cell)
      );
    const numbers = this.columns.flatMap(cellsOf).filter((cell) => shapeOf(cell) === "number");
    this.mark = markOf(numbers) ?? usualMark;
  }

  add(row: Row, startsGroup: boolean): void {
    if (this.#kept.size > MAX_KEPT) return;
    const { cells } = row;
    const figures = this.columns.map((column) => figureOf(cells[column], this.mark));
    const isLabelled = hasTotalWord(row, this.#common);
    const entry: Entry = {
      row,
      weight: 1,
      figures,
      isLabelled,
      isBare: isLabelled && IS_TOTAL_WORD.test(cells.find(Boolean)!) &&
        figures.some(Number.isFinite),
      isOdd: this.#usual.some((column) => !cells[column]) || this.#hasWordsForKey(row),
      isKeyed: this.#keys.some((column) => /^\d/.test(cells[column] ?? "")),
      startsGroup,
    };
    if (this.#mayBeTotal(entry)) this.#kept.add(entry);
    if (this.#entries.push(entry) > MAX_SINGLE_ENTRIES) this.#fold();
  }

  /**
   * What is no record, and what is doubtful. At the foot of a file whose middle was not read, a
   * figure counts as a total if it passes its column's `limits`. `otherRows` counts the rows of titles, header and footnotes.
   */
  settle(
    isPublished: boolean,
    otherRows: number,
    limits?: number[],
  ): Pick<Table, "aside" | "guesses"> {
    if (this.#kept.size > MAX_KEPT) {
      const rows = [...this.#kept].sort((a, b) => +b.isLabelled - +a.isLabelled).map(({ row }) =>
        row
      );
      const text =
        `kept every row as a record, as too many may be totals to settle: leave out any like ${
          quoteRows(rows.slice(0, 2))
        }`;
      return { aside: [], guesses: [{ kind: "unsettled", text }] };
    }
    const changes = new Set([
      ...changesIn(this.#entries),
      ...isPublished ? ratesIn(this.#entries, this.columns) : [],
    ]);
    const entries = this.#entries.filter((entry) => !changes.has(entry));
    const margins = marginsIn(entries, this.#labels);
    // Revenue is the sum of cost and profit, and yet no total. So this needs the word alone.
    const marginal = new Set(
      margins.filter(({ label }) => IS_TOTAL_WORD.test(label)).flatMap(({ entries }) => entries),
    );
    const rest = entries.filter((entry) => !marginal.has(entry));
    const found = totalsOf(rest, this.#labels, isPublished);
    const totals = found.totals.union(marginal);
    const foot = entries.slice(1).slice(-MAX_FOOT_ROWS);
    for (const entry of foot) {
      const isHuge = limits && entry.row.number >= FOOT &&
        this.columns.some((column, n) => Math.abs(entry.figures[n]!) >= limits[column]!);
      if (isHuge && (entry.isLabelled || entry.isOdd)) totals.add(entry);
    }
    // Rows such as "Average" or "% change" close the table, and differ from its records.
    const closing = foot.slice(
      foot.findLastIndex((entry) => !entry.isOdd && !totals.has(entry) && !entry.isBare) + 1,
    );
    const areWordsRare = entries.slice(0, Math.min(entries.length - closing.length, 100))
      .every((entry) => totals.has(entry) || !this.#hasWordsForKey(entry.row));
    const isWorded = ({ row }: Entry): boolean => areWordsRare && this.#hasWordsForKey(row);
    // "Total" may be a customer, and "TBD" a record's date, so neither is enough by itself.
    const isSummary = (entry: Entry): boolean =>
      entry.isBare
        ? entry.row.isAfterGap ||
          (!entry.isKeyed && (entry.isOdd || totals.size > 0 || outweighs(entry, entries)))
        : isWorded(entry) && !this.#hasNames(entry.row);
    const start = closing.findIndex((entry) => !totals.has(entry) && isSummary(entry));
    const summaries = start < 0 ? [] : closing.slice(start).filter((it) => !totals.has(it));

    const isRecord = (entry: Entry): boolean => !totals.has(entry) && !summaries.includes(entry);
    const afterTotal = foot.slice(foot.findLastIndex((entry) => totals.has(entry)) + 1);
    const isFooted = afterTotal.length < foot.length && totals.size === 1;
    const isNameless = ({ isOdd, row }: Entry): boolean =>
      isOdd && this.#labels.every((column) => !row.cells[column]);
    const apart = [
      ...isPublished ? entries.slice(0, 1).filter(isNameless) : [],
      ...isFooted ? afterTotal : [],
      ...closing.filter((entry, n) =>
        this.#lacksLabels(entry) || isWorded(entry) ||
        closing.slice(0, n + 1).some(({ row }) => row.isAfterGap)
      ),
      ...totals.size === 0 ? averagesIn(entries) : [],
    ];
    const hasNames = this.#labels.some((column) => this.shapes[column] === "text");
    // A list of dated events has no hidden totals, however large some of them are.
    const mayHideTotals = hasNames && !this.shapes.includes("date") &&
      (otherRows > 2 || totals.size > 0);
    return {
      aside: [
        ...[...totals].map(({ row }) => ({ row, reason: "total" as const })),
        ...[...changes, ...summaries].map(({ row }) => ({ row, reason: "summary" as const })),
      ],
      guesses: doubtsAbout({
        entries,
        totals,
        maybe: found.maybe,
        margins,
        apart,
        isRecord,
        mayHideTotals,
      }),
    };
  }

  /** A quick test, which may say yes too often. */
  #mayBeTotal({ figures, isLabelled, isOdd }: Entry): boolean {
    let [equal, large] = [0, 0];
    for (const [n, figure] of figures.entries()) {
      const size = Math.abs(figure) || 0;
      if (size > 0 && Math.abs(figure - this.#running[n]!) <= 1e-6 * size) equal++;
      if (size * this.#count > (isOdd ? 2 : 20) * this.#sizes[n]!) large++;
      this.#running[n] = (this.#running[n] ?? 0) + (figure || 0);
      this.#sizes[n] = (this.#sizes[n] ?? 0) + size;
    }
    this.#count++;
    const [isEqual, isLarge] = [equal > figures.length / 3, large > figures.length / 3];
    if (isLabelled || isEqual || (isOdd && isLarge)) this.#running = [];
    return isLabelled || isEqual || isLarge;
  }

  #hasWordsForKey({ cells }: Row): boolean {
    return this.#keys.some((column) =>
      /^\D/.test(cells[column] ?? "") && shapeOf(cells[column]) === "text"
    );
  }

  /** Whether the table has columns of text, and the row fills them all. */
  #hasNames({ cells }: Row): boolean {
    const texts = this.#usual.filter((column) => this.shapes[column] === "text");
    return texts.length > 0 && texts.every((column) => cells[column]);
  }

  #lacksLabels({ row }: Entry): boolean {
    const labels = this.#labels.filter((column) =>
      this.#entries.slice(0, 100).every((other) =>
        other.row === row || other.isLabelled || other.row.cells[column]
      )
    );
    return labels.length > 0 &&
      labels.length === this.#labels.filter((column) => this.shapes[column] !== "none").length &&
      labels.every((column) => !row.cells[column]);
  }

  /** Adds the row that has just left the foot to the stretch before it. */
  #fold(): void {
    const at = this.#entries.length - MAX_FOOT_ROWS - 1;
    const [stretch, entry] = [this.#entries[at - 1]!, this.#entries[at]!];
    if (this.#kept.has(stretch) || this.#kept.has(entry) || entry.startsGroup) return;
    stretch.weight++;
    stretch.figures = stretch.figures.map((sum, n) => (sum || 0) + (entry.figures[n] || 0));
    this.#entries.splice(at, 1);
  }
}

export function hasTotalWord({ cells }: Row, but: string[] = []): boolean {
  // Further right, where remarks stand, the word has to be alone.
  return cells.some((cell, n) =>
    cell.length < MAX_LABEL_LENGTH && (n < 4 ? HAS_TOTAL_WORD : IS_TOTAL_WORD).test(cell) &&
    !but.includes(cell)
  );
}

/** In some column it nearly equals all of many other rows together, as a stale total does. */
function outweighs(entry: Entry, entries: Entry[]): boolean {
  const others = entries.filter((other) => other !== entry);
  return others.length >= 5 &&
    entry.figures.some((figure, n) =>
      figure > 0.8 * others.reduce((sum, { figures }) => sum + Math.abs(figures[n] || 0), 0)
    );
}
