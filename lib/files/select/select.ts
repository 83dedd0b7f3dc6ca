/**
 * Turns what the user named into a run's input. It opens only archives and mail, which hold further
 * files, so a large folder is ready as soon as it is listed.
 * @module
 */

import { basename, dirname, join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import type { SourceFile } from "../../core/input.ts";
import { Conversions } from "../conversions.ts";
import { Converter } from "../converter.ts";
import type { InputFile } from "../file.ts";
import { encodingNamed, typeOf } from "../formats.ts";
import type { FileInput } from "../input.ts";
import { Gatherer } from "./gather.ts";
import { repositoryOf } from "./git.ts";
import type { InputRequest } from "./request.ts";
import { type Found, foundAt, Selection } from "./selection.ts";

export type { InputRequest };

const STDIN = ["-", "/dev/stdin"];
const REPOSITORY_SAMPLES = 20;

/** Null when no path is named and nothing is piped. */
export async function selectInput(request: InputRequest): Promise<FileInput | null> {
  const converter = new Converter(request);
  try {
    return await select(request, converter);
  } catch (error) {
    converter.close();
    throw error;
  }
}

async function select(request: InputRequest, converter: Converter): Promise<FileInput | null> {
  const encoding = encodingNamed(request.settings.encoding);
  const paths = [...new Set(request.paths)];
  const selection = new Selection(request.notify);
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
    converter.space.allowFor(found.at(-1)!.size);
  }

  const leftOut = selection.describeLeftOut();
  if (found.length === 0) {
    throw new UsageError(`The input ${paths.join(", ")} holds no file to read. ${leftOut}`.trim());
  }
  if (leftOut) request.notify(leftOut);

  const { holdStill = (files, sources) => ({ files, sources }) } = request;
  const { files: held, sources } = holdStill(
    found.map((file) => inputFileOf(file, encoding)),
    byName(gatherer.sources, base),
  );
  const files = withComposedNames(held);
  const conversions = new Conversions(files, converter, {
    encoding,
    cache: request.settings.cache,
  });
  const input: FileInput = {
    kind: gatherer.searched || paths.length > 1 ? "mapping" : "file",
    files,
    sources,
    leftOut,
    unread: new Map(
      [...selection.unread].map(([shown, why]) => [nameOf(shown, base).normalize(), why]),
    ),
    isInRepository: isInRepository(sources),
    conversions,
    tell: (text) => selection.tell(text),
    hasNewFiles: () => gatherer.hasNewFiles(),
  };
  if (input.kind === "file" && files[0]!.converts) await conversions.convert(0);
  request.signal.throwIfAborted();
  return input;
}

function inputFileOf({ name, path, size }: SourceFile, encoding: string): InputFile {
  const { format, compression } = typeOf(name);
  // An archive that is still among the files could not be unpacked.
  const converts = format.holds !== "archive" &&
    Boolean(format.readers || compression || encoding !== "utf-8");
  return { name, path, size, format, converts };
}

/** macOS stores `ä` as two characters, and a model writes one. Two files never get the same name. */
function withComposedNames(files: InputFile[]): InputFile[] {
  let names: Set<string> | undefined;
  return files.map((file) => {
    const name = file.name.normalize();
    if (name === file.name || (names ??= new Set(files.map(({ name }) => name))).has(name)) {
      return file;
    }
    names.add(name);
    return { ...file, name };
  });
}

/** Looks only at a sample of the files, since it decides only whether `history` is offered. */
function isInRepository(sources: SourceFile[]): boolean {
  const step = Math.ceil(sources.length / REPOSITORY_SAMPLES);
  return sources.some(({ path }, at) => at % step === 0 && repositoryOf(dirname(path)) !== null);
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
  // The members of a lone archive are named relative to the archive itself.
  return shown.slice(base === "/" ? 1 : base.length + 1) || basename(shown);
}
