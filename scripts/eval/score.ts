/**
 * Runs one task through the library, and reports on all of them.
 * @module
 */

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../lib/config/settings.ts";
import { stringifyExactly } from "../../lib/core/json.ts";
import { excerpt, formatDollars } from "../../lib/core/text.ts";
import { addUsage, BYTES_PER_TOKEN, usageOf } from "../../lib/core/usage.ts";
import { run, RunError, type Totals } from "../../lib/mod.ts";
import { isRight, type Task } from "./task.ts";

export interface Score {
  name: string;
  right: boolean;
  bytes: number;
  turns: number;
  usage: Totals;
  seconds: number;
}

export async function score(task: Task, settings: Settings): Promise<Score> {
  const { name, query, path, output_schema } = task;
  const start = performance.now();
  let [turns, whole] = [0, true];
  const { results, usage } = await run({
    config: settings,
    query,
    input_file: path,
    output_schema,
    onStep: (event) => event.depth === 0 && "step" in event && (turns = event.step),
  }).catch((error) => {
    if (!(error instanceof RunError)) throw error;
    console.error(`${name}: ${error.message}`);
    whole = false;
    return error.partial;
  });
  const [given, wanted] = [results, task.answer].map((value) =>
    excerpt(stringifyExactly(value), 200)
  );
  console.error(`${name}: gave ${given}, for ${wanted}`);
  const seconds = (performance.now() - start) / 1000;
  return {
    name,
    right: whole && isRight(results, task),
    bytes: sizeOf(path),
    turns,
    usage,
    seconds,
  };
}

export function printReport(scores: Score[]): void {
  console.table(
    Object.fromEntries(scores.map(({ name, right, bytes, turns, usage, seconds }) => [name, {
      right,
      MB: Number((bytes / 1e6).toFixed(2)),
      "root turns": turns,
      calls: usage.calls,
      tokens: usage.total_tokens,
      "per input token": Number((usage.total_tokens / (bytes / BYTES_PER_TOKEN)).toPrecision(2)),
      cost: usage.cost,
      seconds: Math.round(seconds),
    }])),
  );
  const { total_tokens, cost } = scores.map(({ usage }) => usage).reduce(addUsage, usageOf());
  console.log(
    `${scores.filter(({ right }) => right).length} of ${scores.length} right, ` +
      `${total_tokens} tokens, ${cost === null ? "cost unknown" : formatDollars(cost)}`,
  );
}

function sizeOf(path: string): number {
  const info = statSync(path);
  if (!info.isDirectory()) return info.size;
  return readdirSync(path).reduce((sum, name) => sum + sizeOf(join(path, name)), 0);
}
