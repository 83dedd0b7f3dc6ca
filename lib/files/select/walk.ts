/**
 * Finds the files in a folder. It never follows a link to a folder, so it cannot leave the one that
 * it was given, or loop. Its calls block, since that is several times faster for many small files.
 * @module
 */

import { fstatSync } from "node:fs";
import { join } from "node:path";
import { checkFileCount, checkFolderDepth, LimitError } from "../limits.ts";
import { type Found, foundAt, NotAFileError, type Reason, type Selection } from "./selection.ts";

/** Decides on a path relative to the folder. What is `unwanted` is not counted as left out. */
export type Judge = (path: string, isFolder: boolean) => Reason | "unwanted" | null;

export interface Folder {
  /** Its absolute path, as the user would write it. */
  shown: string;
  /** Where its files are, with no link on the way. */
  real: string;
}

export interface Rules {
  /** Called on entering each folder, with a prefix such as `` or `src/`, and its parent's judge. */
  judgeIn(prefix: string, entries: Deno.DirEntry[], outer?: Judge): Judge;
  /** Whether a link may lead to this file in the folder, although it was not taken. */
  allowsTarget(path: string): boolean;
}

export interface WalkOptions {
  selection: Selection;
  signal: AbortSignal;
  isEarlierOutput(path: string): boolean;
}

/** macOS adds `__MACOSX` to the zips that it makes, and hides it. */
export const HIDDEN = /(^|\/)(\.|__MACOSX(\/|$))/;
const ENTRIES_BETWEEN_PAUSES = 5000;

/** The files that pass the rules, by shown path. `selection` hears of the others. */
export async function walk(
  folder: Folder,
  rules: Rules,
  { selection, signal, isEarlierOutput }: WalkOptions,
): Promise<Map<string, Found>> {
  const found = new Map<string, Found>();
  const [shown, real] = [join(folder.shown, "/"), join(folder.real, "/")];
  const links: string[] = [];
  const pending: { prefix: string; outer?: Judge }[] = [{ prefix: "" }];
  // Stdout and stderr may have been redirected to files in this folder.
  const outputs = [1, 2].map((descriptor) => fstatSync(descriptor));
  let sincePause = 0;

  function attempt(path: string, action: () => void): void {
    try {
      action();
    } catch (error) {
      if (error instanceof LimitError) throw error;
      selection.cannotRead(shown + path, error);
    }
  }

  function takeFile(path: string): void {
    const info = Deno.lstatSync(real + path);
    if (!info.isFile) throw new NotAFileError();
    if (outputs.some(({ ino, dev }) => ino === info.ino && dev === info.dev)) {
      return selection.leaveOut(shown + path, "output");
    }
    if (isEarlierOutput(real + path)) return selection.leaveOut(shown + path, "log");
    if (!isSurelyReadable(info)) Deno.openSync(real + path).close();
    checkFileCount(found.set(shown + path, foundAt(real + path, info)).size);
  }

  function takeLink(path: string): void {
    const target = Deno.realPathSync(real + path);
    const info = Deno.statSync(target);
    const inside = target.startsWith(real) ? target.slice(real.length) : null;
    if (info.isFile && inside && (found.has(shown + inside) || rules.allowsTarget(inside))) {
      found.set(shown + path, foundAt(target, info));
    } else selection.leaveOut(shown + path, "link");
  }

  function search(prefix: string, outer?: Judge): void {
    checkFolderDepth(prefix.split("/").length - 1);
    const entries = [...Deno.readDirSync(real + prefix)];
    const judge = rules.judgeIn(prefix, entries, outer);
    sincePause += entries.length;
    for (const { name, isDirectory, isSymlink } of entries) {
      const path = prefix + name;
      const verdict = judge(path, isDirectory);
      if (verdict === "unwanted") continue;
      if (verdict) selection.leaveOut(shown + path, verdict);
      else if (isDirectory) pending.push({ prefix: `${path}/`, outer: judge });
      else if (isSymlink) links.push(path);
      else attempt(path, () => takeFile(path));
    }
  }

  for (const { prefix, outer } of pending) {
    attempt(prefix, () => search(prefix, outer));
    if (sincePause < ENTRIES_BETWEEN_PAUSES) continue;
    sincePause = 0;
    // Lets Ctrl-C in.
    await new Promise((resolve) => setTimeout(resolve));
    signal.throwIfAborted();
  }
  for (const path of links) attempt(path, () => takeLink(path));
  return found;
}

const USER = Deno.uid();

function isSurelyReadable({ mode, uid }: Deno.FileInfo): boolean {
  const needed = uid === USER ? 0o400 : 0o044;
  return ((mode ?? 0) & needed) === needed;
}
