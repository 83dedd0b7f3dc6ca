/**
 * How a run's end reaches the user. Stdout holds the answer and nothing else.
 * @module
 */

import { UsageError } from "../core/errors.ts";
import { endingOf } from "../core/events.ts";
import { displayJson, withJsonField } from "../core/json.ts";
import { noTotals } from "../core/usage.ts";
import type { Outcome } from "../run/launch.ts";
import { printable, say } from "../views/terminal.ts";

const EXIT_USAGE = 2;
const EXIT_CODES = { answered: 0, failed: 1, stopped: 3 };

export function reportOutcome(outcome: Outcome, json: boolean): number {
  const { status, answer, error, log_file, usage } = outcome;
  if (error !== null) say(`${status === "stopped" ? "Stopped" : "Error"}: ${error}`);
  if (status === "stopped" && answer !== null) say("The answer is a best effort, not a whole one.");
  if (log_file !== null) say(`Log: ${log_file}`);
  if (json) print(withJsonField({ status, log_file, error, usage }, "results", answer ?? "null"));
  else if (answer !== null) print(displayJson(answer));
  return EXIT_CODES[status];
}

/** For what goes wrong before a run starts. */
export function reportFailure(error: unknown, json: boolean): number {
  const exitCode = reportOutcome({
    ...endingOf(error),
    log_file: null,
    usage: noTotals(),
  }, json);
  return error instanceof UsageError ? EXIT_USAGE : exitCode;
}

/** A file or a pipe gets the text unchanged; a terminal gets no control codes. */
export function print(text: string): void {
  console.log("%s", Deno.stdout.isTerminal() ? printable(text) : text);
}
