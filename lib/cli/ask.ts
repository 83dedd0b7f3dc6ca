/**
 * A question, a follow-up or a job: works out the inputs and the agents.
 * @module
 */

import { existsSync, fstatSync } from "node:fs";
import { resolve } from "node:path";
import { loadSettings, type SettingsSource } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { settingsOfJob } from "../jobs/format.ts";
import { factsOfSession, findRun, runsIn, saveFactsOfSession } from "../state/runs.ts";
import { say } from "../views/terminal.ts";
import { checkNoInputMeant } from "./arguments.ts";
import { type Query, queryCommand } from "./query.ts";

export interface Asked
  extends Pick<Query, "query" | "paths" | "pool" | "json" | "observe" | "job" | "isAside"> {
  sources: SettingsSource[];
  /** `-c` or `--run` was given. */
  continues: boolean;
  /** The id of the run to follow up on, if not the latest. */
  run?: string;
  /** The query came after `--`, so it is meant as it stands. */
  isLiteral?: boolean;
}

export async function askCommand(asked: Asked): Promise<number> {
  const cwd = Deno.cwd();
  const base = await withEarlierRun(asked, cwd);
  const settings = asked.job
    ? loadSettings([settingsOfJob(asked.job), ...base.sources])
    : await settingsWithAgent(base.sources);
  const { paths } = base;
  const readsStdin = asked.paths.includes("-") ||
    !asked.continues && paths.length === 0 && !Deno.stdin.isTerminal();
  const ignoresStdin = !readsStdin && isStdinPiped() && !paths.includes("/dev/stdin");
  const stdin = readsStdin || paths.includes("/dev/stdin") ? Deno.stdin.readable : undefined;
  const query: Query = { stdin, ...base, cwd, settings, ignoresStdin };
  const remembered = await recallPathsOfSession(query, settings);
  if (remembered) return await queryCommand({ ...query, paths: remembered });
  const isBare = !asked.continues && !asked.isLiteral && !asked.job &&
    settings.session_dir === undefined;
  return await queryCommand({ ...query, onNoInput: isBare ? checkNoInputMeant : undefined });
}

/** Under `-c`, adds what the request takes from an earlier run in this folder. */
export async function withEarlierRun<Given extends Omit<Asked, "query">>(
  given: Given,
  cwd: string,
): Promise<Given & Pick<Query, "after">> {
  if (!given.continues) return given;
  const run = given.run === undefined
    ? runsIn(cwd).find(({ isAside }) => !isAside)
    : findRun(cwd, given.run);
  if (!run) {
    throw new UsageError(`You have made no run in ${cwd} to follow up on. Ask without -c`);
  }
  return { ...given, ...(await import("../run/earlier.ts")).followUpOf(run, given) };
}

/** With no agent set, a user at a terminal picks one. Anywhere else the run says what to set. */
export async function settingsWithAgent(sources: SettingsSource[]): Promise<Settings> {
  const settings = loadSettings(sources);
  if (settings.primary_agent || !(await import("./terminal_user.ts")).hasUser()) return settings;
  say("No agent is set yet.");
  await (await import("./setup.ts")).setupCommand(settings);
  return loadSettings(sources);
}

/** In a session, a query with no named or piped input reuses the last query's paths. */
async function recallPathsOfSession(
  { cwd, paths }: Query,
  { session_dir, session_id }: Settings,
): Promise<string[] | undefined> {
  if (session_dir === undefined) return;
  const session = resolve(cwd, session_dir, session_id ?? "");
  if (paths.length === 0 && !isStdinPiped()) {
    return existsSync(session) ? factsOfSession(session).paths : undefined;
  }
  const areNamed = paths.every((path) => path !== "-" && !path.startsWith("/dev/"));
  await saveFactsOfSession(session, {
    paths: areNamed ? paths.map((path) => resolve(cwd, path)) : [],
  });
}

/** Does not read stdin to find out, since stdin may belong to a shell loop around this command. */
function isStdinPiped(): boolean {
  const info = fstatSync(0);
  return info.isFIFO() || info.isFile() && info.size > 0;
}
