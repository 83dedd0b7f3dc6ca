/**
 * `run` and `resume` for programs. Each call has its own worker, sandboxes, budget and log.
 * @module
 */

import { z } from "zod";
import { type Findings, findingsOf } from "../core/events.ts";
import { parseExactly, stringifyExactly } from "../core/json.ts";
import type { Totals } from "../core/usage.ts";
import type { Outcome } from "../run/question.ts";
import { type Caller, resumeRun, startRun } from "./launch.ts";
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
  const { query, job, input_file = [], ...rest } = options;
  const paths = [input_file].flat();
  const question = typeof query === "object" ? { value: stringifyExactly(query) } : { query };
  return resultOf(await startRun({ ...question, job, paths }, callerOf(rest)), rest);
}

/** Goes on with a run. Give its tools and other private settings again. */
export async function resume<Result = unknown>(
  logFile: string,
  options: ResumeOptions<Result> = {},
): Promise<RunResult<Result>> {
  return resultOf(await resumeRun(logFile, callerOf(options)), options);
}

function callerOf(options: ResumeOptions<unknown>): Caller {
  const { signal, onStep } = options;
  return { sources: sourcesOf(options), functions: functionsOf(options), signal, onStep };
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
