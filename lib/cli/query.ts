/**
 * The main command: one run, with its progress, its signals and its exit code.
 * @module
 */

import { loadSettings, type SettingsSource } from "../config/load.ts";
import { dropMemo, saveMemo } from "../config/memo.ts";
import type { Settings } from "../config/settings.ts";
import { Stop } from "../core/errors.ts";
import type { RunEvent } from "../core/events.ts";
import { launch, type RunRequest } from "../run/launch.ts";
import { openProgress } from "../views/progress.ts";
import { say } from "../views/terminal.ts";
import { continuation } from "./continuation.ts";
import { reportFailure, reportOutcome } from "./output.ts";

export interface Query extends Omit<RunRequest, "settings" | "signal" | "observe"> {
  /** Of the settings, weakest first. */
  sources?: SettingsSource[];
  /** Takes the place of the sources, and of the user's config file. */
  settings?: Settings;
  json?: boolean;
}

const SIGNAL_EXIT_CODES = new Map<Deno.Signal, number>([
  ["SIGHUP", 129],
  ["SIGINT", 130],
  ["SIGTERM", 143],
]);

export async function queryCommand(query: Query): Promise<number> {
  const { sources = [], settings = loadSettings(sources), json = false, ...request } = query;
  const interrupt = new AbortController();
  let signalExitCode: number | undefined;
  for (const [signal, exitCode] of SIGNAL_EXIT_CODES) {
    Deno.addSignalListener(signal, () => {
      // A second signal does not wait. The watchdog still cleans up.
      if (signalExitCode) Deno.exit(exitCode);
      signalExitCode = exitCode;
      interrupt.abort(new Stop(`The run was interrupted by ${signal}`));
    });
  }

  try {
    using progress = await openProgress(settings);
    const observe = (event: RunEvent): void => {
      if (event.event_type === "run_start") saveMemo(event.run_id, sources);
      if (event.event_type === "run_end" && event.status === "answered") dropMemo(event.run_id);
      progress.observe(event);
    };
    const { signal } = interrupt;
    const approve: RunRequest["approve"] = async (proposal) =>
      await (await import("./approval.ts")).askToGoOn(proposal, progress, signal);
    const outcome = await launch({ ...request, settings, observe, approve, signal });
    const exitCode = reportOutcome(outcome, json);
    if (outcome.status !== "answered") say(`To go on: ${continuation(outcome, settings, json)}`);
    return outcome.status === "stopped" ? signalExitCode ?? exitCode : exitCode;
  } catch (error) {
    const exitCode = reportFailure(error, json);
    return signalExitCode ?? exitCode;
  }
}
