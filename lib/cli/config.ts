/**
 * `fast-rlm config [KEY [VALUE]]`: shows the settings, or sets one in the user's config file.
 * @module
 */

import { z } from "zod";
import { saveUserSettings } from "../config/edit.ts";
import { checkLayer, loadSettings, userConfigFile } from "../config/load.ts";
import { type Settings, settingsSchema } from "../config/settings.ts";
import { parseYaml } from "../config/yaml.ts";
import { UsageError } from "../core/errors.ts";
import { scrub, secretsIn } from "../core/secrets.ts";
import { say } from "../views/terminal.ts";
import { print } from "./output.ts";

export async function configCommand(name?: string, text?: string): Promise<void> {
  if (name === undefined) {
    const lines = Object.entries(loadSettings([])).map(([key, value]) =>
      `${key}: ${show(key, value)}`
    );
    return print([`# ${userConfigFile()}, over the defaults`, ...lines.sort()].join("\n"));
  }
  const key = name.replace(/^--/, "").replaceAll("-", "_") as keyof Settings;
  checkLayer({ [key]: undefined }, "the command");
  if (text === undefined) {
    const value = loadSettings([])[key];
    return value === undefined ? say(`${key} is not set`) : print(show(key, value));
  }
  const value = text === "" ? undefined : valueOf(key, text);
  checkLayer({ [key]: value }, "the command");
  await saveUserSettings({ [key]: value });
  say(`${value === undefined ? "Removed" : "Set"} ${key} in ${userConfigFile()}`);
}

function valueOf(key: keyof Settings, text: string): unknown {
  const type = settingsSchema.shape[key].unwrap();
  if (type instanceof z.ZodString) return text;
  try {
    const value = parseYaml(text);
    return type instanceof z.ZodArray ? [value].flat() : value;
  } catch {
    throw new UsageError(`The value of ${key} is neither JSON nor YAML`);
  }
}

function show(key: string, value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  // The value of any environment variable counts as a secret.
  const hideEnv = (name: string, part: unknown): unknown =>
    /^env(_variables)?$/.test(name || key) && typeof part === "object"
      ? Object.fromEntries(Object.keys(part!).map((variable) => [variable, "[secret]"]))
      : part;
  return typeof value === "object" ? scrub(JSON.stringify(value, hideEnv), secretsIn(value)) : text;
}
