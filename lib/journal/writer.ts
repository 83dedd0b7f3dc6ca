/**
 * Writes a run's events to its log, each as one line and before the run acts on it.
 * @module
 */

import { appendFileSync, closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../core/errors.ts";
import { now, PASSING_EVENTS, type RunEvent } from "../core/events.ts";
import { withJsonField } from "../core/json.ts";

export const LOG_FORMAT_VERSION = 1;
/** The `level` that the Python package's readers expect on each line. */
const INFO = 30;

export class Journal implements Disposable {
  private constructor(readonly path: string, private readonly descriptor: number) {}

  /** The log holds the user's data, so it is private and a new folder keeps it out of git. */
  static create(folder: string, prefix: string): Journal {
    try {
      const isNew = mkdirSync(folder, { recursive: true }) !== undefined;
      if (isNew) writeFileSync(join(folder, ".gitignore"), "*\n");
      for (;;) {
        const path = resolve(folder, `${prefix}_${now().replace(/[:.]/g, "-")}.jsonl`);
        try {
          return new Journal(path, openSync(path, "ax", 0o600));
        } catch (error) {
          // Another run started in the same millisecond.
          if ((error as { code?: string }).code !== "EEXIST") throw error;
        }
      }
    } catch (cause) {
      throw new UsageError(
        `Cannot write a log in ${folder}: ${messageOf(cause)}; choose a folder with --log-dir`,
        { cause },
      );
    }
  }

  write(event: RunEvent): void {
    if (PASSING_EVENTS.includes(event.event_type)) return;
    appendFileSync(this.descriptor, toLine(event) + "\n");
  }

  [Symbol.dispose](): void {
    closeSync(this.descriptor);
  }
}

function toLine(event: RunEvent): string {
  const line = { level: INFO, ...event };
  switch (event.event_type) {
    case "run_start":
      return JSON.stringify({ format_version: LOG_FORMAT_VERSION, ...line });
    case "final_result":
      return withJsonField({ ...line, result: undefined }, "result", event.result);
    default:
      return JSON.stringify(line);
  }
}
