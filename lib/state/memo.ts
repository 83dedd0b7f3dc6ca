/**
 * Remembers, for an unfinished run, where its private settings came from. The memo lies in this
 * user's own cache, so a log from anyone else can name no program to run.
 * @module
 */

import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { writeAtomically } from "../os/files.ts";
import { cacheFolder } from "../os/folders.ts";
import type { SettingsSource } from "../config/load.ts";
import { splitPrivate } from "../config/settings.ts";

const KEPT_MS = 90 * 24 * 3600 * 1000;

function memoFolder(): string {
  return join(cacheFolder(), "unfinished");
}

function memoPath(runId: string): string {
  return join(memoFolder(), `${encodeURIComponent(runId)}.json`);
}

/** Without a memo, a resume asks for the settings again; so a failure here is no loss. */
export async function saveMemo(runId: string, sources: SettingsSource[]): Promise<void> {
  const memo = sources.flatMap((source): SettingsSource[] => {
    if (typeof source === "string") return [resolve(source)];
    const { env_variables: _secrets, ...layer } = splitPrivate(source).withheld;
    return Object.keys(layer).length > 0 ? [layer] : [];
  });
  if (memo.length === 0) return;
  await writeAtomically(memoPath(runId), JSON.stringify(memo)).then(pruneMemos).catch(() => {});
}

/** A run that is never finished would leave its memo for good. */
function pruneMemos(): void {
  for (const name of readdirSync(memoFolder())) {
    const path = join(memoFolder(), name);
    if (Date.now() - statSync(path).mtimeMs > KEPT_MS) rmSync(path);
  }
}

export function readMemo(runId: string): SettingsSource[] {
  try {
    const memo: SettingsSource[] = JSON.parse(readFileSync(memoPath(runId), "utf8"));
    // A config file that has gone, or was a pipe, has to be given again.
    return memo.filter((source) =>
      typeof source !== "string" || statSync(source, { throwIfNoEntry: false })?.isFile()
    );
  } catch {
    return [];
  }
}

export function dropMemo(runId: string): void {
  try {
    rmSync(memoPath(runId), { force: true });
  } catch {
    // It is pruned in time, and must not cost the run its answer.
  }
}
