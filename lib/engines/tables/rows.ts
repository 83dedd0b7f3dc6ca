/**
 * Reads the rows of delimited text, a block at a time.
 * @module
 */

// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { formatCount } from "../../core/text.ts";
import { blocksOf, type Span } from "../spans.ts";

export interface Dialect {
  delimiter: string;
  /** Whether a cell that starts with `"` runs to the closing one. */
  quoted: boolean;
}

/** The message completes "NAME cannot be read as a table: ". */
export class TableError extends Error {}

export class QuoteError extends TableError {}

const MAX_ROW_LENGTH = 2 ** 25;

/** With `isCut`, the span may end inside a row, which is then left out. */
export function* rowsOf(span: Span, dialect: Dialect, isCut = false): Generator<string[]> {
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
    yield* data;
  }
}

/** Pieces with `\n` line ends, and whether each is the end of the file. */
function* textsOf(span: Span, isCut: boolean): Generator<[string, boolean]> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let afterReturn = false;
  try {
    for (const block of blocksOf(span)) {
      const text = decoder.decode(block, { stream: true });
      yield [text.slice(afterReturn && text[0] === "\n" ? 1 : 0).replace(/\r\n?/g, "\n"), false];
      afterReturn = text.endsWith("\r");
    }
    if (!isCut) yield [decoder.decode(), true];
  } catch (cause) {
    if (!(cause instanceof TypeError)) throw cause;
    throw new TableError("it is not valid UTF-8 (--encoding names another encoding)", { cause });
  }
}

export function formatRows(rows: string[][]): string {
  return rows.map((row) => `"${row.map((cell) => cell.replaceAll('"', '""')).join('","')}"\n`)
    .join("");
}
