/**
 * One run from the command line, with its progress, its signals and its exit code.
 * @module
 */

import { launch, type RunRequest } from "../run/launch.ts";
import type { Outcome } from "../run/question.ts";
import { say } from "../views/terminal.ts";
import { continuation } from "./continuation.ts";
import { Interrupts } from "./interrupts.ts";
import { reportFailure, reportOutcome } from "./output.ts";

export interface Query extends Omit<RunRequest, "signal"> {
  json?: boolean;
}

export interface QueryResult {
  exitCode: number;
  /** Absent when the run never started. */
  outcome?: Outcome;
}

export async function queryCommand(query: Query): Promise<number> {
  return (await runQuery(query)).exitCode;
}

export async function runQuery(query: Query): Promise<QueryResult> {
  const { settings, json = false } = query;
  using interrupts = new Interrupts();
  const { signal } = interrupts;
  let id = "";
  try {
    const outcome = await launch({
      ...query,
      observe(event, usage) {
        id ||= event.run_id;
        query.observe?.(event, usage);
      },
      showsProgress: true,
      approve: async (proposal, progress) =>
        proposal.themes
          ? await (await import("./themes.ts")).askAboutThemes(proposal, progress, signal)
          : await (await import("./approval.ts")).askToGoOn(proposal, progress, signal),
      signal,
    });
    const exitCode = await reportOutcome(outcome, json);
    if (outcome.status !== "answered") say(continuation(outcome, { id, settings, json }));
    const wasInterrupted = outcome.status === "stopped" && interrupts.exitCode;
    return { exitCode: wasInterrupted || exitCode, outcome };
  } catch (error) {
    const exitCode = await reportFailure(error, json);
    return { exitCode: interrupts.exitCode ?? exitCode };
  }
}
