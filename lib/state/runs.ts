/**
 * The one record of each run: its request, its variables and its piped input. It lies in the user's
 * own state folder, so a log from someone else cannot choose what is read or run.
 * @module
 */

import { hash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import type { SettingsSource } from "../config/load.ts";
import type { Layer } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import type { Ending } from "../core/events.ts";
import type { Usage } from "../core/usage.ts";
import { writeAtomically } from "../os/files.ts";
import { stateFolder } from "../os/folders.ts";
import { entriesOf, filesIn } from "./store.ts";

/** A file that a run delivered, as it was then. */
export interface Delivered {
  path: string;
  stamp: string;
  /** Without the list of sources that was added to it. */
  size: number;
}

/** By each file's name under /output. */
export type Outputs = Record<string, Delivered>;

/** Version 1 has none of the optional ones but `hadVariables`. */
export interface RunFacts extends Partial<Pick<Usage, "cost" | "cost_estimated">> {
  id: string;
  /** When the run last started or ended, in milliseconds since 1970. */
  time: number;
  logFile: string;
  /** The start of the question. */
  query?: string;
  paths: string[];
  /**
   * The sources of the settings. They hold no `env_variables`, which have to be given again if
   * `hadVariables` is set.
   */
  sources: SettingsSource[];
  hadVariables?: boolean;
  isAnswered: boolean;
  /** Absent until the run has ended. */
  status?: Ending["status"];
  /** A bare `-c` or `resume` passes over it, as it was made by a program and not at the prompt. */
  isAside?: boolean;
  /** The id of the run that it follows up on. */
  after?: string;
  /** The folders that an MCP server held it to. */
  within?: string[];
  /** What the user allowed it to spend. */
  allowance?: Layer;
  /** The files of earlier questions that it started with, and those that it left. */
  outputsBefore?: Outputs;
  outputs?: Outputs;
}

const VERSION = 2;
/** How many runs each folder keeps. Runs with `isAside` are counted separately. */
const RUNS_KEPT = { listed: 100, withVariables: 10 };
/** More piped input than this is kept only for the latest run, and for unfinished ones. */
const MAX_OLDER_BYTES = 100e6;
const ID_LENGTH = 8;
const KEPT_MS = 30 * 24 * 3600 * 1000;

export function recordsFolder(): string {
  return join(stateFolder(), "follow-ups");
}

/** `place` is the folder that runs are made in, or that of a session. */
function folderFor(place: string): string {
  return join(recordsFolder(), hash("sha256", place).slice(0, 32));
}

/** A record that cannot be read or written acts as none, and never costs a run its answer. */
export class SavedRun {
  /** An id may come from anyone's log. */
  static of(cwd: string, id: string): SavedRun {
    return new SavedRun(join(folderFor(cwd), `run-${encodeURIComponent(id)}`));
  }

  constructor(readonly folder: string) {}

  get facts(): RunFacts | undefined {
    return readJson(join(this.folder, "run.json"));
  }

  /** Holds the variables, in the format of a session. */
  get stateFile(): string {
    return join(this.folder, "state.json");
  }

  /** The copy of stdin, or of the pipe at that place among the paths. */
  pipe(index?: number): string {
    return join(this.folder, index === undefined ? "stdin" : `pipe-${index}`);
  }

  save(changes: Partial<RunFacts>): Promise<void> {
    const facts = { ...this.facts ?? { sources: [] }, ...changes, time: Date.now() };
    return writeJson(join(this.folder, "run.json"), facts);
  }

  /** Makes the folder, and keeps any process from pruning it. Undefined if it cannot be written. */
  hold(): Disposable | undefined {
    return attempt(() => {
      fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const lock = this.#openLock();
      lock.lockSync(false);
      return lock;
    });
  }

  /** Does nothing while another process holds the record. */
  remove({ keepFacts = false } = {}): void {
    attempt(() => {
      using lock = this.#openLock();
      if (!lock.tryLockSync(true)) return;
      const paths = keepFacts ? entriesOf(this.folder) : [this.folder];
      for (const path of paths) {
        if (!path.endsWith("run.json")) fs.rmSync(path, { recursive: true });
      }
    });
  }

  #openLock(): Deno.FsFile {
    const options = { read: true, write: true, create: true, mode: 0o600 };
    return Deno.openSync(join(this.folder, "lock"), options);
  }
}

/** The runs that were made in a folder, the latest first. */
export function runsIn(cwd: string): RunFacts[] {
  return entriesOf(folderFor(cwd)).flatMap((folder) => new SavedRun(folder).facts ?? [])
    .filter(({ time }) => Date.now() - time < KEPT_MS)
    .sort((a, b) => b.time - a.time);
}

/** A run's id as users see it. */
export function shortId(id: string): string {
  return id.slice(0, ID_LENGTH);
}

/** `start` is the start of a run's id. */
export function findRun(cwd: string, start: string): RunFacts {
  const [run, other] = runsIn(cwd).filter(({ id }) => start && id.startsWith(start));
  if (run && !other) return run;
  const problem = run ? `Several runs start with "${start}"` : `There is no run "${start}"`;
  throw new UsageError(`${problem} in ${cwd}. To list them: fast-rlm runs`);
}

/** Removes the records of every folder, except those that a process holds. */
export function removeRuns(): void {
  for (const path of entriesOf(recordsFolder()).flatMap(entriesOf)) {
    if (path.endsWith(".json")) fs.rmSync(path, { force: true });
    else new SavedRun(path).remove();
  }
}

/** A run that can still be resumed is kept whole until its time is up. */
export function pruneRuns(cwd: string): void {
  for (const runs of Map.groupBy(runsIn(cwd), ({ isAside }) => !isAside).values()) {
    for (const [place, { id, isAnswered }] of runs.entries()) {
      if (place === 0 || !isAnswered) continue;
      const run = SavedRun.of(cwd, id);
      const files = filesIn(run.folder);
      if (place >= RUNS_KEPT.listed) run.remove();
      else if (place >= RUNS_KEPT.withVariables && files.length > 1) {
        run.remove({ keepFacts: true });
      } else if (files.some(({ path, size }) => path === run.pipe() && size > MAX_OLDER_BYTES)) {
        fs.rmSync(run.pipe(), { force: true });
      }
    }
  }
  for (const path of [folderFor(cwd), recordsFolder()].flatMap(entriesOf)) {
    attempt(() => {
      if (Date.now() - fs.statSync(path).mtimeMs > KEPT_MS) fs.rmSync(path, { recursive: true });
    });
  }
}

/** What a session's next query takes from its last. Its state file may be anyone's, so it names no path. */
export interface SessionFacts {
  /** The id of the last query's run. */
  id?: string;
  paths?: string[];
  outputs?: Outputs;
}

export function factsOfSession(session: string): SessionFacts {
  return readJson(join(folderFor(session), "session.json")) ?? {};
}

export function saveFactsOfSession(session: string, changes: SessionFacts): Promise<void> {
  const facts = { ...factsOfSession(session), ...changes };
  return writeJson(join(folderFor(session), "session.json"), facts);
}

function readJson<Fields>(path: string): Fields | undefined {
  const fields = attempt(() => JSON.parse(fs.readFileSync(path, "utf8")));
  return fields?.version <= VERSION ? fields : undefined;
}

function writeJson(path: string, fields: object): Promise<void> {
  return writeAtomically(path, JSON.stringify({ ...fields, version: VERSION })).catch(() => {});
}

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
