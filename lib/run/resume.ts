/**
 * Reads from a log what is needed to go on with its run.
 * @module
 */

import { UsageError } from "../core/errors.ts";
import type { RunEvent, RunRecipe } from "../core/events.ts";
import type { JsonText } from "../core/repl.ts";
import { recall, type Replay } from "../core/replay.ts";
import { readLog } from "../journal/reader.ts";

export interface EarlierRun {
  logFile: string;
  id: string;
  query: string;
  recipe: RunRecipe;
  replay: Replay;
  elapsedMs: number;
  /** Set when the run has nothing left to do. */
  answer?: JsonText;
}

export async function readEarlierRun(logFile: string): Promise<EarlierRun> {
  const events = await readLog(logFile);
  const start = events.findLast((event) => event.event_type === "run_start");
  if (!start?.recipe) {
    throw new UsageError(`${logFile} does not record its model calls, so it cannot be resumed`);
  }
  const replay = recall(events);
  const last = events.at(-1)!;
  const isAnswered = last.event_type === "run_end" && last.status === "answered";
  return {
    logFile,
    id: start.run_id,
    query: start.query,
    recipe: start.recipe,
    replay,
    elapsedMs: timeRunning(events),
    answer: isAnswered ? replay.results.get(start.run_id)?.text : undefined,
  };
}

/** Leaves out the pauses between one sitting and the next. */
function timeRunning(events: RunEvent[]): number {
  return events.reduce((sum, { event_type, time }, index) => {
    if (event_type === "run_start") return sum;
    return sum + (Date.parse(time) - Date.parse(events[index - 1]?.time ?? time));
  }, 0);
}
