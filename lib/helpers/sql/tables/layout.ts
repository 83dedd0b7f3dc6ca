/**
 * Finds the tables among a file's rows. `sql`, `table` and the first look all rely on this, so they
 * agree.
 * @module
 */

import { countOf, excerpt, listOf } from "../../../core/text.ts";
import { hasTotalWord } from "./amounts.ts";
import { Body, type Setting } from "./body.ts";
import { blendsIn, bodyOf, compare, hasRepeats, headOf, isHeader, isReordered } from "./head.ts";
import { type Row, TableError } from "./rows.ts";
import { filledOf, hasTypedCell, isLone, isTyped, leftOf, shapeOf, shapesOf } from "./shapes.ts";
import { type Guess, type Overrule, placeOf, quoteRows, type Reason, type Table } from "./table.ts";

const ROWS_AHEAD = 250;

/** `read` gives the rows anew each time. */
export function tablesOf(read: () => Iterable<Row>, setting: Setting): Table[] {
  const top = new Ahead(read());
  const [rows] = [top.peek(ROWS_AHEAD), top.close()];
  if (rows.length === 0) throw new TableError("it is empty");
  const tables = sidesOf(rows, setting).flatMap(([left, right]) =>
    stackedTables(
      new Ahead(left === 0 && right === Infinity ? read() : within(read(), left, right)),
      {
        ...setting,
        // A table that ends before its neighbour does has no cells to count.
        delimiter: right - left < Infinity || left > 0 ? undefined : setting.delimiter,
      },
    )
  );
  const filled = tables.filter(({ count }) => count > 0);
  if (filled.length === 0) return tables.slice(0, 1).map(withGuesses);
  // A header with no records is a title for the table after it, or a footnote to the last.
  for (const empty of tables.filter(({ count }) => count === 0)) {
    const rows = [...empty.header, ...empty.aside.map(({ row }) => row)];
    const next = filled.find(({ span }) => span[0] > rows[0]!.number);
    const reason: Reason = next ? "title" : "footnote";
    (next ?? filled.at(-1)!).aside.push(...rows.map((row) => ({ row, reason })));
  }
  return filled.map(withGuesses);
}

/** The table as the model says that it is. What it leaves open is taken from `guessed`. */
export function overruled(
  rows: Iterable<Row>,
  guessed: Table[],
  { header: numbers, rows: span }: Overrule,
  setting: Setting,
): Table {
  const nearest = guessed.findLast(({ header }) => header[0]?.number! < (span?.[0] ?? 0));
  const wanted = numbers ??
    nearest?.header.map(({ number }) => number).filter((n) => n < span![0]) ?? [];
  const ahead = new Ahead(rows);
  const [titles, header]: [Row[], Row[]] = [[], []];
  const start = span?.[0] ?? Math.max(0, ...wanted) + 1;
  for (let row; (row = ahead.peek(1)[0]) && row.number < start; ahead.take()) {
    if (wanted.includes(row.number)) header.push(row);
    else if (!span) titles.push(row);
  }
  const absent = wanted.find((number) => !header.some((row) => row.number === number));
  if (absent) {
    throw new TableError(`row ${absent} is no header: it is blank, or not above the rows`);
  }
  const isWithin = ({ number }: Row): boolean => number <= (span?.[1] ?? Infinity);
  const sample = bodyOf(ahead.peek(ROWS_AHEAD).filter(isWithin), 0);
  const body = new Body(titles, header, sample, setting, span !== undefined);
  // Every row is read, so that DuckDB's count of them can be checked.
  for (let row; (row = ahead.take());) if (isWithin(row)) body.add(row);
  const { table } = body.finish(false);
  return { ...table, guesses: [...asideGuesses(table, "title"), ...table.guesses] };
}

function stackedTables(ahead: Ahead, setting: Setting): Table[] {
  const tables: Table[] = [];
  for (let rows; (rows = ahead.peek(ROWS_AHEAD)).length > 0;) {
    const { start, end } = headOf(rows, setting.merges);
    const header = rows.slice(start, end);
    const body = new Body(rows.slice(0, start), header, bodyOf(rows, end), setting);
    for (let n = 0; n < end; n++) ahead.take();
    let row;
    while ((row = ahead.peek(1)[0]) && !startsTable(row, ahead, body)) body.add(ahead.take()!);
    const { table, rest } = body.finish(row !== undefined);
    tables.push(table);
    ahead.giveBack(rest);
  }
  return tables;
}

