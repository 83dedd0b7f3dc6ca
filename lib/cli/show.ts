/**
 * `fast-rlm show`: the text that the model's code gets for a file.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { countOf } from "../core/text.ts";
import { Catalog } from "../files/catalog.ts";
import type { OpenFile } from "../files/file.ts";
import type { FileInput } from "../files/input.ts";
import { selectInput } from "../files/select/select.ts";
import { blocksOf } from "../files/spans.ts";
import { readLines } from "../os/lines.ts";
import { Reaper } from "../os/reaper.ts";
import { say } from "../views/terminal.ts";
import { print } from "./output.ts";

const LINES_PER_PRINT = 1000;

/** A path that stands for several files gives their names, and `file` then picks one. */
export async function showCommand(
  path: string,
  { file, page, settings }: { file?: string; page?: number; settings: Settings },
): Promise<number> {
  await using reaper = new Reaper();
  const input = (await selectInput({
    paths: [path],
    cwd: Deno.cwd(),
    settings,
    folder: reaper.folder,
    notify: say,
    progress() {},
    signal: new AbortController().signal,
  }))!;
  try {
    const names = input.files.map(({ name }) => name);
    // A mail is shown itself, although its attachments make it several files.
    const number = file
      ? names.findIndex((name) => name.normalize() === file.normalize())
      : input.kind === "file"
      ? 0
      : ownPlace(input);
    if (number >= 0) {
      using catalog = new Catalog(input, reaper.folder, () => {});
      return await showFile(await catalog.open(number), page);
    }
    if (file) {
      throw new UsageError(`${path} holds no ${file}. List its files: fast-rlm show ${path}`);
    }
    if (page) throw new UsageError(`${path} holds several files: name one after it, for --page`);
    print(names.join("\n"));
    return 0;
  } finally {
    input.conversions.converter.close();
  }
}

function ownPlace({ files, sources }: FileInput): number {
  const isMail = sources.length === 1 &&
    files[1]?.name.startsWith(`${files[0]!.name}.attachments/`);
  return isMail ? 0 : -1;
}

async function showFile(opened: OpenFile, page?: number): Promise<number> {
  const { name, problem, pages } = opened;
  if (problem) {
    say(`The model gets no text for ${name}, only its path: ${problem}`);
    return 1;
  }
  if (page !== undefined && !pages[page - 1]) {
    if (pages.length === 0) throw new UsageError(`${name} has no pages; leave out --page`);
    throw new UsageError(`${name} has ${countOf(pages.length, "marked page")}, so no page ${page}`);
  }
  // A page is shown with the `--- Page N ---` line before it.
  const span = page ? { ...pages[page - 1]!, start: pages[page - 2]?.end ?? 0 } : opened;
  const lines: string[] = [];
  for await (const line of readLines(ReadableStream.from(blocksOf(span)))) {
    lines.push(line.toString().replace(/\r?\n$/, ""));
    if (lines.length === LINES_PER_PRINT) print(lines.splice(0).join("\n"));
  }
  if (lines.length > 0) print(lines.join("\n"));
  return 0;
}
