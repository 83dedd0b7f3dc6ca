/**
 * Progress as plain lines on stderr.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import type { RunEvent } from "../core/events.ts";
import { countOf, excerpt, formatCount, formatDollars } from "../core/text.ts";
import type { Totals } from "../core/usage.ts";
import { say } from "./terminal.ts";

const LINE_LENGTH = 100;

export function progressLines(settings: Settings): (event: RunEvent) => void {
  return (event) => {
    const text = settings.verbosity === "silent" ? undefined : describe(event, settings);
    if (text) say(text);
  };
}

function describe(event: RunEvent, settings: Settings): string | undefined {
  const isFull = settings.verbosity === "full";
  const agent = event.depth === 0
    ? "root"
    : `${"  ".repeat(event.depth)}${event.run_id.slice(0, 6)}`;
  switch (event.event_type) {
    case "run_start":
      return describeLimits(settings) + (isFull ? `\n--allow-run=${event.allow_run}` : "");
    case "notice":
      return `Note: ${event.text}`;
    case "model_call":
      return event.error && `${agent}: a call failed: ${excerpt(event.error, 2 * LINE_LENGTH)}`;
    case "execution_result":
    case "code_generated": {
      const heading = `${agent} step ${event.step}`;
      const output = "output" in event ? event.output : "";
      if (isFull) return `${heading}\n${quote(event.code, ">")}${quote(output, "|")}`.trimEnd();
      if (event.depth > 0 || event.step === 0) return;
      const mark = "hasError" in event && event.hasError ? " (error)" : "";
      return `${heading}${mark}: ${excerpt(event.code, LINE_LENGTH) || "no code"}`;
    }
    case "agent_end":
      return event.depth > 0 ? `${agent}: ${event.error ?? "done"}` : undefined;
    case "run_end":
      return `Total: ${describeTotals(event.total)}`;
  }
}

function describeLimits(settings: Settings): string {
  const limits = [
    `$${settings.max_money_spent}`,
    countOf(settings.max_completion_tokens, "completion token"),
    `${countOf(settings.max_prompt_tokens, "prompt token")} a call`,
    settings.max_global_calls && countOf(settings.max_global_calls, "call"),
    settings.run_timeout_ms && `${settings.run_timeout_ms / 1000} s`,
  ];
  return `Limits: ${limits.filter(Boolean).join(", ")}`;
}

function describeTotals(totals: Totals): string {
  return [
    countOf(totals.calls, "call"),
    `${countOf(totals.prompt_tokens, "token")} in (${formatCount(totals.cached_tokens)} cached)`,
    `${formatCount(totals.completion_tokens)} out`,
    totals.cost === null ? "cost unknown" : formatDollars(totals.cost),
  ].join(", ");
}

/** The mark on each line also keeps a CI runner from taking one for a command. */
function quote(text: string, mark: string): string {
  return text && text.replace(/^/gm, `  ${mark} `) + "\n";
}

export interface Progress extends Disposable {
  observe(event: RunEvent): void;
}

export async function openProgress(settings: Settings): Promise<Progress> {
  return await { observe: progressLines(settings), [Symbol.dispose]: () => {} };
}
