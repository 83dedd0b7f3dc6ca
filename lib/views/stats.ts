/**
 * The statistics of a log or a session, as text. A log's first six lines are those that the Python
 * package prints.
 * @module
 */

import { countOf, excerpt, formatCount } from "../core/text.ts";
import type { SessionState } from "../state/session/store.ts";
import { alignColumns, formatDuration, joinFacts, longCost } from "./format.ts";
import type { RunRecord } from "./record.ts";
import { byDepth, byModel, COLUMNS, ROUGH_TIMES, type Share } from "./spending.ts";
import { type Tally, tallyOf } from "./tally.ts";

const EXCERPT_LENGTH = 200;
const LABEL_WIDTH = 14;

export function logStats(run: RunRecord): string {
  const agents = [...run.agents.values()];
  const tools = run.calls.filter(({ kind }) => kind === "tool").length;
  const { error } = run.ending ?? {};
  const facts = joinFacts([
    fact("Log entries", run.entries),
    fact("Total runs", agents.length),
    fact("Root runs", agents.filter(({ depth }) => depth === 0).length),
    fact("Max depth", agents.reduce((most, { depth }) => Math.max(most, depth), 0)),
    totalLines(run.total),
    fact("Status", run.status + (error ? ` (${excerpt(error, EXCERPT_LENGTH)})` : "")),
    ...run.gaps.map((gap) => fact("Missing", gap)),
    fact("Time", formatDuration(run.elapsed)),
    run.starts.length > 1 && fact("Resumes", run.starts.length - 1),
    tools && fact("Tool calls", tools),
  ], "\n");
  const tables = [table("Model", byModel(run.calls)), table("Depth", byDepth(run.calls))];
  return joinFacts([facts, ...tables, run.hasRoughTimes && ROUGH_TIMES], "\n\n");
}

/** `runs` has one for each query, or undefined where the log cannot be read. */
export function sessionStats(
  { queries, code_log }: SessionState,
  runs: (RunRecord | undefined)[],
): string {
  const blocks = queries.map(({ query, final = null, log_file }, index) => {
    const [answer, run] = [typeof final === "string" ? final : JSON.stringify(final), runs[index]];
    return [
      `Query ${index + 1}: ${excerpt(query, EXCERPT_LENGTH)}`,
      `  Answer: ${excerpt(answer, EXCERPT_LENGTH)}`,
      `  Steps: ${code_log.filter(({ q }) => q === index).length}`,
      `  Tokens: ${run ? formatCount(run.total.total_tokens) : "unknown"}`,
      `  Cost: ${run ? exactCost(run.total) : "unknown"}`,
      `  Log: ${log_file ?? "none"}${log_file && !run ? " (cannot be read)" : ""}`,
    ].join("\n");
  });
  const unread = runs.filter((run) => !run).length;
  const totals = joinFacts([
    fact("Queries", queries.length),
    totalLines(tallyOf(runs.flatMap((run) => run?.calls ?? []))),
    unread && `The totals leave out ${countOf(unread, "log")} that cannot be read.`,
  ], "\n");
  return [...blocks, totals].join("\n\n");
}

function totalLines(total: Tally): string {
  const tokens = fact("Total tokens", formatCount(total.total_tokens));
  return `${tokens}\n${fact("Total cost", exactCost(total))}`;
}

function fact(label: string, value: string | number): string {
  return `${label}:`.padEnd(LABEL_WIDTH) + value;
}

function exactCost(tally: Tally): string {
  return longCost(tally, (cost) => `$${cost.toFixed(6)}`);
}

function table(heading: string, shares: Share[]): string {
  if (shares.length === 0) return "";
  const rows = [
    [heading, ...COLUMNS.map(({ title }) => title)],
    ...shares.map(({ label, tally }) => [
      excerpt(label, EXCERPT_LENGTH),
      ...COLUMNS.map(({ cell }) => cell(tally)),
    ]),
  ];
  return alignColumns(rows, (column) => column > 0);
}
