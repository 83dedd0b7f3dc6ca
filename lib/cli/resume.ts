/**
 * `fast-rlm resume`: goes on with the run of a log, under its own settings but for those given now.
 * @module
 */

import { readResumption } from "../run/resume.ts";
import { reportOutcome } from "./output.ts";
import { type Query, queryCommand } from "./query.ts";

export async function resumeCommand(
  logFile: string,
  { pool, sources: given = [], json = false }: Pick<Query, "pool" | "sources" | "json">,
): Promise<number> {
  const { request, sources, finished } = await readResumption(logFile);
  if (finished) return reportOutcome(finished, json);
  return queryCommand({ ...request, pool, json, sources: [...sources, ...given] });
}
