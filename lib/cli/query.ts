/**
 * One run from the command line, with its progress, its signals and its exit code.
 * @module
 */

import { loadSettings, type SettingsSource } from "../config/load.ts";
import { dropMemo, saveMemo } from "../state/memo.ts";
import type { Settings } from "../config/settings.ts";
import type { RunEvent } from "../core/events.ts";
import { launch, type RunRequest } from "../run/launch.ts";
import type { Outcome } from "../run/question.ts";
import { openProgress } from "../views/progress.ts";
import { say } from "../views/terminal.ts";
import { continuation } from "./continuation.ts";
import { Interrupts } from "./interrupts.ts";
import { reportFailure, reportOutcome } from "./output.ts";
import { RunNote } from "./run_note.ts";

export interface Query extends Omit<RunRequest, "settings" | "signal" | "followUp"> {
  /** Of the settings, weakest first. */
  sources?: SettingsSource[];
  /** Takes the place of the sources, and of the user's config file. */
  settings?: Settings;
  json?: boolean;
  /** The id of the run that this one follows up on. */
  after?: string;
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
  const { sources = [], settings = loadSettings(sources), json = false, after, ...request } = query;
  using interrupts = new Interrupts();
  const { signal } = interrupts;
  const note = settings.follow_ups
    ? new RunNote({ ...request, sources, settings, after })
    : undefined;
  try {
    using progress = await openProgress(settings);
    const observe: RunRequest["observe"] = (event: RunEvent, usage) => {
      if (event.event_type === "run_start") saveMemo(event.run_id, sources);
      if (event.event_type === "run_end" && event.status === "answered") dropMemo(event.run_id);
      note?.observe(event);
      progress.observe(event);
      request.observe?.(event, usage);
    };
    const approve: RunRequest["approve"] = async (proposal) =>
      await (await import("./approval.ts")).askToGoOn(proposal, progress, signal);
    const outcome = await launch({
      ...request,
      settings,
      observe,
      approve,
      signal,
      followUp: note,
    });
    const exitCode = await reportOutcome(outcome, json);
    if (outcome.status !== "answered") say(`To go on: ${continuation(outcome, settings, json)}`);
    await note?.written;
    const wasInterrupted = outcome.status === "stopped" && interrupts.exitCode;
    return { exitCode: wasInterrupted || exitCode, outcome };
  } catch (error) {
    const exitCode = await reportFailure(error, json);
    return { exitCode: interrupts.exitCode ?? exitCode };
  }
}
