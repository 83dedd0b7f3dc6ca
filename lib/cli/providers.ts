/**
 * `fast-rlm providers`: each agent, and either "ready" or what to do.
 * @module
 */

import { loadSettings, type SettingsSource } from "../config/load.ts";
import { type Settings, settingsSchema } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import { statusOfAgents } from "../models/status.ts";
import { joinFacts } from "../views/format.ts";
import { say } from "../views/terminal.ts";
import { print } from "./output.ts";

export async function providersCommand(sources: SettingsSource[], json: boolean): Promise<void> {
  const agents = await statusOfAgents(
    await Promise.try(loadSettings, sources).catch(withoutConfig),
  );
  const width = Math.max(...agents.map(({ name }) => name.length)) + 2;
  const lines = agents.flatMap(({ name, path, version, logged_in, problem }) => {
    const login = logged_in !== null && (logged_in ? "logged in" : "no login found");
    const facts = joinFacts([problem === null ? "ready" : "not ready", version, login, path], ", ");
    return [name.padEnd(width) + facts, ...problem === null ? [] : [" ".repeat(width) + problem]];
  });
  print(json ? JSON.stringify(agents, null, 2) : lines.join("\n"));
}

/** This is where users turn when something is wrong, so a broken config file does not end it. */
function withoutConfig(error: unknown): Settings {
  say(`Your settings are left out. ${messageOf(error)}`);
  return settingsSchema.parse({});
}
