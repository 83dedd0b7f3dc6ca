/**
 * How a run's end reaches the user. Stdout holds the answer and nothing else.
 * @module
 */

import { describeCoverage } from "../core/coverage.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { endingOf, findingsOf } from "../core/events.ts";
import { displayJson, withJsonField } from "../core/json.ts";
import { describeFiles } from "../core/output.ts";
import type { JsonText } from "../core/repl.ts";
import { listSources } from "../core/sources.ts";
import { noTotals } from "../core/usage.ts";
import type { Outcome } from "../run/question.ts";
import { remarksOn } from "../views/format.ts";
import {
  canRedraw,
  inertJson,
  inertText,
  mayReachRunner,
  printable,
  say,
  writeLine,
} from "../views/terminal.ts";
import { commandLine } from "./command_line.ts";

/** A longer answer is data, not something to read on a screen. */
const MAX_MARKDOWN_LENGTH = 50_000;
const EXIT_USAGE = 2;
const EXIT_CODES = { answered: 0, failed: 1, stopped: 3 };

export async function reportOutcome(outcome: Outcome, json: boolean): Promise<number> {
  const { status, answer, error, log_file, usage } = outcome;
  if (error !== null) say(`${status === "stopped" ? "Stopped" : "Error"}: ${error}`);
  for (const remark of remarksOn(outcome)) say(remark);
  if (status === "stopped" && answer !== null) say("The answer is a best effort, not a whole one.");
  if (answer !== null && outcome.coverage) say(describeCoverage(outcome.coverage));
  if (log_file !== null) say(`Log: ${log_file}`);
  const fields = { status, log_file, error, usage, ...findingsOf(outcome) };
  try {
    if (json) print(inertJson(withJsonField(fields, "results", answer ?? "null")));
    else if (answer !== null) await printAnswer(answer);
  } catch (cause) {
    const wayOut = log_file === null
      ? ""
      : `. To get it again: ${commandLine(["resume", log_file])}`;
    say(`Error: Cannot write the whole answer: ${messageOf(cause)}${wayOut}`);
    return EXIT_CODES.failed;
  }
  if (!json && outcome.sources.length > 0) say(`\n${listSources(outcome.sources)}`);
  if (outcome.files.length > 0) await sayFiles(outcome.files);
  return EXIT_CODES[status];
}

/** Reports an error that comes before the run starts. */
export async function reportFailure(error: unknown, json: boolean): Promise<number> {
  const exitCode = await reportOutcome({
    ...findingsOf(),
    ...endingOf(error),
    log_file: null,
    usage: noTotals(),
  }, json);
  return error instanceof UsageError ? EXIT_USAGE : exitCode;
}

/** The file is often what was asked for, so it comes last, apart and in bold. */
async function sayFiles(paths: string[]): Promise<void> {
  const text = `\n${describeFiles(paths).join("\n")}`;
  if (!canRedraw(Deno.stderr)) return say(text);
  const { paint } = await import("../views/screen.ts");
  writeLine(Deno.stderr, paint(["bold", "green"], printable(text)));
}

async function printAnswer(answer: JsonText): Promise<void> {
  const text = displayJson(answer);
  if (!answer.startsWith('"')) return print(inertJson(text));
  if (text.length > MAX_MARKDOWN_LENGTH || !canRedraw(Deno.stdout)) return print(text);
  const { markdownForTerminal } = await import("../views/markdown.ts");
  writeLine(Deno.stdout, forRunner(markdownForTerminal(text, Deno.consoleSize().columns)));
}

/** A terminal gets no control codes, and a CI runner no commands. Anything else gets the text. */
export function print(text: string): void {
  writeLine(Deno.stdout, forRunner(Deno.stdout.isTerminal() ? printable(text) : text));
}

function forRunner(text: string): string {
  const inert = mayReachRunner() ? inertText(text) : text;
  if (inert !== text) {
    say(
      "Note: A space was put into each command to the CI runner. For the exact text, redirect stdout to a file",
    );
  }
  return inert;
}
