/**
 * `fast-rlm resume`: goes on with the run of a log, under its own settings but for those given now.
 * @module
 */

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadSettings } from "../config/load.ts";
import { UsageError } from "../core/errors.ts";
import { finishedOutcome, readResumption } from "../run/resume.ts";
import { PastRuns } from "../state/follow_ups.ts";
import { say } from "../views/terminal.ts";
import { reportOutcome } from "./output.ts";
import { type Query, queryCommand } from "./query.ts";

export async function resumeCommand(
  logFile: string = latestUnfinished(),
  { sources: given = [], json = false, ...rest }: Pick<
    Query,
    "pool" | "sources" | "json" | "observe"
  >,
): Promise<number> {
  const { request, sources } = await readResumption(logFile);
  const finished = finishedOutcome(request.earlier, () => loadSettings(given));
  if (finished) return await reportOutcome(finished, json);
  const overrides = given.map((source) => typeof source === "string" ? resolve(source) : source);
  // The settings may name a program by a path from there.
  if (existsSync(request.cwd)) Deno.chdir(request.cwd);
  return await queryCommand({ ...request, ...rest, json, sources: [...sources, ...overrides] });
}

/** Only this user's own runs count, not any log that lies in the folder. */
function latestUnfinished(): string {
  const run = new PastRuns(Deno.cwd()).list()
    .find(({ isAnswered, logFile }) => !isAnswered && existsSync(logFile));
  if (!run) {
    throw new UsageError(
      `You have no unfinished run in ${Deno.cwd()}. To resume another, name its log`,
    );
  }
  say(`Resuming ${run.logFile}`);
  return run.logFile;
}
