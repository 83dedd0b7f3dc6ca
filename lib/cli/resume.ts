/**
 * `fast-rlm resume`: goes on with the run of a log, under its own settings but for those given now.
 * @module
 */

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { loadSettings } from "../config/load.ts";
import { finishedOutcome, readResumption } from "../run/resume.ts";
import { reportOutcome } from "./output.ts";
import { type Query, queryCommand } from "./query.ts";

export async function resumeCommand(
  logFile: string,
  { pool, sources: given = [], json = false }: Pick<Query, "pool" | "sources" | "json">,
): Promise<number> {
  const { request, sources } = await readResumption(logFile);
  const finished = finishedOutcome(request.earlier, () => loadSettings(given));
  if (finished) return reportOutcome(finished, json);
  const overrides = given.map((source) => typeof source === "string" ? resolve(source) : source);
  // The settings may name a program by a path from there.
  if (existsSync(request.cwd)) Deno.chdir(request.cwd);
  return queryCommand({ ...request, pool, json, sources: [...sources, ...overrides] });
}
