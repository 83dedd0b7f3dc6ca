/**
 * Reads the rows of delimited text, a block at a time. These rows only decide the layout: the
 * values that a query gets are read by DuckDB.
 * @module
 */

// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { formatCount } from "../../../core/text.ts";
import { blocksOf, readSpan, type Span } from "../../../files/spans.ts";

export interface Dialect {
  delimiter: string;
  /** What stands before a quote inside a quoted cell. Empty if quotes are ordinary characters. */
  escape: '"' | "'" | "\\" | "";
}

export interface Row {
  /** From 1, as a spreadsheet counts. */
  number: number;
  /** From 0, and not counting empty lines, which DuckDB passes over. */
  position: number;
  /** Trimmed, up to the last that holds anything. */
  cells: string[];
  /** How many cells are written, empty ones too. */
  length: number;
  isAfterGap: boolean;
}

/** What a reading of every row has found, and DuckDB needs to know. */
export class Extent {
  positions = 0;
  width = 1;
  longestRow = 0;
  hasBadBytes = false;
  /** The rows with an unescaped quote inside a cell. In a footnote, that does no harm. */
  readonly misquoted: number[] = [];
  /** Each position that follows empty lines, with the count of all such lines before it. */
  readonly shifts: [number, number][] = [];
}

/** The message completes "NAME cannot be read as a table: ". */
export class TableError extends Error {}

export class QuoteError extends TableError {
  constructor(row: number) {
    super(`a quoted cell in row ${formatCount(row)} is not closed where it ends`);
  }
}

export const SHEET_DIALECT: Dialect = { delimiter: ",", escape: '"' };
export const MAX_ROW_LENGTH = 2 ** 25;
/** A line that is drawn under a header counts as a blank row. */
const RULE = /^(?=.*[-=]):?[-=+]{3,}:?$/;
/** A quoted title with its footnotes' numbers after the quote, as Statistics Canada writes it. */
const MARKED_TITLE = /^("[^"\n]+)" [\d ]+\n/;
const DIALECT_BYTES = 2 ** 16;
const DIALECT_ROWS = 200;
/** Where several fit equally well, the one that is rarer in prose and numbers comes first. */
const DELIMITERS = ["\t", ";", "|", ",", ", "];
/** For a table of one column, whose cells may hold any of the others. */
const NO_DELIMITER = "\x1f";

/**
 * Every row but empty lines. If `isCut`, the text may end inside a row, which is left out. If
 * `allowsMisquotes`, a misplaced quote that stays within its line is only noted in `extent`.
 */
export function* rowsOf(
  span: Span,
  dialect: Dialect,
  { isCut = false, allowsMisquotes = false, extent = new Extent() } = {},
): Generator<Row> {
  let [rest, number, lastFilled] = ["", 0, 0];
  for (const [text, isLast] of textsOf(span, isCut)) {
    extent.hasBadBytes ||= text.includes("\ufffd");
    rest += text;
    if (number === 0 && allowsMisquotes && MARKED_TITLE.test(rest)) {
      rest = rest.replace(MARKED_TITLE, '$1"\n');
      extent.misquoted.push(1);
    }
    extent.longestRow = Math.max(extent.longestRow, rest.length);
    const { data, badRows, cursor } = parse(rest, dialect, isLast);
    rest = rest.slice(cursor);
    for (const bad of badRows) {
      if (!allowsMisquotes || data[bad]!.join().includes("\n")) {
        throw new QuoteError(number + bad + 1);
      }
      extent.misquoted.push(number + bad + 1);
    }
    if (rest.length > MAX_ROW_LENGTH) throw new QuoteError(number + data.length + 1);
    for (const written of data) {
      number++;
      if (written.length === 1 && written[0] === "") continue;
      const position = extent.positions++;
      const shift = number - position - 1;
      if (shift !== (extent.shifts.at(-1)?.[1] ?? 0)) extent.shifts.push([position, shift]);
      extent.width = Math.max(extent.width, written.length);
      const cells = written.map((cell) => cell.trim());
      while (cells.at(-1) === "") cells.pop();
      if (RULE.test(cells[0] || cells[1]!) && cells.every((cell) => !cell || RULE.test(cell))) {
        cells.length = 0;
      }
      const isAfterGap = lastFilled > 0 && number > lastFilled + 1;
      if (cells.length > 0) lastFilled = number;
      yield { number, position, cells, length: written.length, isAfterGap };
    }
  }
}

