/**
 * Reads from a log what is needed to go on with its run.
 * @module
 */

import { resolve } from "node:path";
import type { SettingsSource } from "../config/load.ts";
import { readMemo } from "../state/memo.ts";
import { type Settings, splitPrivate } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { findingsOf, type RunEvent } from "../core/events.ts";
import { Mask } from "../core/mask.ts";
import { readLog } from "../state/log/reader.ts";
import type { RunRequest } from "./launch.ts";
import type { Outcome } from "./question.ts";
import { withheldError } from "./recipe.ts";
import type { EarlierRun } from "./recorder.ts";

export interface Resumption {
  request: Pick<RunRequest, "query" | "paths" | "value" | "cwd"> & { earlier: EarlierRun };
  /** The run's own settings, for those given now to override. */
  sources: SettingsSource[];
}

export async function readResumption(path: string): Promise<Resumption> {
  const events = await readLog(path);
  const start = events.findLast((event) => event.event_type === "run_start");
  if (!start?.recipe) {
    throw new UsageError(`${path} does not record its model calls, so it cannot be resumed`);
  }
  const { run_id: id, query, recipe } = start;
  const { paths, value, cwd, settings } = recipe;
  const raised = events.slice(events.indexOf(start))
    .flatMap((event) => event.event_type === "limits_raised" ? [event.limits] : []);
  const earlier = { logFile: resolve(path), id, recipe, events, elapsedMs: timeRunning(events) };
  return {
    request: { query, paths, value, cwd, earlier },
    // Anyone may have written the log, so private settings in it count for nothing.
    sources: [...readMemo(id), splitPrivate(Object.assign({}, settings, ...raised)).open],
  };
}

/** Undefined unless the run has answered, and so has nothing left to do. */
export function finishedOutcome(
  { logFile, id, recipe, events }: EarlierRun,
  settings: () => Settings,
): Outcome | undefined {
  const end = events.at(-1)!;
  if (end.event_type !== "run_end" || end.status !== "answered") return;
  const final = events.filter((event) => event.event_type === "final_result")
    .findLast(({ run_id }) => run_id === id);
  if (!final) return;
  const isMasked = recipe.withheld.includes("env_variables") && final.result.includes("[env:");
  const { env_variables } = isMasked ? settings() : {};
  if (isMasked && !env_variables) throw withheldError(["env_variables"]);
  const answer = new Mask(env_variables).revealJson(final.result);
  const { status, error, caveats, total: usage } = end;
  return { status, answer, error, caveats, ...findingsOf(end), log_file: logFile, usage };
}

/** Leaves out the pause before each resume. */
function timeRunning(events: RunEvent[]): number {
  return events.reduce((sum, { event_type, time }, index) => {
    if (event_type === "run_start") return sum;
    return sum + (Date.parse(time) - Date.parse(events[index - 1]?.time ?? time));
  }, 0);
}
