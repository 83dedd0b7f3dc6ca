/**
 * fast-rlm as a library.
 *
 * ```ts
 * const { results } = await run({
 *   query: "Which requests were slow, and why?",
 *   input_file: "app.log",
 *   primary_agent: "cli:claude-code?model=sonnet",
 * });
 * ```
 * @module
 */

export { UsageError } from "./core/errors.ts";
export type { Totals, Usage } from "./core/usage.ts";
export type { ResumeOptions, RunOptions, StepEvent, Tool } from "./library/options.ts";
export { tool } from "./library/options.ts";
export { resume, run, RunError, type RunResult } from "./library/run.ts";
export { Session } from "./library/session.ts";
