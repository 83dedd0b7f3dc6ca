/**
 * Where a run's calls, tokens, cost and time went: the tables of the statistics and the report.
 * @module
 */

import { formatCount } from "../core/text.ts";
import { cacheHits, formatDuration, shortCost } from "./format.ts";
import type { CallRecord } from "./record.ts";
import { type Tally, tallyOf } from "./tally.ts";

export interface Share {
  label: string;
  tally: Tally;
}

export const COLUMNS: readonly { title: string; cell(tally: Tally): string }[] = [
  { title: "Cost", cell: shortCost },
  { title: "Calls", cell: (tally) => formatCount(tally.calls) },
  { title: "Failed", cell: (tally) => formatCount(tally.failed) },
  { title: "Tokens in", cell: (tally) => formatCount(tally.prompt_tokens) },
  { title: "Cached", cell: cacheHits },
  { title: "Out", cell: (tally) => formatCount(tally.completion_tokens) },
  { title: "Call time", cell: (tally) => formatDuration(tally.ms) },
];

export const ROUGH_TIMES = "This log lacks the times of some calls, so each spans its whole step.";

/** The model calls in groups, the dearest group first. */
export function sharesBy(calls: CallRecord[], labelOf: (call: CallRecord) => string): Share[] {
  return [...Map.groupBy(calls.filter(({ kind }) => kind !== "tool"), labelOf)]
    .map(([label, group]) => ({ label, tally: tallyOf(group) }))
    .sort(({ tally: a }, { tally: b }) =>
      (b.cost ?? 0) - (a.cost ?? 0) || b.total_tokens - a.total_tokens
    );
}

export function byModel(calls: CallRecord[]): Share[] {
  return sharesBy(calls, ({ name }) => name);
}

export function byDepth(calls: CallRecord[]): Share[] {
  return sharesBy(calls, ({ agent }) => String(agent.depth))
    .sort((a, b) => Number(a.label) - Number(b.label));
}
