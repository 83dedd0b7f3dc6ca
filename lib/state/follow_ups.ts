/**
 * What each run from the command line leaves for a follow-up: its request, its variables and any
 * piped input. It lies in the user's own state folder and is never read from a log, so a log from
 * someone else cannot choose the files that are read or the programs that run.
 * @module
 */

import { hash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { SettingsSource } from "../config/load.ts";
import { writeAtomically } from "../os/files.ts";
import { stateFolder } from "../os/folders.ts";

export interface PastRun {
  id: string;
  logFile: string;
  paths: string[];
  /** They hold no `env_variables`, which have to be given again if `hadVariables` is set. */
  sources: SettingsSource[];
  hadVariables: boolean;
  isAnswered: boolean;
}

const KEPT_MS = 30 * 24 * 3600 * 1000;
/** Where it cannot be linked, a larger copy of stdin would delay every run. */
const MAX_COPIED_BYTES = 100e6;

function folderFor(place: string): string {
  return join(stateFolder(), "follow-ups", hash("sha256", place).slice(0, 32));
}

/** The runs that were made in one folder. Nothing here may cost a run its answer. */
export class PastRuns {
  readonly #folder: string;

  constructor(cwd: string) {
    this.#folder = folderFor(cwd);
  }

  /** An id may come from anyone's log. */
  fileOf(id: string, name: "run.json" | "state.json" | "stdin" | "lock"): string {
    return join(this.#folder, `run-${encodeURIComponent(id)}`, name);
  }

  /** The latest first. */
  list(): PastRun[] {
    const names = fs.existsSync(this.#folder) ? fs.readdirSync(this.#folder) : [];
    return names.map((name) => join(this.#folder, name, "run.json"))
      .flatMap((path) => readRecord<PastRun & { time: number }>(path) ?? [])
      .sort((a, b) => b.time - a.time);
  }

  async save(run: PastRun): Promise<void> {
    const record = JSON.stringify({ version: 1, time: Date.now(), ...run });
    await writeAtomically(this.fileOf(run.id, "run.json"), record).catch(() => {});
  }

  keepStdin(id: string, copy: string): void {
    const kept = this.fileOf(id, "stdin");
    attempt(() => fs.mkdirSync(dirname(kept), { recursive: true, mode: 0o700 }));
    if (attempt(() => fs.linkSync(copy, kept))) return;
    attempt(() => fs.statSync(copy).size <= MAX_COPIED_BYTES && fs.copyFileSync(copy, kept));
  }

  /** Keeps any process from pruning that run, until the result is disposed of. */
  hold(id: string): Disposable | undefined {
    const path = this.fileOf(id, "lock");
    let lock: Deno.FsFile | undefined;
    attempt(() => {
      fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      lock = Deno.openSync(path, { read: true, write: true, create: true, mode: 0o600 });
      lock.lockSync(false);
    });
    return lock;
  }

  /** Keeps the latest run, those that are held, and for a time those that can still be resumed. */
  prune(): void {
    attempt(() => {
      const answered = this.list().slice(1).filter(({ id, isAnswered }) =>
        isAnswered && !isLocked(this.fileOf(id, "lock"))
      );
      const folders = answered.map(({ id }) => dirname(this.fileOf(id, "run.json")));
      const old = [this.#folder, dirname(this.#folder)]
        .flatMap((folder) => fs.readdirSync(folder).map((name) => join(folder, name)))
        .filter((path) => Date.now() - fs.statSync(path).mtimeMs > KEPT_MS);
      for (const path of [...folders, ...old]) fs.rmSync(path, { recursive: true, force: true });
    });
  }
}

/** The paths of a session's last query. Its state file may be anyone's, so they are not kept there. */
export function pathsOfSession(stateFile: string): string[] {
  return readRecord<{ paths: string[] }>(join(folderFor(stateFile), "session.json"))?.paths ?? [];
}

export async function savePathsOfSession(stateFile: string, paths: string[]): Promise<void> {
  const record = JSON.stringify({ version: 1, paths });
  await writeAtomically(join(folderFor(stateFile), "session.json"), record).catch(() => {});
}

function isLocked(path: string): boolean {
  if (!fs.existsSync(path)) return false;
  using file = Deno.openSync(path, { write: true });
  return !file.tryLockSync(true);
}

function readRecord<Fields>(path: string): Fields | undefined {
  try {
    const record = JSON.parse(fs.readFileSync(path, "utf8"));
    return record.version === 1 ? record : undefined;
  } catch {
    return undefined;
  }
}

function attempt(action: () => unknown): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}
