/**
 * `fast-rlm resume`: goes on with the run of a log, under its own settings but for those given now.
 * @module
 */

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadSettings } from "../config/load.ts";
import { UsageError } from "../core/errors.ts";
import { readResumption } from "../run/earlier.ts";
import { runsIn } from "../state/runs.ts";
import { say } from "../views/terminal.ts";
import { reportOutcome } from "./output.ts";
import { type Query, queryCommand } from "./query.ts";

export async function resumeCommand(
  logFile: string = latestUnfinished(),
  { sources: given = [], json = false, pool }: Pick<Query, "pool" | "sources" | "json">,
): Promise<number> {
  const overrides = given.map((source) => typeof source === "string" ? resolve(source) : source);
  const { request, sources, finished } = await readResumption(logFile, overrides);
  if (finished) return await reportOutcome(finished, json);
  // The settings may name a program by a path from there.
  if (existsSync(request.cwd)) Deno.chdir(request.cwd);
  return await queryCommand({ ...request, pool, json, sources, settings: loadSettings(sources) });
}

/** Only this user's own runs count, not any log that lies in the folder. */
function latestUnfinished(): string {
  const run = runsIn(Deno.cwd())
    .find(({ isAnswered, isAside, logFile }) => !isAnswered && !isAside && existsSync(logFile));
  if (!run) {
    throw new UsageError(
      `You have no unfinished run in ${Deno.cwd()}. To resume another, name its log`,
    );
  }
  say(`Resuming ${run.logFile}`);
  return run.logFile;
}
