/**
 * `fast-rlm show`: the text that the model's code gets for a file.
 * @module
 */

import { createReadStream } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { HEAD_BYTES, isBinary } from "../files/binary.ts";
import { UsageError } from "../core/errors.ts";
import type { FileInput } from "../core/input.ts";
import { countOf } from "../core/text.ts";
import { headOf } from "../files/readers/job.ts";
import { selectInput } from "../files/select/select.ts";
import { readLines } from "../os/lines.ts";
import { Reaper } from "../os/reaper.ts";
import { say } from "../views/terminal.ts";
import { print } from "./output.ts";

const MARK = /^--- (Page \d|Slide \d|Sheet |Message \d).*---$/;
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
    const number = file ? names.indexOf(file) : input.kind === "file" ? 0 : ownPlace(input);
    if (number >= 0) return await showFile(input, number, page);
    if (file) {
      throw new UsageError(`${path} holds no ${file}. List its files: fast-rlm show ${path}`);
    }
    if (page) throw new UsageError(`${path} holds several files: name one after it, for --page`);
    print(names.join("\n"));
    return 0;
  } finally {
    await input.close();
  }
}

function ownPlace({ files, sources }: FileInput): number {
  const isMail = sources.length === 1 &&
    files[1]?.name.startsWith(`${files[0]!.name}.attachments/`);
  return isMail ? 0 : -1;
}

async function showFile(input: FileInput, number: number, page?: number): Promise<number> {
  const { name, path: original, format } = input.files[number]!;
  const conversion = await input.convert(number);
  if ("problem" in conversion) return givesPath(name, conversion.problem);
  const path = conversion.changed ? join(input.converted, `${number}`) : original;
  if (isBinary(headOf({ path, size: Deno.statSync(path).size }, HEAD_BYTES))) {
    return givesPath(name, "it is binary");
  }
  if (page !== undefined && format !== "document") {
    throw new UsageError(`${name} has no pages; leave out --page`);
  }

  let [marks, isFirst] = [0, true];
  const lines: string[] = [];
  for await (const bytes of readLines(createReadStream(path))) {
    const line = bytes.toString().replace(/\r?\n$/, "");
    if (MARK.test(line)) marks++;
    if (page === undefined || marks === page) {
      lines.push(isFirst ? line.replace(/^\ufeff/, "") : line);
    }
    isFirst = false;
    if (lines.length === LINES_PER_PRINT) print(lines.splice(0).join("\n"));
  }
  if (page !== undefined && !(Number.isInteger(page) && page >= 1 && page <= marks)) {
    throw new UsageError(`${name} has ${countOf(marks, "marked page")}, so no page ${page}`);
  }
  if (lines.length > 0) print(lines.join("\n"));
  return 0;
}

function givesPath(name: string, problem: string): number {
  say(`The model gets no text for ${name}, only its path: ${problem}`);
  return 1;
}
