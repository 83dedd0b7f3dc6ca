/**
 * Reads from a log what is needed to go on with its run.
 * @module
 */

import { resolve } from "node:path";
import type { Source } from "../config/load.ts";
import { readMemo } from "../config/memo.ts";
import { splitPrivate } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import type { RunEvent, RunRecipe } from "../core/events.ts";
import { recall, type Replay } from "../core/calls/replay.ts";
import { readLog } from "../journal/reader.ts";
import type { Outcome, RunRequest } from "./launch.ts";

export interface EarlierRun {
  logFile: string;
  id: string;
  recipe: RunRecipe;
  replay: Replay;
  elapsedMs: number;
}

export interface Resumption {
  request: Pick<RunRequest, "query" | "paths" | "value" | "cwd" | "earlier">;
  /** The run's own settings, for those given now to override. */
  sources: Source[];
  /** Set when the run has nothing left to do. */
  finished?: Outcome;
}

export async function readResumption(path: string): Promise<Resumption> {
  const events = await readLog(path);
  const start = events.findLast((event) => event.event_type === "run_start");
  if (!start?.recipe) {
    throw new UsageError(`${path} does not record its model calls, so it cannot be resumed`);
  }
  const { run_id: id, query, recipe } = start;
  const { paths, value, cwd, settings } = recipe;
  const [logFile, replay] = [resolve(path), recall(events)];
  const last = events.at(-1)!;
  const isAnswered = last.event_type === "run_end" && last.status === "answered";
  const answer = isAnswered ? replay.results.get(id)?.text : undefined;
  return {
    request: {
      query,
      paths,
      value,
      cwd,
      earlier: { logFile, id, recipe, replay, elapsedMs: timeRunning(events) },
    },
    // Anyone may have written the log, so private settings in it count for nothing.
    sources: [...readMemo(id), splitPrivate(settings).open],
    finished: answer === undefined
      ? undefined
      : { status: "answered", answer, error: null, log_file: logFile, usage: replay.spent },
  };
}

/** Leaves out the pauses between one sitting and the next. */
function timeRunning(events: RunEvent[]): number {
  return events.reduce((sum, { event_type, time }, index) => {
    if (event_type === "run_start") return sum;
    return sum + (Date.parse(time) - Date.parse(events[index - 1]?.time ?? time));
  }, 0);
}
