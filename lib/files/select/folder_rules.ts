/**
 * What a folder leaves out: hidden files, the logs of earlier runs, and all that git would ignore,
 * wherever the rule is written.
 * @module
 */

import { lstatSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import ignore, { type Ignore } from "ignore";
import { askGit, repositoryOf } from "./git.ts";
import { outputFoldersIn, RUN_LOG } from "./run_files.ts";
import { HIDDEN, type Judge, type Rules } from "./walk.ts";

/** The rules in force in one folder. Paths are absolute, and a folder's ends in a slash. */
interface Scope {
  /** The weakest first. Each list's patterns start from its `folder`. */
  lists: { folder: string; patterns: Ignore }[];
  /**
   * The folder is entered only for its tracked files, and no rule in it can bring other files back.
   */
  isIgnored?: boolean;
  /** Git keeps a file that has been committed, whatever the rules say. */
  isTracked(path: string): boolean;
}

const MATCHING = { ignorecase: false, allowRelativePaths: true };
const NO_RULES: Scope = { lists: [], isTracked: () => false };

export function folderRules(
  real: string,
  options: { hidden: boolean; no_ignore: boolean; isUnpacked: boolean },
): Rules {
  const root = join(real, "/");
  const scopes = new WeakMap<Judge, Scope>();
  return {
    judgeIn(prefix, entries, outer) {
      const outputs = outputFoldersIn(prefix, entries);
      const fixed: Judge = (path) => {
        if (!options.hidden && HIDDEN.test(path)) return "hidden";
        return RUN_LOG.test(path) || outputs.has(path) ? "log" : null;
      };
      if (options.no_ignore) return fixed;
      const holds = (name: string): boolean => entries.some((entry) => entry.name === name);
      // The temp folder's surroundings say nothing of an archive, and git is never run inside one.
      let scope = outer ? scopes.get(outer)! : options.isUnpacked ? NO_RULES : scopeAbove(real);
      scope = inside(scope, root + prefix);
      if (holds(".git") && !options.isUnpacked) scope = repositoryScope(root + prefix);
      if (holds(".gitignore") && (prefix || !isLogFolder(root, entries))) {
        scope = withGitignore(scope, root + prefix);
      }
      const judge: Judge = (path, isFolder) =>
        fixed(path, isFolder) ??
          (isIgnored(scope, root + path + (isFolder ? "/" : "")) ? "ignored" : null);
      scopes.set(judge, scope);
      return judge;
    },
    allowsTarget: () => false,
  };
}

/** Release 0.2.0 gave the log folders that it made a rule that would hide the user's files too. */
function isLogFolder(folder: string, entries: Deno.DirEntry[]): boolean {
  const path = `${folder}.gitignore`;
  return entries.some(({ name }) => RUN_LOG.test(name)) && isFile(lstatSync, path) &&
    readFileSync(path, "utf8") === "*\n";
}

function isIgnored(scope: Scope, path: string): boolean {
  return matches(scope, path) && !scope.isTracked(path);
}

function matches({ lists, isIgnored }: Scope, path: string): boolean {
  if (isIgnored) return true;
  for (const { folder, patterns } of lists.toReversed()) {
    const { ignored, unignored } = patterns.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/**
 * A list that names a folder would go on to match all in it, even when a stronger list takes it
 * back.
 */
function inside(scope: Scope, path: string): Scope {
  if (matches(scope, path)) return { ...scope, isIgnored: true };
  const lists = scope.lists.map(({ folder, patterns }) => {
    const name = path.slice(folder.length);
    if (!patterns.ignores(name)) return { folder, patterns };
    const exception = `!/${name.replace(/[\\*?[\]]/g, "\\$&")}`;
    return { folder, patterns: ignore(MATCHING).add(patterns).add(exception) };
  });
  return { ...scope, lists };
}

/**
 * The rules from above a named folder. If they ignore the folder itself, naming it overrules them.
 */
function scopeAbove(real: string): Scope {
  const top = repositoryOf(real);
  if (top === null || top === real) return NO_RULES;
  let folder = join(top, "/");
  let scope = repositoryScope(folder);
  for (const name of relative(top, real).split("/")) {
    scope = withGitignore(scope, folder);
    folder += `${name}/`;
    if (matches(scope, folder)) return NO_RULES;
    scope = inside(scope, folder);
  }
  return scope;
}

function repositoryScope(top: string): Scope {
  const configHome = Deno.env.get("XDG_CONFIG_HOME") || join(homedir(), ".config");
  const files = [
    askGit(top, ["config", "--path", "core.excludesFile"]) ?? join(configHome, "git/ignore"),
    // A linked worktree or a submodule keeps this file elsewhere.
    askGit(top, ["rev-parse", "--git-path", "info/exclude"]) ?? ".git/info/exclude",
  ].map((path) => resolve(top, path));
  let tracked: Set<string> | undefined;
  return {
    lists: files.filter((path) => isFile(statSync, path)).map((path) => listAt(path, top)),
    isTracked: (path) => (tracked ??= trackedDespiteRules(top)).has(path),
  };
}

/** The files that git tracks although a rule ignores them, and the folders that lead to them. */
function trackedDespiteRules(top: string): Set<string> {
  const paths = new Set<string>();
  const listed = askGit(top, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
  for (const name of listed?.split("\0").filter(Boolean) ?? []) {
    paths.add(top + name);
    for (let up = dirname(name); up !== "."; up = dirname(up)) paths.add(`${top}${up}/`);
  }
  return paths;
}

function withGitignore(scope: Scope, folder: string): Scope {
  const path = `${folder}.gitignore`;
  if (!isFile(lstatSync, path)) return scope;
  return { ...scope, lists: [...scope.lists, listAt(path, folder)] };
}

function isFile(stat: typeof statSync, path: string): boolean {
  try {
    return stat(path).isFile();
  } catch {
    return false;
  }
}

function listAt(path: string, folder: string): Scope["lists"][number] {
  const text = new TextDecoder().decode(Deno.readFileSync(path));
  return { folder, patterns: ignore(MATCHING).add(text) };
}
