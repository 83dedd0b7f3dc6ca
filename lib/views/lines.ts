/**
 * Progress as plain lines: all that a pipe gets, and what stays on a terminal above the live view.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import type { RunEvent } from "../core/events.ts";
import { countOf, excerpt, formatCount, formatDollars } from "../core/text.ts";
import type { Totals } from "../core/usage.ts";
import { joinFacts, longCost, quote } from "./format.ts";
import { nameOf, type RunRecord } from "./record.ts";

const LINE_LENGTH = 100;
/** Of the shorter pauses, only a service's first is told. */
const NOTABLE_PAUSE_MS = 5000;
const FIRST_BAR_LINE_MS = 2000;
const NEXT_BAR_LINE_MS = 15_000;

/** The text for an event that the record has already taken in, if it deserves any. */
export type Narrate = (event: RunEvent) => string | undefined;

/** One cause can fail hundreds of agents, so it is told the 1st, 10th and 100th time, and so on. */
export function eventLines(run: RunRecord, settings: Settings): Narrate {
  const failures = new Map<string, number>();
  let gaps: string[] = [];
  const paused = new Set<string>();
  return (event) => {
    if (event.event_type === "pause") {
      const { service, ms, reason } = event;
      if (paused.has(service) && ms < NOTABLE_PAUSE_MS) return;
      paused.add(service);
      return `Waiting ${Math.ceil(ms / 1000)} s for ${service}: ${
        excerpt(reason, 2 * LINE_LENGTH)
      }`;
    }
    if (event.event_type === "gaps") {
      const opened = event.gaps.filter((gap) => !gaps.includes(gap));
      const isFilled = gaps.length > 0 && event.gaps.length === 0;
      gaps = event.gaps;
      if (isFilled) return "Nothing is missing now.";
      return opened.map((gap) => `Missing so far: ${gap}`).join("\n");
    }
    const text = describe(event, run, settings);
    const isFailure = text && "error" in event && event.error && event.event_type !== "run_end";
    if (!isFailure || settings.verbosity === "full") return text;
    const cause = `${event.event_type} ${event.error}`;
    const count = (failures.get(cause) ?? 0) + 1;
    failures.set(cause, count);
    if (count === 1) return text;
    if (Number.isInteger(Math.log10(count))) return `${text} (${formatCount(count)} times so far)`;
  };
}

function describe(event: RunEvent, run: RunRecord, settings: Settings): string | undefined {
  const isFull = settings.verbosity === "full";
  const agent = speaker(event, run);
  const failure = (what: string, error?: string): string | undefined =>
    error && `${agent}: ${what} failed: ${excerpt(error, 2 * LINE_LENGTH)}`;
  switch (event.event_type) {
    case "run_start":
      return describeLimits(settings) +
        (isFull && event.allow_run.length > 0
          ? `\nMay start only: ${event.allow_run.join(", ")}`
          : "");
    case "notice":
      return `Note: ${event.text.replace(/\n/g, "\n  | ")}`;
    case "model_call":
      if (event.failure === "rate_limit" && !isFull) return;
      return event.cancelled ? undefined : failure("a call", event.error);
    case "tool_call":
      return isFull ? failure(event.name, event.error) : undefined;
    case "step_start":
      return isFull
        ? block(`${agent} step ${event.step}`, event.code || "no code", ">")
        : undefined;
    case "execution_result":
    case "code_generated": {
      const heading = `${agent} step ${event.step}`;
      const mark = "hasError" in event && event.hasError ? ` (${errorIn(event.output)})` : "";
      if (isFull) {
        return "output" in event ? block(`${heading} output${mark}`, event.output, "|") : undefined;
      }
      if (event.depth > 0 || event.step === 0) return;
      if (run.recipe?.job) return;
      return `${heading}${mark}: ${excerpt(captionOf(event.code), LINE_LENGTH) || "no code"}`;
    }
    case "agent_end":
      if (event.depth === 0) return;
      if (event.error) return `${agent}: ${excerpt(event.error, 2 * LINE_LENGTH)}`;
      return isFull ? `${agent}: done` : undefined;
    case "run_end":
      return `Total: ${describeTotals(event.total, run.total.unpriced)}`;
  }
}

/** Says nothing of a quick batch, and little of a long one. */
export function barLines(run: RunRecord): Narrate {
  const bars = new Map<string, Map<string, { due: number; shown: boolean }>>();
  return (event) => {
    if (event.event_type === "step_start") bars.delete(event.run_id);
    if (event.event_type !== "progress" || event.depth > 0) return;
    const { label, done, total, cost } = event;
    const time = Date.parse(event.time);
    const agentBars = bars.getOrInsertComputed(event.run_id, () => new Map());
    const bar = agentBars.getOrInsert(label, { due: time + FIRST_BAR_LINE_MS, shown: false });
    const isComplete = done >= total;
    if (isComplete ? !bar.shown : time < bar.due) return;
    agentBars.set(label, { due: time + NEXT_BAR_LINE_MS, shown: !isComplete });
    const prefix = run.agents.has(event.run_id) ? speaker(event, run) : "Input";
    return `${prefix}: ${excerpt(label, LINE_LENGTH)} ${formatCount(done)}/${formatCount(total)}` +
      (cost ? `, about ${formatDollars(cost)} in all` : "");
  };
}

/** The comment that opens a block, or else its code. */
export function captionOf(code: string): string {
  return code.match(/^\s*#+[ \t]*(\S.*)/)?.[1] ?? code;
}

/** The line that names a block's error. */
function errorIn(output: string): string {
  const line = output.match(/^(\w*Error: |The interpreter crashed).*/gm)?.at(-1);
  return line ? excerpt(line, LINE_LENGTH).replace(/\.$/, "") : "error";
}

function speaker(event: RunEvent, run: RunRecord): string {
  const agent = run.agents.get(event.run_id);
  return agent ? nameOf(agent) : "root";
}

function block(heading: string, text: string, mark: string): string {
  return joinFacts([heading, quote(text, mark)], "\n");
}

function describeLimits(settings: Settings): string {
  const limits = [
    `$${settings.max_money_spent}`,
    countOf(settings.max_completion_tokens, "completion token"),
    `${countOf(settings.max_prompt_tokens, "prompt token")} a call`,
    settings.max_global_calls && countOf(settings.max_global_calls, "call"),
    settings.run_timeout_ms && `${settings.run_timeout_ms / 1000} s`,
  ];
  return `Limits: ${joinFacts(limits, ", ")}`;
}

function describeTotals(totals: Totals, unpriced: number): string {
  return joinFacts([
    countOf(totals.calls, "call"),
    `${countOf(totals.prompt_tokens, "token")} in (${formatCount(totals.cached_tokens)} cached)`,
    `${formatCount(totals.completion_tokens)} out`,
    totals.cost === null ? "cost unknown" : longCost({ ...totals, unpriced }),
    totals.cached_items && `${countOf(totals.cached_items, "item")} from the cache`,
  ], ", ");
}
