/**
 * Runs ripgrep. The model's pattern reaches it on stdin, and never as an argument, so the model
 * chooses no option and no path. Its own engine takes time in proportion to the text.
 * @module
 */

import { Buffer } from "node:buffer";
import { rgPath } from "@vscode/ripgrep";
import { byLine } from "../../os/lines.ts";
import { Process } from "../../os/process.ts";
import type { OpenFile } from "../../files/file.ts";
import type { HelperSetup } from "../setup.ts";
import { explainRefusal, type Pattern, toLineEnd } from "./pattern.ts";

export interface RipgrepQuery extends Pattern {
  caseSensitive: boolean;
}

export interface Match {
  line: number;
  /** In bytes: from the start of the text to the line, and from there to the match. */
  lineStart: number;
  column: number;
}

const OPTIONS = [
  "--no-config",
  "--engine=default",
  "--text",
  "--crlf",
  "--with-filename",
  "--null",
];
/** One line for each match, which starts with its place. */
const PLACES = ["--vimgrep", "--byte-offset"];
/** macOS allows 1 MB for the arguments and their pointers. */
const MAX_ARGUMENT_BYTES = 400_000;
/** Room for a path and the numbers after it. */
const MAX_PLACE_LENGTH = 10_000;
const LIMITED = 'ulimit -c 0; ulimit -d "$1" 2>/dev/null; shift; exec "$@"';

export class Ripgrep {
  readonly #setup: HelperSetup;
  readonly #query: RipgrepQuery;
  readonly #signal: AbortSignal;

  constructor(setup: HelperSetup, query: RipgrepQuery, signal: AbortSignal) {
    this.#setup = setup;
    this.#query = query;
    this.#signal = signal;
  }

  /** How many lines match. A match that runs over several counts once. */
  async count(contents: OpenFile[]): Promise<Map<OpenFile, number>> {
    const found = new Map<OpenFile, number>();
    // Over several lines, its own count would take matches on neighbouring lines for one.
    if (this.#query.multiline) {
      await this.#list(
        contents,
        [],
        (content) => found.set(content, (found.get(content) ?? 0) + 1),
      );
    } else {
      await this.#run(
        contents,
        this.#query.regex,
        ["--count"],
        (content, n) => found.set(content, +n),
      );
    }
    return found;
  }

  /** The first matching lines of each file: `most`, if it has so many. */
  async find(contents: OpenFile[], most: number): Promise<Map<OpenFile, Match[]>> {
    const found = new Map<OpenFile, Match[]>();
    await this.#list(
      contents,
      this.#query.isWrapped ? [] : [`--max-count=${most}`],
      (content, match) => {
        const matches = found.getOrInsertComputed(content, () => []);
        if (matches.length < most) matches.push(match);
      },
    );
    return found;
  }

  /** Gives the first match that starts on each line. */
  async #list(
    contents: OpenFile[],
    options: string[],
    onMatch: (content: OpenFile, match: Match) => void,
  ): Promise<void> {
    const { multiline } = this.#query;
    // Ripgrep gives a match's offset in place of its line's, unless the pattern can match a break.
    const regex = toLineEnd(this.#query) + (multiline ? String.raw`|\n\A\z.` : "");
    let last: [OpenFile?, number?] = [];
    await this.#run(contents, regex, [...PLACES, ...options], (content, place) => {
      const [line, column, offset] = place.split(":", 3).map(Number) as [number, number, number];
      if (last[0] === content && last[1] === line) return;
      last = [content, line];
      onMatch(content, {
        line,
        lineStart: multiline ? offset : offset - column + 1,
        column: column - 1,
      });
    });
  }

  async #run(
    contents: OpenFile[],
    regex: string,
    options: string[],
    onLine: (content: OpenFile, rest: string) => void,
  ): Promise<void> {
    for (const batch of batchesOf(contents)) {
      const byPath = new Map(batch.map((content) => [content.path, content]));
      // A path may hold a line break, and ends at a NUL.
      let pathStart = "";
      const stdout = byLineStart((line) => {
        const end = line.indexOf("\0");
        if (end < 0) return void (pathStart += line + "\n");
        onLine(byPath.get(pathStart + line.slice(0, end))!, line.slice(end + 1));
        pathStart = "";
      });
      const exit = await this.#start([...options, "--", ...byPath.keys()], regex, stdout);
      if (exit.signal) {
        const limit = `${this.#setup.limits.maxMemoryMb} MB`;
        throw new Error(`search was stopped, most likely by a line that does not fit in ${limit}`);
      }
      if (exit.code > 1) throw new Error(explainRefusal(exit.stderr));
    }
  }

  async #start(
    args: string[],
    regex: string,
    stdout: (text: string) => void,
  ): Process["exited"] {
    this.#signal.throwIfAborted();
    const { folder, groups, limits } = this.#setup;
    const { multiline, caseSensitive } = this.#query;
    const modes = [
      // Matching over lines needs the whole file at once, which a mapping gives at no cost.
      // There, leaving out the text would make ripgrep list every line of a match.
      ...multiline ? ["--multiline", "--mmap"] : ["--no-mmap", "--max-columns=1"],
      caseSensitive ? "--case-sensitive" : "--ignore-case",
    ];
    const command = [rgPath, ...OPTIONS, ...modes, "--file=-", ...args];
    const process = new Process(
      {
        program: "/bin/sh",
        args: ["-c", LIMITED, "fast-rlm-search", `${limits.maxMemoryMb * 1024}`, ...command],
        cwd: folder,
        env: {},
      },
      groups,
      { stdout },
    );
    const end = (): void => void process.end();
    this.#signal.addEventListener("abort", end);
    process.write(regex + "\n");
    process.closeStdin();
    const exit = await process.exited;
    this.#signal.removeEventListener("abort", end);
    this.#signal.throwIfAborted();
    return exit;
  }
}

/** Two names may be links to one file, and ripgrep's output could not tell them apart. */
function* batchesOf(contents: OpenFile[]): Generator<OpenFile[]> {
  let [batch, bytes] = [new Map<string, OpenFile>(), 0];
  for (const content of contents) {
    const size = Buffer.byteLength(content.path) + 9;
    if (bytes + size > MAX_ARGUMENT_BYTES || batch.has(content.path)) {
      yield [...batch.values()];
      [batch, bytes] = [new Map(), 0];
    }
    batch.set(content.path, content);
    bytes += size;
  }
  if (batch.size > 0) yield [...batch.values()];
}

/** As `byLine`, but it drops the middle of a long line, which could be the whole of a file. */
function byLineStart(listener: (line: string) => void): (text: string) => void {
  const write = byLine(listener);
  let held = 0;
  return (text) => {
    const end = text.lastIndexOf("\n");
    if (end >= 0 || held < MAX_PLACE_LENGTH) write(text);
    held = end >= 0 ? text.length - end : held + text.length;
  };
}
