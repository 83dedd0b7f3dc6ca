/**
 * Reads the rows of delimited text, a block at a time.
 * @module
 */

// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { formatCount } from "../../../core/text.ts";
import { blocksOf, type Span } from "../../../files/spans.ts";

export interface Dialect {
  delimiter: string;
  /** Whether a cell that starts with `"` runs to the closing one. */
  quoted: boolean;
}

export interface TableText extends Span {
  /** A sheet has tabs and no quotes, and its rows stop at their last filled cell. */
  isSheet: boolean;
}

/** The message completes "NAME cannot be read as a table: ". */
export class TableError extends Error {}

export class QuoteError extends TableError {}

const MAX_ROW_LENGTH = 2 ** 25;
/** What a converted sheet says of a row, in a cell of its own at the end. */
const ROW_MARKS = /^\[(hidden row\]|(note on|link in|box in) [A-Z]+\d+: |text box: )/;
/** An amount in merged cells counts once, in the first of them. */
const MERGED = /^\[merged: .*\]$/;

interface Reading {
  /** The text may end inside a row, which is then left out. */
  isCut?: boolean;
  /** Is told of a sheet's marks, which are not cells. */
  onMarks?(marks: string): void;
}

export function* rowsOf(
  span: TableText,
  dialect: Dialect,
  { isCut = false, onMarks }: Reading = {},
): Generator<string[]> {
  let [rest, rowsBefore] = ["", 0];
  for (const [text, isLast] of textsOf(span, isCut)) {
    rest += text;
    const { delimiter, quoted } = dialect;
    const parser = new Papa.Parser({ delimiter, newline: "\n", fastMode: !quoted });
    const { data, errors, meta }: Papa.ParseResult<string[]> = parser.parse(rest, 0, !isLast);
    rest = rest.slice(meta.cursor);
    const bad = errors.find(({ row }) => isLast || row! < data.length);
    if (bad || rest.length > MAX_ROW_LENGTH) {
      const row = formatCount(rowsBefore + (bad?.row ?? data.length) + 1);
      throw new QuoteError(`a quoted cell in row ${row} is not closed where it ends`);
    }
    rowsBefore += data.length;
    for (const row of data) {
      if (span.isSheet && ROW_MARKS.test(row.at(-1)!)) {
        const marks = row.pop()!;
        onMarks?.(marks);
      }
      yield span.isSheet ? row.map((cell) => MERGED.test(cell) ? "" : cell) : row;
    }
  }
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

export function formatRows(rows: string[][]): string {
  return rows.map((row) => `"${row.map((cell) => cell.replaceAll('"', '""')).join('","')}"\n`)
    .join("");
}
