/**
 * `fast-rlm log`: finds a log or a session, reads it and hands it to the views.
 * @module
 */

import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf, UsageError } from "../core/errors.ts";
import { readLog } from "../state/log/reader.ts";
import { readSession, stateFileOf } from "../state/session/store.ts";
import { writeAtomically } from "../os/files.ts";
import { RunRecord } from "../views/record.ts";
import { logStats, sessionStats } from "../views/stats.ts";
import { printable, say } from "../views/terminal.ts";
import { print } from "./output.ts";

export interface LogOptions {
  /** A log, a folder of logs, a session's folder or its state file. */
  target?: string;
  logDir: string;
  stats?: boolean;
  tui?: boolean;
  html?: string;
  csv?: string;
  /** Counted from 1, as in the report. */
  map?: number;
}

const LOG_NAME = /_\d{4}-\d\d-\d\dT[\d-]+Z\.jsonl$/;

export async function logCommand(options: LogOptions): Promise<void> {
  const { target, logDir, tui, html, csv, map } = options;
  // In `log --html run.jsonl`, the report would replace the log.
  if (html !== undefined && !/\.html?$/i.test(html)) {
    throw new UsageError(`--html takes the name of the report, ending in .html, not "${html}"`);
  }
  if (csv !== undefined && !/\.csv$/i.test(csv)) {
    throw new UsageError(`--csv takes the name of the file to write, ending in .csv, not "${csv}"`);
  }
  if (map !== undefined && csv === undefined) throw new UsageError("--map goes with --csv FILE");
  const wantsViews = tui || html !== undefined || csv !== undefined;
  const wantsStats = options.stats || !wantsViews;
  const file = target === undefined ? latestLog(logDir) : fileOf(target);
  const isSession = file.endsWith(".json");
  if (isSession && wantsStats) print(printable(await statsOfSession(file)));
  if (isSession && !wantsViews) return;

  const log = isSession ? await lastLogOfSession(file) : file;
  if (log !== target) say(`Log: ${log}`);
  try {
    await showRun(await readRun(log), basename(log), {
      ...options,
      stats: wantsStats && !isSession,
    });
  } catch (cause) {
    if (!(cause instanceof TypeError)) throw cause;
    throw new UsageError(`The log ${log} is damaged: ${cause.message}`, { cause });
  }
}

async function showRun(
  run: RunRecord,
  logName: string,
  { stats, html, csv, map, tui }: LogOptions,
): Promise<void> {
  if (stats) print(printable(logStats(run)));
  if (html !== undefined) {
    const { renderReport } = await import("../views/report/mod.ts");
    await save("Report", html, await renderReport(run, logName));
  }
  if (csv !== undefined) {
    await save("Table", csv, (await import("../views/map_csv.ts")).mapAsCsv(run, map));
  }
  if (tui) await (await import("../views/tui/mod.ts")).browse(run);
}

function fileOf(target: string): string {
  if (!existsSync(target)) throw new UsageError(`There is no log or session at ${target}`);
  if (!isFolder(target)) return target;
  const stateFile = stateFileOf(target);
  return existsSync(stateFile) ? stateFile : latestLog(target);
}

/** By the time of writing, since a resumed run keeps its name. */
function latestLog(folder: string): string {
  const [latest] = (isFolder(folder) ? readdirSync(folder) : [])
    .filter((name) => LOG_NAME.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, time: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.time - a.time || b.path.localeCompare(a.path));
  if (latest) return latest.path;
  throw new UsageError(`There is no log in ${folder}: name a log, or a session's state.json`);
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

async function readRun(log: string): Promise<RunRecord> {
  return RunRecord.of(await readLog(log));
}

async function statsOfSession(stateFile: string): Promise<string> {
  const session = await readSession(stateFile);
  const runs = session.queries.map(({ log_file }) =>
    readRun(log_file ?? "").catch(() => undefined)
  );
  return sessionStats(session, await Promise.all(runs));
}

async function lastLogOfSession(stateFile: string): Promise<string> {
  const log = (await readSession(stateFile)).queries.at(-1)?.log_file;
  if (log) return log;
  throw new UsageError(`The session ${stateFile} names no log yet: name the run's log instead`);
}

async function save(what: string, path: string, text: string): Promise<void> {
  try {
    await writeAtomically(path, text);
  } catch (cause) {
    const message = `Cannot write the ${what.toLowerCase()} ${path}: ${messageOf(cause)}`;
    throw new UsageError(message, { cause });
  }
  say(`${what}: ${path}`);
}
