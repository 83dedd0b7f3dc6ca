/**
 * Decides, before it starts, whether the budget can cover a large piece of work.
 * @module
 */

import type { Forecast } from "../calls/budget.ts";
import { prompt } from "../prompts.ts";
import { Refusal, type Scope } from "./operation.ts";

/** A forecast errs on the low side, so a user who agrees to it gets this much room. */
const HEADROOM = 1.5;

/** Throws unless the work fits, or the user agrees to it. `name` is the helper's. */
export async function admit(name: string, forecast: Forecast, scope: Scope): Promise<void> {
  const { calls: { budget }, sub } = scope.run;
  if (!budget.shortfall(sub.name, forecast)) return;
  // Work that waited for the answer to another's question may fit now.
  await (scope.run.approval ??= askToGoOn(forecast, scope));
  const limit = budget.shortfall(sub.name, forecast);
  if (!limit) return;
  scope.warn(prompt("cheaper"));
  throw new Refusal(`${name} was refused: ${limit.message}`, limit);
}

async function askToGoOn(forecast: Forecast, { run, emit }: Scope): Promise<void> {
  const { calls: { budget }, sub } = run;
  const needs = budget.needsOf(sub.name, forecast);
  const limits = budget.limitsFor(needs, HEADROOM);
  if (!await run.approve?.({ needs, limits })) return;
  budget.raise(limits);
  emit({ event_type: "limits_raised", limits });
}
