/**
 * `fast-rlm log --csv`: a map's items and results, with no cell that a spreadsheet would run.
 * @module
 */

// @ts-types="@types/papaparse"
import Papa from "papaparse";
import { UsageError } from "../core/errors.ts";
import { FORMULA } from "../core/formula.ts";
import { countOf, excerpt } from "../core/text.ts";
import { type MapRecord, resultText } from "./maps.ts";
import type { RunRecord } from "./record.ts";

/** Without it, Excel does not read the file as UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";
/** Where `;` parts the cells, a quote after a comma opens nothing, so a cell can begin in here. */
const INNER_FORMULA = /(?<=[;\t\r\n])(?=[ "]*[=+\-@])/g;
const INSTRUCTION_LENGTH = 80;

/** `number` counts from 1, and may be left out when there is one map. */
export function mapAsCsv(run: RunRecord, number?: number): string {
  return csvOf(chooseMap(run, number));
}

export function csvOf({ items, results, labellers, lost, occurrences }: MapRecord): string {
  const columns: [name: string, isNeeded: unknown, cellOf: (row: number) => unknown][] = [
    ["item", true, (row) => items[row] ?? lost[row - items.length]![0]],
    ["result", true, (row) => resultText(results[row] ?? "").replace(INNER_FORMULA, "'")],
    ["occurrences", occurrences?.some((count) => count > 1), (row) => occurrences![row]],
    ["labelled_by", labellers.size, (row) => results[row] && (labellers.get(row) ?? "model")],
    ["error", lost.length, (row) => lost[row - items.length]?.[1].replace(INNER_FORMULA, "'")],
  ];
  const shown = columns.filter(([, isNeeded]) => isNeeded);
  const table = {
    fields: shown.map(([name]) => name),
    data: Array.from(
      { length: items.length + lost.length },
      (_, row) => shown.map(([, , cellOf]) => cellOf(row)),
    ),
  };
  return `${BYTE_ORDER_MARK}${Papa.unparse(table, { quotes: true, escapeFormulae: FORMULA })}\r\n`;
}

function chooseMap({ maps, calls, recordsGaps }: RunRecord, number?: number): MapRecord {
  if (maps.length === 0) {
    const isOld = !recordsGaps && calls.some(({ kind }) => kind === "ask");
    throw new UsageError(
      isOld
        ? "Logs of fast-rlm 0.1.0 and before do not record a map's items. Run the query again"
        : "This run has no results of llm_map, llm_filter or llm_estimate to write",
    );
  }
  const map = maps[number === undefined && maps.length === 1 ? 0 : number! - 1];
  if (map) return map;
  const choices = maps.map(({ instruction, items, lost }, index) =>
    `  --map ${index + 1}  ${excerpt(instruction, INSTRUCTION_LENGTH)} ` +
    `(${countOf(items.length + lost.length, "item")})`
  );
  throw new UsageError(
    `This run has ${countOf(maps.length, "map")}. Choose:\n${choices.join("\n")}`,
  );
}