/** A record such as "RU, pending, pending" has no figures either, so a header needs more than that. */
function startsTable(row: Row, ahead: Ahead, body: Body): boolean {
  if (body.isEmpty || isLone(row)) return false;
  if (isReordered(row, body.header.at(-1))) return !body.isRepeat(row);
  const width = Math.max(body.shapes.length, body.header.at(-1)?.cells.length ?? 0);
  const typed = body.shapes.filter(isTyped).length;
  const isWider = row.cells.length > width && typed > 0 && !hasTypedCell(row);
  const isAfterBreak = row.isAfterGap || body.isAfterHeading || isWider;
  // Most rows end here, which keeps a long table quick.
  if (!isAfterBreak && (typed < 2 || row.cells.some((cell) => /^-?\d/.test(cell)))) return false;
  const { names, values } = compare(row, body.shapes);
  // A table with no header may follow the footnotes. It has words where this one has none.
  const isUnlike = ({ cells }: Row): boolean =>
    cells.filter((cell, n) =>
      cell.length > 3 && shapeOf(cell) === "text" && body.shapes[n] !== "text"
    ).length > 1;
  if (values > 0 && body.isAfterFootnotes && ahead.peek(3).every(isUnlike)) return true;
  // One amount may look like a year.
  const isAmount = names.length === 1 && shapeOf(names[0]) === "year";
  if (values > 0 || isAmount || body.isRepeat(row)) return false;
  const rows = ahead.peek(ROWS_AHEAD);
  if (rows.slice(1, 4).some((next) => body.isRepeat(next))) {
    // The same names under another level, such as the next year, are other columns.
    return body.header.length > 1 && names.length > 0 && body.isRepeat(rows[1]!) &&
      leftOf(row) >= leftOf(body.header[0]!);
  }
  const differing = new Set(names).size;
  if (!isAfterBreak) {
    return differing === typed && filledOf(row).length >= width && isHeader(rows, 0);
  }
  const below = bodyOf(rows, 1);
  const isFull = !row.cells.slice(1).includes("");
  const isOtherWidth = isFull && row.cells.length !== width &&
    shapesOf(below).length === row.cells.length;
  if (!isHeader(rows, 0)) {
    // Such as "p, provisional".
    const isLegend = row.cells.length === 2 && typed > 2;
    return isOtherWidth && !isLegend && below.length > 1 && !hasTypedCell(row) &&
      (body.isAfterHeading || !blendsIn(row, below) || row.cells.length > width);
  }
  return differing > 1 || isOtherWidth || (body.isAfterHeading && differing > 0) ||
    (isFull && shapesOf(below).some((shape, n) => isTyped(shape) && body.shapes[n] === "text"));
}

/** The ranges of columns. An empty column parts two tables if each has labels and figures. */
function sidesOf(rows: Row[], { merges }: Setting): [number, number][] {
  if (!rows.some(({ cells }) => cells.includes(""))) return [[0, Infinity]];
  const { start, end } = headOf(rows, merges);
  const shapes = shapesOf(bodyOf(rows, end));
  const cuts = [0];
  for (const [column, shape] of shapes.entries()) {
    const isEmpty = shape === "none" &&
      rows.slice(start).every((row) => !row.cells[column] || isLone(row));
    const [left, right] = [shapes.slice(cuts.at(-1), column), shapes.slice(column + 1)];
    const isNamed = rows.slice(start, end).some(({ cells }) => cells[column + 1]);
    const hasLabels = right[0] !== "number" && right[0] !== "none" && right[1] !== "none";
    if (!isEmpty || !isNamed || !hasLabels) continue;
    // Halves with the same rows and other names lose nothing by being one table.
    const endOf = (column: number): number =>
      rows.findLastIndex((row) => !isLone(row) && row.cells[column]);
    const areTwo = hasRepeats(rows[end - 1]!) || endOf(cuts.at(-1)!) !== endOf(column + 1) ||
      rows.slice(end).some((row) => hasTotalWord(row));
    if (areTwo && left.includes("number") && right.includes("number")) cuts.push(column + 1);
  }
  return cuts.map((left, n) => [left, cuts[n + 1] ?? Infinity]);
}

function* within(rows: Iterable<Row>, left: number, right: number): Generator<Row> {
  let previous = 0;
  for (const row of rows) {
    const cells = row.cells.slice(0, right).map((cell, column) => column < left ? "" : cell);
    while (cells.at(-1) === "") cells.pop();
    yield { ...row, cells, isAfterGap: previous > 0 && row.number > previous + 1 };
    if (cells.length > 0) previous = row.number;
  }
}

