/**
 * Recognises what earlier runs have left in a folder, so that it is not taken for the user's data.
 * @module
 */

import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { stampOf } from "../../os/files.ts";
import type { InputRequest } from "./request.ts";

const OUTPUT_EVENT = '"event_type":"output_file"';

/** A log, or what is kept beside it under its name. */
export const RUN_LOG = /_\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z\.(jsonl|stdin|pipes|transcripts)$/;

/**
 * The paths of the folders that would hold a run's output. Each is known by the log beside it, since
 * a folder of the user's may have a time in its name too.
 */
export function outputFoldersIn(prefix: string, entries: Deno.DirEntry[]): Set<string> {
  const logs = entries.filter(({ name }) => name.endsWith("Z.jsonl") && RUN_LOG.test(name));
  return new Set(logs.map(({ name }) => prefix + name.replace(/\.jsonl$/, "")));
}

/**
 * Tells, by its real path, whether a file in `--output-dir` is as an earlier run left it. The folder
 * may hold the user's files too, so the logs decide. They are read only if such a file is met.
 */
export function earlierOutputOf({ cwd, settings }: InputRequest): (path: string) => boolean {
  const { output_dir, log_dir = "" } = settings;
  if (!output_dir || !existsSync(resolve(cwd, output_dir))) return () => false;
  const folder = join(realpathSync(resolve(cwd, output_dir)), "/");
  let stamps: Set<string> | undefined;
  return (path) =>
    path.startsWith(folder) &&
    (stamps ??= new Set(stampsIn(resolve(cwd, log_dir)))).has(stampOf(lstatSync(path)));
}

function* stampsIn(logFolder: string): Generator<string> {
  for (const name of existsSync(logFolder) ? readdirSync(logFolder) : []) {
    if (!name.endsWith(".jsonl") || !RUN_LOG.test(name)) continue;
    const log = readFileSync(join(logFolder, name));
    for (let at = log.indexOf(OUTPUT_EVENT); at >= 0; at = log.indexOf(OUTPUT_EVENT, at + 1)) {
      yield* log.toString("utf8", at, log.indexOf(10, at)).match(/(?<="stamp":")[^"]+/) ?? [];
    }
  }
}
