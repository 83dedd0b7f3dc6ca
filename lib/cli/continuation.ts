/**
 * The command that goes on with a run which ended with no whole answer.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import type { Outcome } from "../run/question.ts";
import { commandLine } from "./command_line.ts";

/** No smaller limit holds even a first request with a long query. */
const SMALL_PROMPT_TOKENS = 10_000;

export function continuation(outcome: Outcome, settings: Settings, json: boolean): string {
  const { log_file, limit, needed = 0, usage } = outcome;
  const words = ["resume", log_file!, ...json ? ["--json"] : []];
  if (limit === undefined) return commandLine(words);
  const floors: Record<string, number | null> = {
    max_money_spent: usage.cost,
    max_completion_tokens: usage.completion_tokens,
    max_prompt_tokens: SMALL_PROMPT_TOKENS,
  };
  // An estimate errs on the low side, so it is doubled too.
  const doubled = 2 *
    Math.max(Number(settings[limit as keyof Settings]), floors[limit] ?? 0, needed);
  const raised = Number.isInteger(doubled) ? doubled : Number(doubled.toPrecision(2));
  return commandLine([...words, `--${limit.replaceAll("_", "-")}`, String(raised)]);
}
