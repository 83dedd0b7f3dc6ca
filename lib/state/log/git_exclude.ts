/**
 * Keeps logs out of git where their folder is the user's own, without touching a tracked file.
 * @module
 */

import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** A log, and all that lies beside it under its name. */
const PATTERN = "*_????-??-??T??-??-??-???Z*";
/**
 * The `.gitignore` of a log folder that we make. The user may come to keep files of their own
 * there.
 */
export const OWN_GITIGNORE = `/.gitignore\n/${PATTERN}\n`;

export function excludeLogsFromGit(folder: string): void {
  try {
    if (["*\n", OWN_GITIGNORE].includes(read(join(folder, ".gitignore")))) return;
    const git = gitFolderOf(folder);
    const file = git && join(git, "info", "exclude");
    if (!file || read(file).includes(PATTERN)) return;
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, `\n# The logs of fast-rlm, which hold your data\n${PATTERN}\n`);
  } catch {
    // A repository that we cannot write to is not one that this user commits to.
  }
}

function gitFolderOf(folder: string): string | undefined {
  const entry = join(folder, ".git");
  if (!existsSync(entry)) {
    return folder === dirname(folder) ? undefined : gitFolderOf(dirname(folder));
  }
  if (statSync(entry).isDirectory()) return entry;
  // A worktree or a submodule names its folder, which may name a shared one in turn.
  const own = resolve(folder, read(entry).replace("gitdir:", "").trim());
  const shared = resolve(own, read(join(own, "commondir")).trim());
  return existsSync(join(shared, "HEAD")) ? shared : undefined;
}

function read(path: string): string {
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}
