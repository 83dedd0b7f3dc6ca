/**
 * Makes Markdown rows of the trials. Each figure is a median.
 * @module
 */

import { isRoot, PLAIN_PROMPT, QUERY } from "./model.ts";
import type { Trial } from "./trial.ts";

export interface Row {
  title: string;
  program: string;
  trials: Trial[];
  bootSeconds: number;
  target?: string;
  idealSeconds?: number;
}

export interface Column {
  heading: string;
  cell(row: Row): string;
}

/** NaN when there are no values. */
export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

function figure(heading: string, digits: number, of: (trial: Trial, row: Row) => number): Column {
  const format = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return {
    heading,
    cell(row) {
      const value = median(row.trials.map((trial) => of(trial, row)));
      return Number.isNaN(value) ? "" : value.toLocaleString("en", format);
    },
  };
}

function stepMs({ requests, arrivals }: Trial): number {
  const turns = arrivals.filter((_, index) => isRoot(requests[index]!));
  return 1000 * median(turns.slice(1).map((arrival, index) => arrival - turns[index]!));
}

function subCallBytes({ requests }: Trial): number {
  return median(requests.flatMap(({ body, bytes }) => {
    const prompt = body.match(PLAIN_PROMPT)?.[0];
    return prompt ? bytes - prompt.length : [];
  }));
}

export const COLUMNS = {
  boots: figure("Boots", 2, ({ seconds }, { bootSeconds }) => seconds / bootSeconds),
  ideal: figure("× ideal", 2, ({ seconds }, { idealSeconds = NaN }) => seconds / idealSeconds),
  firstCall: figure("First call s", 2, ({ arrivals }) => arrivals[0] ?? NaN),
  laterStep: figure("Later step ms", 0, stepMs),
  firstRequest: figure("First B", 0, ({ requests }) => (requests[0]?.bytes ?? NaN) - QUERY.length),
  subCall: figure("Sub-call B", 0, subCallBytes),
  target: { heading: "Target", cell: ({ target = "" }) => target },
} satisfies Record<string, Column>;

const COSTS = [
  figure("Wall s", 2, ({ seconds }) => seconds),
  figure("CPU s", 2, ({ cpuSeconds }) => cpuSeconds),
  figure("RSS MB", 0, ({ peakMb }) => peakMb),
];

const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;

export function headerOf(columns: Column[]): string {
  const figures = [...COSTS, ...columns].map(({ heading }) => heading);
  const headings = ["Workload", "Program", "Runs", ...figures];
  return `${line(headings)}\n${line(headings.map(() => "---"))}`;
}

/** A run that failed has no figures. */
export function rowOf(row: Row, columns: Column[]): string {
  const failures = row.trials.flatMap(({ failure }) => failure ?? []);
  const passed = { ...row, trials: row.trials.filter(({ failure }) => failure === null) };
  const note = failures.length > 0 ? ` (${failures.length}: ${[...new Set(failures)]})` : "";
  const figures = [...COSTS, ...columns].map(({ cell }) => cell(passed));
  return line([row.title, row.program, `${row.trials.length}${note}`, ...figures]);
}