function withGuesses(table: Table): Table {
  return { ...table, guesses: [...headerGuesses(table), ...asideGuesses(table), ...table.guesses] };
}

function headerGuesses({ header, sample, columns }: Table): Guess[] {
  const [first] = header;
  const guess = (text: string): Guess[] => [{ kind: "header", text }];
  if (!first) {
    return sample[0] ? guess(`found no header, so ${quoteRows([sample[0]])} is a record`) : [];
  }
  if (header.length > 1) {
    const names = listOf(columns.map(({ name }) => `"${excerpt(name, 50)}"`), 3);
    return guess(`took rows ${first.number} to ${header.at(-1)!.number} for its header: ${names}`);
  }
  const gaps = sample.filter(({ isAfterGap }) => isAfterGap);
  const mayBeTitle = columns.length === 1 && gaps.length === 1 && sample.indexOf(gaps[0]!) < 3 &&
    !hasTypedCell(gaps[0]!);
  if (mayBeTitle) {
    return guess(`took ${quoteRows([first])} for its header, not ${quoteRows(gaps)}`);
  }
  const isUnsure = (isLone(first) && columns.length > 1) ||
    first.cells.some((cell) => shapeOf(cell) === "number") ||
    (sample.length > 0 && !hasTypedCell(first) && blendsIn(first, sample.slice(0, ROWS_AHEAD)) &&
      !hasCategories(sample));
  return isUnsure ? guess(`took ${quoteRows([first])} for its header, not for a record`) : [];
}

/** Whether some column has a few values again and again, which a record above them would share. */
function hasCategories(rows: Row[]): boolean {
  return rows[0]!.cells.some((_, column) =>
    new Set(rows.map(({ cells }) => cells[column])).size <= rows.length / 2
  );
}

const TOLD: Record<Reason, string> = {
  title: "title row",
  "repeated header": "repeated header",
  heading: "heading",
  total: "total",
  summary: "summary row",
  footnote: "footnote",
  "stray cell": "stray cell",
};

/** A repeated header among figures is no guess, nor is a line of text above a header. */
function asideGuesses({ aside, header, columns, sample }: Table, but?: Reason): Guess[] {
  const isPlain = ({ row, reason }: Table["aside"][0]): boolean =>
    reason === "title"
      ? header.length > 0 && isLone(row)
      : reason === "repeated header" && sample.some(hasTypedCell);
  const told = aside.filter((each) => each.reason !== but && !isPlain(each));
  const sections = columns.filter(({ index }) => index === undefined).map(({ name }) =>
    `"${name}"`
  );
  return [...Map.groupBy(told, ({ reason }) => reason)].map(([reason, each]) => {
    const rows = each.map(({ row }) => row);
    const where = reason === "heading" && sections.length > 0
      ? ` into ${sections.join(" and ")}`
      : "";
    const listed = reason === "footnote"
      ? `from ${placeOf(rows[0]!)} "${excerpt(filledOf(rows[0]!).join(" "), 60)}"`.replace(
        "from at",
        "at",
      )
      : quoteRows(rows);
    return {
      kind: reason,
      text: `set aside ${countOf(rows.length, TOLD[reason])}${where}: ${listed}`,
    };
  });
}

/** The rows that hold anything, with a view of those to come. */
class Ahead {
  readonly #rows: Iterator<Row>;
  #buffer: Row[] = [];
  #isDoubleSpaced = false;

  constructor(rows: Iterable<Row>) {
    this.#rows = Iterator.from(rows).filter(({ cells }) => cells.length > 0);
    const top = this.peek(ROWS_AHEAD);
    // Where a blank line follows every row, it parts nothing.
    this.#isDoubleSpaced = top.length > 2 && top.slice(1).every(({ isAfterGap }) => isAfterGap);
    if (this.#isDoubleSpaced) { for (const row of top) row.isAfterGap = false; }
  }

  peek(count: number): Row[] {
    while (this.#buffer.length < count) {
      const { done, value } = this.#rows.next();
      if (done) break;
      if (this.#isDoubleSpaced) value.isAfterGap = false;
      this.#buffer.push(value);
    }
    return this.#buffer.slice(0, count);
  }

  take(): Row | undefined {
    this.peek(1);
    return this.#buffer.shift();
  }

  giveBack(rows: Row[]): void {
    this.#buffer = [...rows, ...this.#buffer];
  }

  close(): void {
    this.#rows.return?.();
  }
}
