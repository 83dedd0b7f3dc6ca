/**
 * The list of all that holds the user's content between runs, apart from the logs and sessions in
 * folders of the user's own choice.
 * @module
 */

import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { cacheFolder, stateFolder } from "../os/folders.ts";
import { recordsFolder, removeRuns } from "./runs.ts";
import { entriesOf, filesIn, type StoreFile, storesFolder } from "./store.ts";

export interface Kept {
  name: string;
  path: string;
  files: StoreFile[];
  remove(): void;
}

export function chatHistoryFile(): string {
  return join(stateFolder(), "chat-history");
}

/** With `follow_ups` off, 0.2.0 kept an unfinished run's private flags here, and no record. */
export function memosFolder(): string {
  return join(cacheFolder(), "unfinished");
}

/** The caches, whose loss costs only time and calls. */
export function keptCaches(): Kept[] {
  return entriesOf(storesFolder()).flatMap((path) => keptAt(path, basename(path)));
}

/** What a follow-up or a resume needs. */
export function keptForRuns(): Kept[] {
  return [
    ...keptAt(recordsFolder(), "flags, variables and piped input of runs", removeRuns),
    ...keptAt(memosFolder(), "flags of unfinished runs"),
    ...keptAt(chatHistoryFile(), "lines typed in chat"),
  ];
}

function keptAt(path: string, name: string, remove = (): void => removeAll(path)): Kept[] {
  const files = filesIn(path);
  return files.length > 0 ? [{ name, path, files, remove }] : [];
}

function removeAll(path: string): void {
  // A run may be writing there meanwhile.
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}
