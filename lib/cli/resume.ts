/**
 * `fast-rlm resume`: goes on with the run of a log, under its own settings but for those given now.
 * @module
 */

import { resolve } from "node:path";
import { readMemo } from "../config/memo.ts";
import { splitPrivate } from "../config/settings.ts";
import { readEarlierRun } from "../run/resume.ts";
import { reportOutcome } from "./output.ts";
import { type Query, queryCommand } from "./query.ts";

export async function resumeCommand(
  logFile: string,
  { pool, sources, json = false }: Pick<Query, "pool" | "sources" | "json">,
): Promise<number> {
  const earlier = await readEarlierRun(logFile);
  const { id, query, answer, replay, recipe: { cwd, paths, value, settings } } = earlier;
  if (answer !== undefined) {
    const log_file = resolve(logFile);
    return reportOutcome(
      { status: "answered", answer, error: null, log_file, usage: replay.spent },
      json,
    );
  }
  // Anyone may have written the log, so private settings in it count for nothing.
  const recorded = [...readMemo(id), splitPrivate(settings).open];
  return queryCommand({
    query,
    paths,
    value,
    cwd,
    earlier,
    pool,
    json,
    sources: [...recorded, ...sources],
  });
}
