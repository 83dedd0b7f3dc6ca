/**
 * Keeps a cell of a saved CSV file text. The input's `=1+1` must not become a formula on its way
 * through the model's code. An apostrophe goes before such a cell, and no other byte changes.
 * @module
 */

import { Buffer } from "node:buffer";
import { appendFileSync, renameSync, rmSync, statSync } from "node:fs";
import { FORMULA } from "../core/formula.ts";
import { blocksOf } from "../files/spans.ts";
import { dialectOf } from "../helpers/sql/tables/rows.ts";

/**
 * A quick test on the file's bytes, read as Latin-1. It spares most files the slower search by
 * cells.
 */
const MAY_HAVE_FORMULA = /(^|[,;\t|\r\n"\xbf])[ \t\0]*([=@]|\xef\xbc|[+-][\d.]*[^\d.,;\t|\r\n"])/;

/** Gives the number of cells that it changed. */
export function guardFormulas(name: string, path: string): number {
  if (!/\.[ct]sv$/i.test(name)) return 0;
  const span = { path, start: 0, end: statSync(path).size };
  let before = "";
  const mayHaveOne = blocksOf(span).some((block) => {
    const text = before + block.toString("latin1");
    before = text.slice(-100);
    return MAY_HAVE_FORMULA.test(text);
  });
  if (!mayHaveOne) return 0;

  const found = dialectOf(span).delimiter[0]!;
  const delimiter = ",;\t|".includes(found) ? found : /tsv$/i.test(name) ? "\t" : ",";
  const cells = new RegExp(
    `(\xef\xbb\xbf)?(?:"([^"]*(?:""[^"]*)*)"?|([^${delimiter}\r\n]+))`,
    "g",
  );
  let [count, rest] = [0, ""];
  const copy = `${path}.tmp`;
  const write = (text: string, isLast: boolean): void => {
    rest = "";
    const guarded = text.replace(cells, (whole, mark = "", quoted, bare, at: number) => {
      // The last cell of a block may go on in the next.
      if (!isLast && at + whole.length === text.length) return (rest = whole, "");
      const cell: string = quoted ?? bare;
      if (/^\w/.test(cell) || !FORMULA.test(Buffer.from(cell, "latin1").toString())) return whole;
      count++;
      const start = mark.length + (quoted === undefined ? 0 : 1);
      return `${whole.slice(0, start)}'${whole.slice(start)}`;
    });
    appendFileSync(copy, guarded, "latin1");
  };
  try {
    for (const block of blocksOf(span)) write(rest + block.toString("latin1"), false);
    write(rest, true);
    renameSync(copy, path);
  } finally {
    rmSync(copy, { force: true });
  }
  return count;
}
