/**
 * Runs one contestant on one workload, and checks its answer.
 * @module
 */

import { join } from "node:path";
import type { ModelRequest } from "../../lib/loopback/exchange.ts";
import { Loopback } from "../../lib/loopback/server.ts";
import type { Contestant } from "./contestants.ts";
import { measure, type Measurement } from "./measure.ts";
import { type Script, scriptedModel } from "./model.ts";

export interface Task {
  script: Script;
  input: string;
  expected: number;
}

export interface Trial extends Measurement {
  requests: ModelRequest[];
  /** When each request arrived, in seconds from the start. */
  arrivals: number[];
}

/** Contestants are not run again once they have taken this long on a workload. */
const REPEAT_FOR_SECONDS = 2.5;

export function scratchFolder(): Disposable & { path: string } {
  const path = Deno.makeTempDirSync({ prefix: "rlm-bench-" });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

export async function runTrial(contestant: Contestant, task: Task): Promise<Trial> {
  const scripted = scriptedModel(task.script, contestant.dialect);
  const respond = task.script.around?.(scripted) ?? scripted;
  const arrivals: number[] = [];
  await using model = await Loopback.start((request, signal) => {
    arrivals.push((performance.now() - start) / 1000);
    return respond(request, signal);
  });
  using scratch = scratchFolder();
  const folder = scratch.path;
  let { input } = task;
  if (task.script.streams && contestant.dialect.opensFiles) {
    Deno.writeTextFileSync(input = join(folder, "path.txt"), task.input);
  }
  const { argv, env } = await contestant.launch({ url: model.url, input, folder });
  const start = performance.now();
  const measurement = await measure(argv, { cwd: folder, env });
  const isRight = measurement.stdout.trimEnd().split("\n").at(-1) === String(task.expected);
  const failure = measurement.failure ?? (isRight ? null : "wrong answer");
  return { ...measurement, failure, requests: model.requests, arrivals };
}

/** Each contestant's trials. They take turns, so that a busy spell of the machine meets them all. */
export async function runTrials(
  contestants: Contestant[],
  task: Task,
  runs: number,
): Promise<Map<Contestant, Trial[]>> {
  const results = new Map(contestants.map((contestant) => [contestant, [] as Trial[]]));
  for (let round = 0; round < runs; round++) {
    for (const [contestant, trials] of results) {
      const spent = trials.reduce((sum, { seconds }) => sum + seconds, 0);
      if (spent < REPEAT_FOR_SECONDS) trials.push(await runTrial(contestant, task));
    }
  }
  return results;
}
