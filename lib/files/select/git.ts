/**
 * Asks the user's own git about a repository. A repository's config can name programs for git to
 * run, and anyone may have written it, so only commands that read are used, with every way to a
 * program closed.
 * @module
 */

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** What git needs to find itself and the user's settings. A `GIT_DIR` would point it elsewhere. */
const INHERITED = [
  "PATH",
  "HOME",
  "XDG_CONFIG_HOME",
  "GIT_CONFIG_GLOBAL",
  "GIT_CONFIG_SYSTEM",
  "GIT_CONFIG_NOSYSTEM",
  "DEVELOPER_DIR",
];

/** The top of the repository that holds a folder. */
export function repositoryOf(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? null : repositoryOf(dirname(folder));
}

export function gitCommand(
  args: string[],
  { env, ...options }: Deno.CommandOptions,
): Deno.Command {
  const inherited = Object.entries(Deno.env.toObject()).filter(([key]) => INHERITED.includes(key));
  return new Deno.Command("git", {
    // Reading the index would start the file monitor that the config names.
    args: ["--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", ...args],
    clearEnv: true,
    env: {
      ...Object.fromEntries(inherited),
      // A partial clone would fetch what it lacks, through a program that the config names.
      GIT_ALLOW_PROTOCOL: "",
      GIT_NO_LAZY_FETCH: "1",
      GIT_OPTIONAL_LOCKS: "0",
      ...env,
    },
    stdin: "null",
    ...options,
  });
}

/** Null if git is not installed, or does not take the folder for a repository of the user's. */
export function askGit(folder: string, args: string[]): string | null {
  try {
    const { success, stdout } = gitCommand(args, { cwd: folder }).outputSync();
    return success ? new TextDecoder().decode(stdout).replace(/\n$/, "") : null;
  } catch {
    return null;
  }
}
