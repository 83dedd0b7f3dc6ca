/**
 * Starts or resumes a run for a program, which gets each step as it happens.
 * @module
 */

import { loadSettings, type SettingsSource } from "../config/load.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import type { RunEvent } from "../core/events.ts";
import { isJson, parseExactly } from "../core/json.ts";
import type { Totals } from "../core/usage.ts";
import { readJob, settingsOfJob } from "../jobs/format.ts";
import { launch, type RunRequest } from "../run/launch.ts";
import type { Outcome } from "../run/question.ts";
import { readResumption } from "../run/earlier.ts";
import { say } from "../views/terminal.ts";
import type { StepEvent } from "./options.ts";

export interface Caller extends Pick<RunRequest, "functions" | "signal" | "pool"> {
  sources: SettingsSource[];
  onStep?: (event: StepEvent) => unknown;
}

export async function startRun(
  { job: path, ...question }: Pick<RunRequest, "query" | "value" | "paths"> & { job?: string },
  caller: Caller,
): Promise<Outcome> {
  if (question.value !== undefined && question.paths.length > 0) {
    throw new UsageError("A query that is a list or an object is the context: drop input_file");
  }
  if (path !== undefined && question.query !== undefined) {
    throw new UsageError("A job takes no question: drop query, and name the data as input_file");
  }
  const job = path === undefined ? undefined : readJob(path);
  const sources = job ? [settingsOfJob(job), ...caller.sources] : caller.sources;
  return await launchFor({ ...question, job, cwd: Deno.cwd() }, { ...caller, sources });
}

export async function resumeRun(logFile: string, caller: Caller): Promise<Outcome> {
  const { request, sources, finished } = await readResumption(logFile, caller.sources);
  return finished ?? await launchFor(request, { ...caller, sources });
}

function launchFor(request: Omit<RunRequest, "settings">, caller: Caller): Promise<Outcome> {
  const { sources, onStep, ...rest } = caller;
  const observe: RunRequest["observe"] = (event, usage) => reportStep(event, usage, onStep);
  return launch({
    ...request,
    ...rest,
    settings: loadSettings(sources),
    showsProgress: true,
    observe,
  });
}

async function reportStep(
  event: RunEvent,
  totalUsage: Totals,
  onStep: Caller["onStep"],
): Promise<void> {
  try {
    if (event.event_type === "execution_result" || event.event_type === "code_generated") {
      await onStep?.({ ...event, totalUsage });
    } else if (event.event_type === "final_result") {
      const { result } = event;
      await onStep?.({ ...event, result: isJson(result) ? parseExactly(result, BigInt) : result });
    }
  } catch (error) {
    say(`Warning: onStep failed: ${messageOf(error)}`);
  }
}
