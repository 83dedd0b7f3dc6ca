/**
 * The commits that touched some input files. Git reads the repository's objects through an empty
 * repository of ours, so nothing in the other's config or attributes has any effect.
 * @module
 */

import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { InputFile } from "../../files/file.ts";
import { askGit, gitCommand, repositoryOf } from "../../files/select/git.ts";
import { checkSize, MAX_HISTORY_BYTES } from "../../files/limits.ts";

interface HistoryQuery {
  /** In a form that git reads. */
  since: string | null;
  grep: string | null;
  patch: boolean;
  limit: number | null;
}

interface Commit {
  hash: string;
  /** The author's date, in ISO 8601. */
  date: string;
  author: string;
  message: string;
  /** The commit's files that were asked about, by their names in the input. */
  files: string[];
  patch?: string;
}

interface History {
  commits: Commit[];
  hasMore: boolean;
  /** The clone lacks its older commits. */
  isShallow: boolean;
  /** The files that had another name before, under which their older commits lie. */
  renamed: string[];
}

/** Git tries every path on every file, so a longer list is left to our own filter. */
const MAX_PATHS_GIVEN = 200;
/** Starts each commit in git's output. A message cannot hold it, as it has a NUL. */
const START = "\0\0commit ";
const LOG = ["log", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"];

/** The names of a repository's selected files, by their paths in it. */
type Names = Map<string, string>;

export async function historyOf(
  files: InputFile[],
  query: HistoryQuery,
  { folder, signal }: { folder: string; signal: AbortSignal },
): Promise<History> {
  const tops = new Map<string, string | null>();
  const repositories = new Map<string, Names>();
  for (const { name, path } of files) {
    const top = tops.getOrInsertComputed(dirname(path), repositoryOf);
    if (top) repositories.getOrInsert(top, new Map()).set(path.slice(join(top, "/").length), name);
  }
  if (repositories.size === 0) throw new Error("These files are not in a git repository");

  const history: History = { commits: [], hasMore: false, isShallow: false, renamed: [] };
  for (const [top, names] of repositories) {
    using repository = new Repository(top, folder, signal);
    const commits = await repository.commits(names, query);
    if (query.patch) await repository.addPatches(commits, names);
    history.commits = history.commits.concat(commits);
    // A list that the limit has cut is already said to lack older commits.
    if (commits.length <= (query.limit ?? Infinity)) {
      history.renamed = history.renamed.concat(await repository.renamed(names, query));
    }
    history.isShallow ||= repository.isShallow;
  }
  if (repositories.size > 1) {
    history.commits.sort((a, b) => Date.parse(b.date) - Date.parse(a.date));
  }
  history.hasMore = history.commits.splice(query.limit ?? Infinity).length > 0;
  return history;
}

class Repository implements Disposable {
  readonly isShallow: boolean;
  /** Null when nothing has been committed yet. */
  readonly #head: string | null;
  readonly #own: string;
  readonly #objects: string;
  readonly #signal: AbortSignal;

  constructor(top: string, folder: string, signal: AbortSignal) {
    const facts = askGit(top, ["rev-parse", "--git-path", "objects", "--git-path", "shallow"]);
    if (facts === null) {
      throw new Error("git is not installed, or does not trust the repository (safe.directory)");
    }
    const [objects = "", shallow = ""] = facts.split("\n").map((path) => resolve(top, path));
    this.#head = askGit(top, ["rev-parse", "--verify", "--quiet", "HEAD"]);
    this.isShallow = existsSync(shallow);
    this.#objects = objects;
    this.#signal = signal;

    this.#own = join(folder, crypto.randomUUID());
    const format = this.#head?.length === 64 ? "[extensions]\nobjectFormat = sha256\n" : "";
    const core = `[core]\nbare = true\nquotePath = false\nrepositoryFormatVersion = 1\n`;
    mkdirSync(join(this.#own, "refs"), { recursive: true });
    writeFileSync(join(this.#own, "HEAD"), "ref: refs/heads/none\n");
    writeFileSync(join(this.#own, "config"), core + format);
    if (this.isShallow) copyFileSync(shallow, join(this.#own, "shallow"));
  }

  /** The newest first, and one more than the limit if there are more. */
  async commits(names: Names, { since, grep, limit }: HistoryQuery): Promise<Commit[]> {
    if (this.#head === null) return [];
    const args = [...LOG, "--name-only", "-z", "--format=%x00%x00commit %H%n%aI%n%an <%ae>%n%B"];
    if (since) args.push(`--since=${since}`);
    if (grep) args.push("-i", "-E", `--grep=${grep.replaceAll("\\d", "[0-9]")}`);
    const commits: Commit[] = [];
    for await (const record of this.#records(args, [this.#head, "--", ...pathsFor(names.keys())])) {
      const [header = "", ...paths] = record.split(/\0\n?/);
      const [hash = "", date = "", author = "", ...message] = header.split("\n");
      const files = paths.flatMap((path) => names.get(path) ?? []);
      if (files.length === 0) continue;
      commits.push({ hash, date, author, message: message.join("\n").trim(), files });
      if (limit !== null && commits.length > limit) break;
    }
    return commits;
  }

  /** Git sees a renaming only with both names in view, so the commits that add files are read whole. */
  async renamed(names: Names, { since }: HistoryQuery): Promise<string[]> {
    if (this.#head === null) return [];
    const format = "--format=%x00%x00commit %H";
    const args = [
      ...LOG,
      format,
      "--no-patch",
      "--diff-filter=A",
      ...since ? [`--since=${since}`] : [],
    ];
    const adding = this.#records(args, [this.#head, "--", ...pathsFor(names.keys())]);
    const hashes = await Array.fromAsync(adding, (hash) => hash.trim());
    if (hashes.length === 0) return [];
    const renaming = [
      ...LOG,
      format,
      "--no-walk",
      "--find-renames",
      "--diff-filter=R",
      "--name-only",
      "-z",
    ];
    const records = await Array.fromAsync(this.#records(renaming, hashes));
    return [
      ...new Set(
        records.flatMap((record) => record.split(/\0\n?/).flatMap((path) => names.get(path) ?? [])),
      ),
    ];
  }

  async addPatches(commits: Commit[], names: Names): Promise<void> {
    if (commits.length === 0) return;
    const byHash = new Map(
      commits.map((commit) => [commit.hash, Object.assign(commit, { patch: "" })]),
    );
    const touched = new Set(commits.flatMap(({ files }) => files));
    const paths = [...names].filter(([, name]) => touched.has(name)).map(([path]) => path);
    const headers = new Set(paths.flatMap((path) => {
      const sides = [`a/${path}`, `b/${path}`];
      return [sides, sides.map((side) => JSON.stringify(side))].map((both) => both.join(" "));
    }));
    const args = [...LOG, "--no-walk", "--patch", "--format=%x00%x00commit %H"];
    let size = 0;
    for await (const record of this.#records(args, [...byHash.keys(), "--", ...pathsFor(paths)])) {
      const [hash = "", ...diffs] = record.split(/(?<=\n)diff --git /);
      const patch = diffs.filter((diff) => headers.has(diff.slice(0, diff.indexOf("\n"))))
        .map((diff) => `diff --git ${diff}`).join("");
      checkSize("gives patches of", size += patch.length, MAX_HISTORY_BYTES);
      const commit = byHash.get(hash.trim());
      if (commit) commit.patch = patch;
    }
  }

  [Symbol.dispose](): void {
    rmSync(this.#own, { recursive: true, force: true });
  }

  /** What git prints for each commit. `lines` name the commits and the paths. */
  async *#records(args: string[], lines: string[]): AsyncGenerator<string> {
    await using git = gitCommand([...args, "--stdin"], {
      cwd: this.#own,
      env: {
        GIT_DIR: this.#own,
        GIT_OBJECT_DIRECTORY: this.#objects,
        GIT_CONFIG_GLOBAL: "/dev/null",
        GIT_CONFIG_NOSYSTEM: "1",
        LC_ALL: "C.UTF-8",
      },
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
      signal: this.#signal,
    }).spawn();
    const errors = git.stderr.text();
    new Blob([lines.join("\n"), "\n"]).stream().pipeTo(git.stdin).catch(() => {});
    let [pending, tail] = ["", ""];
    for await (const text of git.stdout.pipeThrough(new TextDecoderStream())) {
      // Only the new text is searched, as one commit's patch can be very long.
      const parts = (tail + text).split(START);
      const last = parts.pop()!;
      for (const part of parts) {
        if (pending + part) yield pending + part;
        pending = "";
      }
      [pending, tail] = [pending + last.slice(0, -START.length), last.slice(-START.length)];
      checkSize("has a commit of", pending.length, MAX_HISTORY_BYTES);
    }
    this.#signal.throwIfAborted();
    if (!(await git.status).success) throw new Error(`git failed: ${(await errors).trim()}`);
    if (pending + tail) yield pending + tail;
  }
}

/** The paths themselves, or else the folders at the top that hold them. */
function pathsFor(all: Iterable<string>): string[] {
  let paths = [...all].filter((path) => !path.includes("\n"));
  for (let depth = 4; paths.length > MAX_PATHS_GIVEN; depth--) {
    if (depth === 0) return [];
    paths = [...new Set(paths.map((path) => path.split("/").slice(0, depth).join("/")))];
  }
  return paths;
}
