/**
 * Turns what the user named into a run's input. It reads no file's contents, so a large folder is
 * ready as soon as it is listed.
 * @module
 */

import { basename, dirname, join } from "node:path";
import { messageOf, UsageError } from "../core/errors.ts";
import type { Conversion, FileInput, Input, InputFile, SourceFile } from "../core/input.ts";
import { excerpt } from "../core/text.ts";
import { Converter } from "./converter.ts";
import { encodingNamed, formatOf } from "./formats.ts";
import { Gatherer } from "./gather.ts";
import { DiskFullError } from "./limits.ts";
import { type Found, foundAt, Selection } from "./selection.ts";

export interface InputRequest {
  /** Files, folders, globs, zips and `-`. */
  paths: string[];
  cwd: string;
  /** Spools stdin to a private file and gives its path, or null if it is empty. */
  stdin?: () => Promise<string | null>;
  /**
   * Where to copy a named path if it is a pipe, such as `<(command)`. It is asked of every path. A
   * copy that exists is read in the pipe's place. Without this, copies go to the temp folder.
   */
  copyOfPipe?(named: string): { path: string; exists: boolean };
  /** Sees the files before any is converted, and may leave some out or shorten them. */
  holdStill?(files: InputFile[], sources: SourceFile[]): Pick<FileInput, "files" | "sources">;
  /** The folders that every selected file must lie in. */
  within?: string[];
  settings: { encoding?: string; hidden: boolean; no_ignore: boolean };
  /** The run's private temp folder. */
  folder: string;
  /** This and `progress` are also called during the run, as files are first used. */
  notify(text: string): void;
  progress(label: string, done: number, total: number): void;
  signal: AbortSignal;
}

const STDIN = ["-", "/dev/stdin"];
const MAX_PROBLEM_LENGTH = 300;

/** Null when no path is named and nothing is piped. */
export async function selectInput(request: InputRequest): Promise<Input | null> {
  const encoding = encodingNamed(request.settings.encoding);
  const paths = [...new Set(request.paths)];
  const selection = new Selection(request.notify);
  const converter = new Converter(request);
  const gatherer = new Gatherer({ ...request, paths }, selection, converter);
  for (const path of paths) if (!STDIN.includes(path)) await gatherer.gather(path);

  const base = commonFolder(gatherer.roots);
  const found = byName(selection.files, base);
  if (paths.length === 0 || paths.some((path) => STDIN.includes(path))) {
    const path = await request.stdin?.();
    if (!path && paths.length === 0) return null;
    if (!path) throw new UsageError("The input - is empty: nothing came on stdin");
    let name = "stdin";
    while (selection.files.has(join(base, name))) name += "_";
    found.push({ name, ...foundAt(path, Deno.statSync(path)) });
  }

  const leftOut = selection.describeLeftOut();
  if (found.length === 0) {
    throw new UsageError(`The input ${paths.join(", ")} holds no file to read. ${leftOut}`.trim());
  }
  if (leftOut) request.notify(leftOut);

  const { holdStill = (files, sources) => ({ files, sources }) } = request;
  const { files, sources } = holdStill(
    found.map((file) => ({ ...file, ...formatOf(file.name, encoding) })),
    byName(gatherer.sources, base),
  );
  const input: FileInput = {
    kind: gatherer.searched || paths.length > 1 ? "mapping" : "file",
    files,
    sources,
    leftOut,
    unread: [...selection.unread].map(([shown, problem]) => ({
      name: nameOf(shown, base),
      problem,
    })),
    ...onFirstUse(files, { encoding, converter, selection }),
  };
  if (input.kind === "file" && files[0]!.converts) await input.convert(0);
  request.signal.throwIfAborted();
  return input;
}

function onFirstUse(
  files: InputFile[],
  services: { encoding: string; converter: Converter; selection: Selection },
): Pick<FileInput, "converted" | "convert" | "report"> {
  const { encoding, converter, selection } = services;
  const conversions = new Map<number, Promise<Conversion>>();

  async function convert(file: InputFile, target: string): Promise<Conversion> {
    try {
      const { changed, caveat } = await converter.run("convert", { ...file, target, encoding });
      if (caveat) selection.tell(`${file.name}: ${caveat}`);
      return { changed, missing: caveat };
    } catch (error) {
      if (error instanceof DiskFullError) throw error;
      return { problem: excerpt(messageOf(error), MAX_PROBLEM_LENGTH) };
    }
  }

  return {
    converted: converter.folder,
    convert: (file) =>
      conversions.getOrInsertComputed(
        file,
        () => convert(files[file]!, join(converter.folder, `${file}`)),
      ),
    report(file, problem) {
      const why = excerpt(problem, MAX_PROBLEM_LENGTH);
      selection.tell(`${files[file]!.name} is given to the model as a path: ${why}`);
    },
  };
}

function commonFolder([first = "/", ...others]: string[]): string {
  let common = first;
  for (const other of others) {
    while (!join(other, "/").startsWith(join(common, "/"))) common = dirname(common);
  }
  return common;
}

/** Sorted, so that each folder's files lie together. */
function byName(files: Map<string, Found>, base: string): (Found & { name: string })[] {
  return [...files.keys()].sort().map((shown) => {
    const { path, size, mtimeMs } = files.get(shown)!;
    return { name: nameOf(shown, base), path, size, mtimeMs };
  });
}

function nameOf(shown: string, base: string): string {
  // A lone archive is itself the base.
  return shown.slice(base === "/" ? 1 : base.length + 1) || basename(shown);
}