/** The dialect in which Papa Parse cuts the most rows into the same number of cells. */
export function dialectOf(span: Span): Dialect {
  const end = Math.min(span.end, span.start + DIALECT_BYTES);
  const text = readSpan({ ...span, end }).replace(/\r\n?/g, "\n").replace(MARKED_TITLE, "");
  const declared = text.match(/^"?sep=(.)"?\n/i)?.[1];
  const tried = (declared ? [declared] : DELIMITERS).filter((each) => text.includes(each))
    .flatMap((delimiter) => escapesFor(delimiter, text).map((escape) => ({ delimiter, escape })))
    .map((dialect) => ({ dialect, fit: fitOf(parse(text, dialect, end === span.end), dialect) }));
  const [best] = tried.sort((a, b) => b.fit - a.fit);
  if (best && best.fit > 0) return best.dialect;
  return { delimiter: NO_DELIMITER, escape: '"' };
}

/** Programs that write tabs often leave quotes as they are. Elsewhere a stray one is an error. */
export function mayBeUnquoted({ delimiter, escape }: Dialect): boolean {
  return escape !== "" && !/^[,;]/.test(delimiter);
}

export function quoteOf({ escape }: Dialect): string {
  return escape === "\\" ? '"' : escape;
}

function escapesFor(delimiter: string, text: string): Dialect["escape"][] {
  const isQuoted = (cell: string): boolean => /^'.*'$/.test(cell);
  const lines = text.split("\n", DIALECT_ROWS).slice(1, -1);
  const hasSingleQuotes = lines.length > 0 &&
    lines.every((line) => line.split(delimiter).some(isQuoted));
  return [
    ...hasSingleQuotes ? ["'" as const] : [],
    '"',
    ...text.includes('\\"') ? ["\\" as const] : [],
    ...mayBeUnquoted({ delimiter, escape: '"' }) ? ["" as const] : [],
  ];
}

/** About the share of rows that agree. The small terms settle ties. */
function fitOf({ data, badRows }: Parsed, { delimiter, escape }: Dialect): number {
  const rows = data.slice(0, DIALECT_ROWS).filter((row) => row.join("").trim());
  const cut = rows.filter(({ length }) => length > 1);
  const alike = [...Map.groupBy(cut, ({ length }) => length).values()]
    .reduce((most, group) => group.length >= most.length ? group : most, []);
  // Under a lone name, numbers such as 1,5 are one column.
  const isOneColumn = data[0]?.length === 1 && cut[0] === data[1] &&
    cut.every((row) => /^-?\d+,\d+$/.test(row.join(delimiter)));
  // Rows of one cell are allowed above and below, as titles and footnotes.
  const between = rows.lastIndexOf(cut.at(-1)!) - rows.indexOf(cut[0]!) + 1;
  const isTable = cut.length >= rows.length / 2 || (alike.length >= 3 && cut.length > between / 2);
  if (!isTable || isOneColumn || alike.length === 0) return 0;
  // A stray quote joins rows, or hides behind another delimiter.
  const hasJoinedRows = escape !== "" && alike.some((row) => holdsRows(row, row.length, delimiter));
  const isMisread = badRows.some((row) => row < DIALECT_ROWS);
  return alike.length / rows.length * (isMisread ? 0.6 : 1) - (hasJoinedRows ? 0.001 : 0);
}

/** Whether a row of several lines would be as many whole rows, but for its quotes. */
export function holdsRows(cells: string[], length: number, delimiter: string): boolean {
  if (length < 2 || !cells.some((cell) => cell.includes("\n"))) return false;
  const text = cells.join(delimiter) + delimiter.repeat(length - cells.length);
  return text.split("\n").every((line) => line.split(delimiter).length === length);
}

interface Parsed {
  data: string[][];
  /** The indexes of the rows with a misplaced quote. */
  badRows: number[];
  cursor: number;
}

function parse(text: string, dialect: Dialect, isLast: boolean): Parsed {
  const { delimiter, escape } = dialect;
  const quoting = escape ? { quoteChar: quoteOf(dialect), escapeChar: escape } : { fastMode: true };
  const parser = new Papa.Parser({ delimiter, newline: "\n", ...quoting });
  const { data, errors, meta }: Papa.ParseResult<string[]> = parser.parse(
    text,
    0,
    !isLast,
  );
  const badRows = errors.map(({ row }) => row!).filter((row) => row < data.length);
  return { data, badRows, cursor: meta.cursor };
}

/** Pieces with `\n` line ends, and whether each is the end of the file. */
function* textsOf(span: Span, isCut: boolean): Generator<[string, boolean]> {
  const decoder = new TextDecoder();
  let afterReturn = false;
  for (const block of blocksOf(span)) {
    const text = decoder.decode(block, { stream: true });
    yield [text.slice(afterReturn && text[0] === "\n" ? 1 : 0).replace(/\r\n?/g, "\n"), false];
    afterReturn = text.endsWith("\r");
  }
  if (!isCut) yield [decoder.decode(), true];
}
