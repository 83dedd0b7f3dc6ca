/**
 * Writes a run's events to its log, each as one line and before the run acts on it.
 * @module
 */

import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { now, PASSING_EVENTS, type RunEvent } from "../../core/events.ts";
import { isJson, withJsonField } from "../../core/json.ts";
import { excludeLogsFromGit, OWN_GITIGNORE } from "./git_exclude.ts";

export const LOG_FORMAT_VERSION = 2;
/** The `level` that the Python package's readers expect on each line. */
const INFO = 30;
const NEWLINE = 10;

export class Journal implements Disposable {
  private constructor(readonly path: string, private readonly file: Deno.FsFile) {
    if (file.tryLockSync(true)) return;
    file.close();
    throw new UsageError(`The run of ${path} is still going: stop it before you resume it`);
  }

  /** The log holds the user's data, so it is private and a new folder keeps it out of git. */
  static create(folder: string, prefix: string): Journal {
    try {
      const isNew = mkdirSync(folder, { recursive: true }) !== undefined;
      if (isNew) writeFileSync(join(folder, ".gitignore"), OWN_GITIGNORE);
      else excludeLogsFromGit(folder);
      for (;;) {
        const path = resolve(folder, `${prefix}_${now().replace(/[:.]/g, "-")}.jsonl`);
        try {
          return new Journal(
            path,
            Deno.openSync(path, { append: true, createNew: true, mode: 0o600 }),
          );
        } catch (error) {
          // Another run started in the same millisecond.
          if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
        }
      }
    } catch (cause) {
      throw new UsageError(
        `Cannot write a log in ${folder}: ${messageOf(cause)}; choose a folder with --log-dir`,
        { cause },
      );
    }
  }

  /** Goes on with an earlier log, after any line that a crash has torn. */
  static reopen(path: string): Journal {
    const journal = new Journal(resolve(path), Deno.openSync(path, { read: true, append: true }));
    const last = new Uint8Array(1);
    journal.file.seekSync(-1, Deno.SeekMode.End);
    journal.file.readSync(last);
    if (last[0] !== NEWLINE) journal.#append("\n");
    return journal;
  }

  write(event: RunEvent): void {
    if (!PASSING_EVENTS.includes(event.event_type)) this.#append(toLine(event) + "\n");
  }

  /** Adds to an agent CLI's raw stream. */
  transcribe(name: string, text: string): void {
    const folder = besideLog(this.path, "transcripts");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    appendFileSync(join(folder, name), text, { mode: 0o600 });
  }

  [Symbol.dispose](): void {
    this.file.close();
  }

  #append(text: string): void {
    const bytes = new TextEncoder().encode(text);
    for (let done = 0; done < bytes.length;) done += this.file.writeSync(bytes.subarray(done));
  }
}

/** The path of something else that belongs to a log's run. */
export function besideLog(logFile: string, extension: string): string {
  return `${logFile.replace(/\.jsonl$/, "")}.${extension}`;
}

function toLine(event: RunEvent): string {
  const line = { level: INFO, ...event };
  if (event.event_type !== "final_result") return JSON.stringify(line);
  // A secret that was a number leaves a mark where JSON allows none.
  if (!isJson(event.result)) return JSON.stringify({ ...line, result_is_text: true });
  return withJsonField({ ...line, result: undefined }, "result", event.result);
}
