/**
 * Finds what a hit stands under: a table's title and header, or a section's heading or date. It
 * goes by the shape of the lines, so it is a hint for the model and no more.
 * @module
 */

import { excerpt } from "../../core/text.ts";
import type { OpenFile } from "../../files/file.ts";
import { pageAt } from "../../files/places.ts";
import { readSpan } from "../../files/spans.ts";

const LOOK_BACK_BYTES = 16_000;
const LENGTH = 220;
/** Between two rows of a table there may be this many lines with no cells, such as a group's name. */
const MOST_LINES_BETWEEN_ROWS = 2;
const MARKED = /^#{1,6} \S/;
/** Short, and neither a sentence, a line of code, a row nor what someone says in a chat. */
const TITLE = /^(?!.*(: |[\t={}]))(?=.*(\p{L}{2}|\d{4})).{2,70}(?<![.,;:?!)])$/u;

/** `start` is the offset of the passage `text`. Empty if nothing is found. */
export function headingOf(
  file: OpenFile,
  { start, text }: { start: number; text: string },
): string {
  const page = pageAt(file.pages, start);
  const top = (page ?? file).start;
  const isDocument = file.format.loadsAs === "document";
  const isTable = page?.cells || (file.format.table === "delimited" && file.format.hasNoLogs);
  const from = isTable ? top : Math.max(top, start - LOOK_BACK_BYTES);
  const end = Math.max(from, Math.min(start, from + LOOK_BACK_BYTES));
  const above = readSpan({ path: file.path, start: from, end }).split(/\r?\n/).slice(0, -1);
  const before = page && file.pages[page.number - 2];
  // A line that opens the page before too is a running head.
  if (
    before && !isTable && from === top && above[0] &&
    readSpan({ ...before, end: before.start + LENGTH }).startsWith(`${above[0]}\n`)
  ) above[0] = "";
  const lines = isTable
    ? [page?.name && `Sheet ${page.name}`, above.find((line) => /\S\s*[\t,;|]\s*\S/.test(line))]
    : isDocument && text.includes("\t")
    ? topOfTable(above)
    : [
      sectionIn(above, {
        hasMarks: isDocument || /\.(md|markdown)$/i.test(file.name),
        isAtTop: from === page?.start,
      }),
    ];
  return excerpt(lines.filter(Boolean).join(" / ").replaceAll("\t", " | "), LENGTH);
}

/** The first row of the table that runs up to the end of `above`, after the lines that introduce it. */
function topOfTable(above: string[]): string[] {
  const lines = above.filter((line) => line.trim());
  let top = lines.length;
  for (let n = top - 1; n >= 0 && top - n <= MOST_LINES_BETWEEN_ROWS + 1; n--) {
    if (lines[n]!.includes("\t")) top = n;
  }
  const titles = lines.slice(Math.max(0, top - 3), top).filter(({ length }) =>
    length <= LENGTH / 3
  );
  return [...titles, lines[top] ?? ""];
}

function sectionIn(
  above: string[],
  { hasMarks, isAtTop }: { hasMarks: boolean; isAtTop: boolean },
): string | undefined {
  const standsApart = (n: number): boolean => n === 0 ? isAtTop : above[n - 1]!.trim() === "";
  return above.findLast((line) => hasMarks && MARKED.test(line)) ??
    above.findLast((line, n) => standsApart(n) && TITLE.test(line.trim()));
}
