/**
 * Makes a request from an earlier run: to resume it, or to follow up on it.
 * @module
 */

import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { loadSettings, type SettingsSource } from "../config/load.ts";
import { type Layer, type Settings, SPENDING_LIMITS, splitPrivate } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { findingsOf } from "../core/events.ts";
import { Mask } from "../core/mask.ts";
import { parseJob } from "../jobs/format.ts";
import { memosFolder } from "../state/kept.ts";
import { readLog } from "../state/log/reader.ts";
import { type RunFacts, SavedRun } from "../state/runs.ts";
import { RunRecord } from "../views/record.ts";
import type { RunRequest } from "./launch.ts";
import type { Outcome } from "./question.ts";
import { withheldError } from "./recipe.ts";
import type { EarlierRun } from "./recorder.ts";
import { shownAnswer } from "./shown_answer.ts";

export interface Resumption {
  request: Pick<RunRequest, "query" | "paths" | "value" | "cwd" | "earlier" | "job">;
  /** The run's own settings, under those that are given now. */
  sources: SettingsSource[];
  /** Set if the run has answered, and so has nothing left to do. */
  finished?: Outcome;
}

export async function readResumption(path: string, given: SettingsSource[]): Promise<Resumption> {
  const events = await readLog(path);
  const start = events.findLast((event) => event.event_type === "run_start");
  if (!start?.recipe) {
    throw new UsageError(`${path} does not record its model calls, so it cannot be resumed`);
  }
  if (start.recipe.isSaving) {
    throw new UsageError(`${path} is the log of a save, which cannot be resumed. Save again`);
  }
  const paid = events.flatMap((event) => event.event_type === "model_call" && event.spent || []);
  // A negative cost in a log would make room in the budget.
  if (paid.some((spent) => Object.values(spent).some((figure) => !(Number(figure) >= 0)))) {
    throw new UsageError(`The log ${path} is damaged: a call in it has spent less than nothing`);
  }
  const { run_id: id, query, recipe } = start;
  const { paths, value, cwd, settings } = recipe;
  const raised = events.slice(events.indexOf(start))
    .flatMap((event) => event.event_type === "limits_raised" ? [event.limits] : []);
  const { elapsed: elapsedMs, outputPaths } = RunRecord.of(events);
  const earlier = { logFile: resolve(path), id, recipe, events, elapsedMs };
  const finished = finishedOutcome(earlier, given, outputPaths);
  const request = { query, paths, value, cwd, earlier, job: recipe.job && parseJob(recipe.job) };
  if (finished) return { request, sources: given, finished };
  const facts = SavedRun.of(cwd, id).facts;
  const own = [...(facts?.sources ?? memoOf(id)).filter(isStillThere), facts?.allowance ?? {}];
  // Anyone may have written the log, so private settings in it count for nothing.
  const logged = splitPrivate(Object.assign({}, settings, ...raised)).open;
  const allowed = loadSettings([withoutLimits(logged), ...own]);
  return { request, sources: [...own, withinLimits(logged, allowed), ...given] };
}

function withoutLimits(layer: Layer): Layer {
  return Object.fromEntries(
    Object.entries(layer).filter(([key]) => !SPENDING_LIMITS.some((limit) => limit === key)),
  );
}

function withinLimits(layer: Layer, allowed: Settings): Layer {
  const lower = SPENDING_LIMITS.filter((key) => Number(layer[key]) <= (allowed[key] ?? Infinity));
  return { ...withoutLimits(layer), ...Object.fromEntries(lower.map((key) => [key, layer[key]])) };
}

/** Takes the inputs and the settings of that run, under those that are given now. */
export function followUpOf(
  run: RunFacts,
  given: { paths: string[]; sources: SettingsSource[] },
): typeof given & Pick<RunRequest, "after"> {
  const sources = [...run.sources.filter(isStillThere), ...given.sources];
  if (run.hadVariables && !loadSettings(sources).env_variables) {
    throw withheldError(["env_variables"]);
  }
  const hasSameInput = given.paths.length === 0;
  const { paths } = hasSameInput ? run : given;
  return { paths, sources, after: { id: run.id, hasSameInput } };
}

function finishedOutcome(
  { logFile, id, recipe, events }: EarlierRun,
  given: SettingsSource[],
  outputPaths: Map<string, string>,
): Outcome | undefined {
  const end = events.at(-1)!;
  if (end.event_type !== "run_end" || end.status !== "answered") return;
  const final = events.filter((event) => event.event_type === "final_result")
    .findLast(({ run_id }) => run_id === id);
  if (!final) return;
  const isMasked = recipe.withheld.includes("env_variables") && final.result.includes("[env:");
  const { env_variables } = isMasked ? loadSettings(given) : {};
  if (isMasked && !env_variables) throw withheldError(["env_variables"]);
  const revealed = new Mask(env_variables).revealJson(final.result);
  const answer = shownAnswer(revealed, [...outputPaths], recipe);
  const { status, error, caveats, total: usage } = end;
  return { status, answer, error, caveats, ...findingsOf(end), log_file: logFile, usage };
}

/** A config file that has gone, or was a pipe, has to be given again. */
function isStillThere(source: SettingsSource): boolean {
  if (typeof source !== "string") return true;
  return !source.startsWith("/dev/") && !!statSync(source, { throwIfNoEntry: false })?.isFile();
}

function memoOf(id: string): SettingsSource[] {
  try {
    const path = join(memosFolder(), `${encodeURIComponent(id)}.json`);
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return [];
  }
}
