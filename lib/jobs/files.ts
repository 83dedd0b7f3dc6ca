/**
 * Compares the files that a job writes with those that its run delivered.
 * @module
 */

import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { JSON_STRING } from "../core/sources.ts";
import { Catalog } from "../files/catalog.ts";
import { selectInput } from "../files/select/select.ts";
import { readSpan } from "../files/spans.ts";
import { stampOf } from "../os/files.ts";
import type { Delivered } from "../state/runs.ts";
import { compareLines, compareProse, type Leeway } from "./compare.ts";

type Content = Pick<Delivered, "path" | "size">;

const MAX_BYTES = 200e6;
const MAX_FILES = 20;
const PROSE = /\.(md|markdown|txt|html?)$/i;
const STRING_OR_LIST = new RegExp(`${JSON_STRING.source}|\\[`, "g");
const TABLE = /\.(csv|tsv|jsonl?|ndjson|xlsx|parquet)$/i;

/** Why the run's file cannot serve as a check, if it cannot. */
export function whyNotCompared(name: string, { path, stamp, size }: Delivered): string | undefined {
  if (!PROSE.test(name) && !TABLE.test(name)) return "it is no table or text";
  if (size > MAX_BYTES) return `it is over ${MAX_BYTES / 1e6} MB`;
  const info = fs.statSync(path, { throwIfNoEntry: false });
  if (!info || stampOf(info) !== stamp) return `${path} has been changed or moved since the run`;
}

export async function compareFiles(
  name: string,
  contents: { run: Content; job: Content },
  leeway: Leeway,
): Promise<string | undefined> {
  if (contents.job.size > 2 * MAX_BYTES) return `${name} is far larger than the run's`;
  const textOf = ({ path, size }: Content): Promise<string> | string => {
    const bytes = fs.readFileSync(path).subarray(0, size);
    if (/\.xlsx$/i.test(name)) return textOfWorkbook(bytes);
    if (/\.parquet$/i.test(name)) return bytes.toBase64();
    // A list of one number must not be taken for a citation's marker.
    if (/json/i.test(extname(name))) {
      return bytes.toString().replace(STRING_OR_LIST, (token) => token === "[" ? "[ " : token);
    }
    // Delivery puts a ' before a cell that looks like a formula.
    return /\.[ct]sv$/i.test(name) ? bytes.toString().replaceAll("'", "") : bytes.toString();
  };
  const [run, job] = [await textOf(contents.run), await textOf(contents.job)];
  if (extname(name) === ".parquet" && run !== job) return `${name} has other rows than the run's`;
  const fault = PROSE.test(name) ? compareProse(run, job, leeway) : compareLines(run, job);
  return fault && `In ${name}, ${fault}`;
}

/** Its bytes hold the time that it was written, so it is read as an input would be. */
async function textOfWorkbook(bytes: Uint8Array): Promise<string> {
  using temp = fs.mkdtempDisposableSync(join(tmpdir(), "fast-rlm-"));
  fs.writeFileSync(join(temp.path, "book.xlsx"), bytes);
  return (await textsOf(["book.xlsx"], temp.path)).join();
}

/** Reads the first files at these paths as a run would, each up to `length` bytes. */
export async function textsOf(
  paths: string[],
  cwd: string,
  { only = /./, length = Infinity } = {},
): Promise<string[]> {
  using temp = fs.mkdtempDisposableSync(join(tmpdir(), "fast-rlm-"));
  const folder = temp.path;
  const input = await selectInput({
    paths,
    cwd,
    settings: { hidden: false, no_ignore: false, cache: false },
    folder,
    notify() {},
    progress() {},
    signal: new AbortController().signal,
  });
  if (!input) return [];
  try {
    using catalog = new Catalog(input, folder, () => {});
    const files = input.files.flatMap(({ name }, file) => only.test(name) ? file : []);
    const opened = await Promise.all(files.slice(0, MAX_FILES).map((file) => catalog.open(file)));
    return opened.map((file) =>
      file.problem ?? readSpan({ ...file, end: Math.min(file.end, file.start + length) })
    );
  } finally {
    input.conversions.converter.close();
  }
}
