/**
 * What to do about a run which ended with no whole answer.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import type { Outcome } from "../run/question.ts";
import { shortId } from "../state/runs.ts";
import { commandLine } from "./command_line.ts";

/** A `max_prompt_tokens` below this may not fit even a first request with a long query. */
const SMALL_PROMPT_TOKENS = 10_000;

const REPAIR =
  "The job above has failed on this data. Find out why, and do its work with as few changes as you can.";
const AFRESH = "Answer that again, and compute afresh what it needs.";
const READABLE =
  "To get a whole answer, ask again without those files, or with readable copies. A scan needs a " +
  "text layer (ocrmypdf IN.pdf OUT.pdf), or a --sub-agent that can be shown images.";

/** `id` is the run's. */
export function continuation(
  outcome: Outcome,
  { id, settings, json }: { id: string; settings: Settings; json: boolean },
): string {
  // A follow-up does not keep the schema.
  const { output_schema } = settings;
  const schema = output_schema ? ["--output-schema", JSON.stringify(output_schema)] : [];
  const followUp = (query: string): string =>
    commandLine(["--run", shortId(id), query, ...schema, ...json ? ["--json"] : []]);
  if (outcome.remedy === "readable_files") return READABLE;
  if (outcome.remedy === "fresh_variables") return `To go on: ${followUp(AFRESH)}`;
  if (outcome.remedy !== "repair") return `To go on: ${resumption(outcome, settings, json)}`;
  if (!settings.follow_ups) return "Edit the job, or run it with --follow-ups to have it repaired";
  return `To repair it: ${followUp(REPAIR)}\nThen, to keep the repair: ${
    commandLine(["save", "repaired.py"])
  }`;
}

function resumption(outcome: Outcome, settings: Settings, json: boolean): string {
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
