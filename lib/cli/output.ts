/**
 * How a run's end reaches the user. Stdout holds the answer and nothing else.
 * @module
 */

import { UsageError } from "../core/errors.ts";
import { endingOf, findingsOf } from "../core/events.ts";
import { displayJson, withJsonField } from "../core/json.ts";
import { noTotals } from "../core/usage.ts";
import type { Outcome } from "../run/question.ts";
import { printable, say, writeLine } from "../views/terminal.ts";

const EXIT_USAGE = 2;
const EXIT_CODES = { answered: 0, failed: 1, stopped: 3 };

export function reportOutcome(outcome: Outcome, json: boolean): number {
  const { status, answer, error, gaps, caveats = [], log_file, usage } = outcome;
  if (error !== null) say(`${status === "stopped" ? "Stopped" : "Error"}: ${error}`);
  for (const gap of gaps) if (!error?.includes(gap)) say(`Missing: ${gap}`);
  for (const caveat of caveats) say(`Note: ${caveat}`);
  if (status === "stopped" && answer !== null) say("The answer is a best effort, not a whole one.");
  if (log_file !== null) say(`Log: ${log_file}`);
  const fields = { status, log_file, error, usage, ...findingsOf(outcome) };
  if (json) print(withJsonField(fields, "results", answer ?? "null"));
  else if (answer !== null) print(displayJson(answer));
  return EXIT_CODES[status];
}

/** For what goes wrong before a run starts. */
export function reportFailure(error: unknown, json: boolean): number {
  const exitCode = reportOutcome({
    ...findingsOf(),
    ...endingOf(error),
    log_file: null,
    usage: noTotals(),
  }, json);
  return error instanceof UsageError ? EXIT_USAGE : exitCode;
}

/** A file or a pipe gets the text unchanged; a terminal gets no control codes. */
export function print(text: string): void {
  writeLine(Deno.stdout, Deno.stdout.isTerminal() ? printable(text) : text);
}
