/**
 * The one record of each run: its request, its variables and its piped input. It lies in the user's
 * own state folder, so a log from someone else cannot choose what is read or run.
 * @module
 */

import { hash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import type { SettingsSource } from "../config/load.ts";
import { writeAtomically } from "../os/files.ts";
import { stateFolder } from "../os/folders.ts";

export interface RunFacts {
  id: string;
  /** When the run last started or ended, in milliseconds since 1970. */
  time: number;
  logFile: string;
  paths: string[];
  /** They hold no `env_variables`, which have to be given again if `hadVariables` is set. */
  sources: SettingsSource[];
  hadVariables?: boolean;
  isAnswered: boolean;
  /** A bare `-c` or `resume` passes over it. */
  isAside?: boolean;
}

const VERSION = 1;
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

  /** Leaves a record that is held. */
  remove(): void {
    attempt(() => {
      using lock = this.#openLock();
      if (lock.tryLockSync(true)) fs.rmSync(this.folder, { recursive: true });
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
    .sort((a, b) => b.time - a.time);
}

/** Keeps the latest run, and for a time those that can still be resumed. */
export function pruneRuns(cwd: string): void {
  for (const { id, isAnswered } of runsIn(cwd).filter(({ isAside }) => !isAside).slice(1)) {
    if (isAnswered) SavedRun.of(cwd, id).remove();
  }
  for (const path of [folderFor(cwd), recordsFolder()].flatMap(entriesOf)) {
    attempt(() => {
      if (Date.now() - fs.statSync(path).mtimeMs > KEPT_MS) fs.rmSync(path, { recursive: true });
    });
  }
}

/** The paths of a session's last query. Its state file may be anyone's, so they are not kept there. */
export function pathsOfSession(session: string): string[] {
  return readJson<{ paths: string[] }>(join(folderFor(session), "session.json"))?.paths ?? [];
}

export function savePathsOfSession(session: string, paths: string[]): Promise<void> {
  return writeJson(join(folderFor(session), "session.json"), { paths });
}

function entriesOf(folder: string): string[] {
  return attempt(() => fs.readdirSync(folder).map((name) => join(folder, name))) ?? [];
}

function readJson<Fields>(path: string): Fields | undefined {
  const fields = attempt(() => JSON.parse(fs.readFileSync(path, "utf8")));
  return fields?.version === VERSION ? fields : undefined;
}

function writeJson(path: string, fields: object): Promise<void> {
  return writeAtomically(path, JSON.stringify({ version: VERSION, ...fields })).catch(() => {});
}

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
