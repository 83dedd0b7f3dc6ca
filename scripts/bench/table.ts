/**
 * Makes Markdown tables of the trials: a row for each case. Each figure is a median.
 * @module
 */

import { formatCount } from "../../lib/core/text.ts";
import { ENGINE, OURS } from "./contestants.ts";
import { isRoot, PLAIN_PROMPT, QUERY } from "./model.ts";
import { percentRefused } from "./rate_limit.ts";
import type { Trial } from "./trial.ts";

export interface Row {
  title: string;
  /** By the contestant's name. */
  trials: Map<string, Trial[]>;
  /** The model's own time, with as many calls in flight as are allowed. */
  idealSeconds?: number;
  /** The same case at a tenth of the size. */
  base?: Row;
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

/** A run that failed has no figures. */
function figureOf(row: Row | undefined, name: string, of: (trial: Trial) => number): number {
  return median(row?.trials.get(name)?.filter(({ failure }) => !failure).map(of) ?? []);
}

const secondsOf = (row: Row | undefined, name = OURS): number =>
  figureOf(row, name, ({ seconds }) => seconds);
const memoryOf = (row: Row | undefined, name = OURS): number =>
  figureOf(row, name, ({ peakMb }) => peakMb);

function column(heading: string, digits: number, of: (row: Row) => number): Column {
  const format = (value: number): string => digits ? value.toFixed(digits) : formatCount(value);
  return { heading, cell: (row) => Number.isFinite(of(row)) ? format(of(row)) : "" };
}

/** Seconds and megabytes. */
export function costOf(name: string): Column {
  return {
    heading: name,
    cell(row) {
      const seconds = secondsOf(row, name);
      if (Number.isNaN(seconds)) return row.trials.has(name) ? "failed" : "";
      return `${seconds.toFixed(seconds < 10 ? 2 : 1)} / ${formatCount(memoryOf(row, name))}`;
    },
  };
}

export function shareOfBest(heading: string, peers: string[]): Column {
  return column(heading, 2, (row) => {
    const times = peers.map((peer) => secondsOf(row, peer)).filter(Number.isFinite);
    return times.length > 0 ? secondsOf(row) / Math.min(...times) : NaN;
  });
}

/** Of a plain call if there is one, less its prompt; or else of the first, less the query. */
export function bytesOf(name: string): Column {
  return column(name, 0, (row) =>
    figureOf(row, name, ({ requests }) => {
      const plain = requests.find((request) => !isRoot(request));
      const own = plain?.body.match(PLAIN_PROMPT)?.[0] ?? QUERY;
      return (plain ?? requests[0]!).bytes - own.length;
    }));
}

export function laterStepOf(name: string): Column {
  return column(
    `Later step, ${name}, ms`,
    0,
    (row) =>
      figureOf(row, name, ({ requests, arrivals }) => {
        const turns = arrivals.filter((_, index) => isRoot(requests[index]!));
        return 1000 * median(turns.slice(1).map((arrival, index) => arrival - turns[index]!));
      }),
  );
}

export const COLUMNS = {
  engine: column(ENGINE, 2, (row) => secondsOf(row, ENGINE)),
  refused: column(
    "% refused",
    1,
    (row) => percentRefused(row.trials.get(OURS)?.[0]?.requests ?? []),
  ),
  ideal: column("× ideal", 2, (row) => secondsOf(row) / (row.idealSeconds ?? NaN)),
  firstCall: column("First call, s", 2, (row) => figureOf(row, "warm", (t) => t.arrivals[0]!)),
  timeGrowth: column("× time", 1, (row) => secondsOf(row) / secondsOf(row.base)),
  memoryGrowth: column("× memory", 1, (row) => memoryOf(row) / memoryOf(row.base)),
} satisfies Record<string, Column>;

const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;

export function headerOf(columns: Column[]): string {
  const headings = ["Workload", ...columns.map(({ heading }) => heading)];
  return `${line(headings)}\n${line(headings.map(() => "---"))}`;
}

export function lineOf(row: Row, columns: Column[]): string {
  return line([row.title, ...columns.map(({ cell }) => cell(row))]);
}
