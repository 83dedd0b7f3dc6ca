/**
 * Runs the many calls of a helper: priced before any is made, side by side, and with a progress bar.
 * @module
 */

import type { Forecast } from "../../core/calls/budget.ts";
import type { Model } from "../../core/model.ts";
import { admit } from "../../core/operations/admit.ts";
import type { Scope } from "../../core/operations/operation.ts";

export interface PricedWork<Task> {
  /** The helper's name, as the model knows it. */
  helper: string;
  /** What the progress bar counts, and how many there are. */
  label: string;
  total: number;
  /** The model to ask, if it is not the sub-agent. Its work is small, and is not priced first. */
  model?: Model;
  forecast(tasks: Task[]): Forecast;
  /** Rejects only if no further task should start. `advance` moves the bar on. */
  perform(task: Task, advance: (count: number) => void): Promise<void>;
}

export async function runPriced<Task>(
  tasks: Task[],
  work: PricedWork<Task>,
  scope: Scope,
): Promise<void> {
  if (tasks.length === 0) return;
  const { settings, calls: { budget }, sub } = scope.run;
  const { helper, label, total, model } = work;
  const forecast = work.forecast(tasks);
  if (!model) await admit(helper, forecast, scope);
  let done = 0;
  const advance = (count: number): void => {
    const cost = budget.needsOf((model ?? sub).name, forecast).max_money_spent;
    scope.emit({ event_type: "progress", label, done: done += count, total, cost });
  };
  advance(0);
  const waiting = tasks.values();
  if (!model && !budget.knowsPriceOf(sub.name) && tasks.length > 1) {
    await work.perform(waiting.next().value!, advance);
    await admit(helper, work.forecast(tasks.slice(1)), scope);
  }
  // The calls in flight are paid for, so a failure waits for them.
  const failures: unknown[] = [];
  await Promise.all(Array.from({ length: settings.max_concurrency }, async () => {
    for (const task of waiting) {
      if (failures.length === 0) {
        await work.perform(task, advance).catch((error) => failures.push(error));
      }
    }
  }));
  if (failures.length > 0) throw failures[0];
}
