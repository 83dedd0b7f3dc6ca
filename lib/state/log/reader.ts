/**
 * Reads a log back as events: one of ours, or one of the Python package's, which has only the
 * first five types and no `run_start`.
 * @module
 */

import { open } from "node:fs/promises";
import { messageOf, UsageError } from "../../core/errors.ts";
import type { RunEvent } from "../../core/events.ts";
import { isJson } from "../../core/json.ts";
import { LOG_FORMAT_VERSION } from "./writer.ts";

const RESULT_FIELD = ',"result":';

/** Skips a line that a crash has torn. */
export async function readLog(path: string): Promise<RunEvent[]> {
  const events: RunEvent[] = [];
  try {
    await using file = await open(path);
    for await (const line of file.readLines()) {
      const event = isJson(line) ? toEvent(line) : undefined;
      if (event) events.push(event);
    }
  } catch (cause) {
    throw new UsageError(`Cannot read the log ${path}: ${messageOf(cause)}`, { cause });
  }
  if (events.length > 0) return events;
  throw new UsageError(`${path} is not a fast-rlm log: name a .jsonl file from a log folder`);
}

function toEvent(line: string): RunEvent | undefined {
  const event = JSON.parse(line);
  if (typeof event?.event_type !== "string" || typeof event.run_id !== "string") return;
  if (event.format_version > LOG_FORMAT_VERSION) {
    throw new Error(`its format, ${event.format_version}, needs a newer fast-rlm`);
  }
  if (event.event_type !== "final_result" || event.result_is_text) return event;
  // We write the result last, so that its text can be taken with every digit.
  const exact = line.slice(line.indexOf(RESULT_FIELD) + RESULT_FIELD.length, -1);
  return { ...event, result: isJson(exact) ? exact : JSON.stringify(event.result ?? null) };
}
