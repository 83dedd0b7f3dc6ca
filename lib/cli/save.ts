/**
 * `fast-rlm save FILE.py`: turns a run into a job, and writes the file once the job is proved.
 * @module
 */

import { accessSync, constants, lstatSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { SettingsSource } from "../config/load.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { SourceRun } from "../jobs/source.ts";
import { followUpOf } from "../run/earlier.ts";
import { launch } from "../run/launch.ts";
import { JobWriter } from "../run/saving.ts";
import type { SandboxPool } from "../sandbox/pool.ts";
import { findRun, runsIn } from "../state/runs.ts";
import { say } from "../views/terminal.ts";
import { settingsWithAgent } from "./ask.ts";
import { commandLine } from "./command_line.ts";
import { Interrupts } from "./interrupts.ts";
import { print } from "./output.ts";

const TRIES = 4;

export async function saveCommand(
  file: string,
  given: { run?: string; pool: SandboxPool; sources: SettingsSource[] },
): Promise<number> {
  checkPlace(file);
  const cwd = Deno.cwd();
  const run = given.run === undefined
    ? runsIn(cwd).find(({ isAside }) => !isAside)
    : findRun(cwd, given.run);
  if (!run) throw new UsageError(`You have made no run in ${cwd} to save. Ask a question first`);
  const source = await SourceRun.read(cwd, run);
  const writer = new JobWriter(file, source);
  const { facts: origin, recipe } = source.origin;
  // Piped input is kept with the run that read it.
  const { paths, after, sources } = followUpOf(
    { ...run, paths: origin.paths, id: recipe.stdin ? origin.id : run.id },
    { paths: [], sources: given.sources },
  );
  // The proof must rest on the job alone, so it has no session. The schema is the job's.
  const { session_dir: _, session_id: __, output_schema: ___, ...settings } =
    await settingsWithAgent(sources);
  using interrupts = new Interrupts();
  const { status, error, limit, log_file } = await launch({
    query: `Save as the job ${file}: ${run.query ?? ""}`,
    paths,
    after,
    cwd,
    pool: given.pool,
    settings: { ...settings, max_calls_per_subagent: TRIES },
    saving: writer,
    showsProgress: true,
    signal: interrupts.signal,
  });
  say(`Log: ${log_file}`);
  if (!writer.proved) {
    const reason = limit === "max_calls_per_subagent"
      ? `In ${TRIES} tries the model wrote no job that gives the run's results. ${
        writer.fault ?? ""
      }`
      : error;
    say(`Nothing was saved. ${reason}`);
    return interrupts.exitCode ?? (status === "failed" ? 1 : 3);
  }
  try {
    writeFileSync(file, writer.proved.text, { flag: "wx" });
  } catch (cause) {
    throw new Error(`Cannot write ${file}: ${messageOf(cause)}. The job's code is in the log`);
  }
  for (const note of writer.proved.notes) say(`Note: ${note}`);
  say(`Proved on the run's input. For new data: ${commandLine(["run", file, "PATH"])}`);
  print(file);
  return 0;
}

/** Checks where the job's file is to go, before anything is spent. */
function checkPlace(file: string): void {
  if (!file.endsWith(".py")) throw new UsageError("A job is a Python file: end its name with .py");
  try {
    if (lstatSync(file, { throwIfNoEntry: false })) {
      throw new Error("it exists, and is not replaced");
    }
    accessSync(dirname(file), constants.W_OK);
  } catch (cause) {
    throw new UsageError(`Cannot save ${file}: ${messageOf(cause)}. Choose another name`, {
      cause,
    });
  }
}
