/**
 * `run` and `resume` for programs. Each call has its own worker, sandboxes, budget and log.
 * @module
 */

import { z } from "zod";
import { loadSettings, type SettingsSource } from "../config/load.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { type Findings, findingsOf, type RunEvent } from "../core/events.ts";
import { isJson, parseExactly, stringifyExactly } from "../core/json.ts";
import type { Totals } from "../core/usage.ts";
import { launch, type RunRequest } from "../run/launch.ts";
import type { Outcome } from "../run/question.ts";
import { finishedOutcome, readResumption } from "../run/resume.ts";
import { openProgress } from "../views/progress.ts";
import { say } from "../views/terminal.ts";
import { functionsOf, isZod, type ResumeOptions, type RunOptions, sourcesOf } from "./options.ts";

export interface RunResult<Result> extends Findings {
  /** An integer that a double cannot hold is a bigint. */
  results: Result;
  log_file: string;
  usage: Totals;
}

/** The run began, but gave no whole answer. `resume` can go on from its log. */
export class RunError extends Error {
  override name = "RunError";

  constructor(
    message: string,
    readonly status: "stopped" | "failed",
    /** Its `results` are a best effort, or null. */
    readonly partial: RunResult<unknown>,
  ) {
    super(message);
  }
}

/** Rejects with a `UsageError` before anything is spent, and with a `RunError` after. */
export async function run<Result = unknown>(
  options: RunOptions<Result>,
): Promise<RunResult<Result>> {
  const { query, input_file = [], ...rest } = options;
  const paths = [input_file].flat();
  if (typeof query === "object" && paths.length > 0) {
    throw new UsageError("A query that is a list or an object is the context: drop input_file");
  }
  const question = typeof query === "object" ? { value: stringifyExactly(query) } : { query };
  return resultOf(await start({ ...question, paths, cwd: Deno.cwd() }, [], rest), rest);
}

/** Goes on with a run. Give its tools and other private settings again. */
export async function resume<Result = unknown>(
  logFile: string,
  options: ResumeOptions<Result> = {},
): Promise<RunResult<Result>> {
  const { request, sources } = await readResumption(logFile);
  const finished = finishedOutcome(request.earlier, () => loadSettings(sourcesOf(options)));
  return resultOf(finished ?? await start(request, sources, options), options);
}

async function start(
  request: Omit<RunRequest, "settings">,
  recorded: SettingsSource[],
  options: ResumeOptions<unknown>,
): Promise<Outcome> {
  const settings = loadSettings([...recorded, ...sourcesOf(options)]);
  using progress = await openProgress(settings);
  return await launch({
    ...request,
    settings,
    functions: functionsOf(options),
    signal: options.signal,
    observe(event, usage) {
      progress.observe(event);
      reportStep(event, usage, options);
    },
  });
}

async function reportStep(
  event: RunEvent,
  totalUsage: Totals,
  { onStep }: ResumeOptions<unknown>,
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

function resultOf<Result>(
  outcome: Outcome,
  { output_schema }: ResumeOptions<Result>,
): RunResult<Result> {
  const { status, answer, error, log_file, usage } = outcome;
  const results = parseExactly(answer ?? "null", BigInt);
  const result = { results, log_file: log_file!, usage, ...findingsOf(outcome) };
  if (status !== "answered") throw new RunError(error!, status, result);
  if (!isZod(output_schema)) return result as RunResult<Result>;
  // Refinements have no JSON Schema, so the model has not been held to them.
  const checked = output_schema.safeParse(result.results);
  if (checked.success) return { ...result, results: checked.data as Result };
  throw new RunError(
    `The answer fails the schema: ${z.prettifyError(checked.error)}`,
    "failed",
    result,
  );
}
