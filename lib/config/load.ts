/**
 * Merges the layers of settings and checks them. A config file can name programs to run, so none
 * is read from the working directory unasked.
 * @module
 */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { closest, distance } from "fastest-levenshtein";
import type { z } from "zod";
import { messageOf, UsageError } from "../core/errors.ts";
import { readUserText } from "../os/files.ts";
import { configFolder } from "../os/folders.ts";
import { type Layer, type Settings, settingsSchema } from "./settings.ts";
import { parseYaml } from "./yaml.ts";

/** Many ACP agents report no usage, so that no other budget can bind them. */
const ACP_CALL_LIMIT = 50;

/** A config file's path, or settings given directly. */
export type SettingsSource = string | Layer;

/** What other tools call a setting. */
const OTHER_NAMES: Record<string, keyof Settings> = {
  model: "primary_agent",
  agent: "primary_agent",
  provider: "primary_agent",
  sub_model: "sub_agent",
  budget: "max_money_spent",
  max_cost: "max_money_spent",
  max_calls: "max_calls_per_subagent",
  max_tokens: "max_completion_tokens",
  timeout: "run_timeout_ms",
  system: "instruction",
};

export function userConfigFile(): string {
  return join(configFolder(), "config.yaml");
}

/** Weakest first: the defaults, the user's own config file, then each source in turn. */
export function loadSettings(sources: SettingsSource[]): Settings {
  const userFile = userConfigFile();
  const layers = [...existsSync(userFile) ? [userFile] : [], ...sources]
    .map((source) => typeof source === "string" ? readLayer(source) : source);
  const settings = checkLayer(Object.assign({}, ...layers), "the options");
  const usesAcp = [settings.primary_agent, settings.sub_agent].some((name) =>
    name?.startsWith("acp:")
  );
  return usesAcp ? { max_global_calls: ACP_CALL_LIMIT, ...settings } : settings;
}

function readLayer(path: string): Layer {
  let layer: unknown;
  try {
    layer = parseYaml(readUserText(path)) ?? {};
  } catch (cause) {
    // The parser's message goes on to quote lines of the file, which may hold a key.
    const [reason] = messageOf(cause).split("\n");
    throw new UsageError(`Cannot read the config file ${path}: ${reason}`, { cause });
  }
  if (typeof layer !== "object" || Array.isArray(layer)) {
    throw new UsageError(`The config file ${path} must hold one mapping of "key: value" lines`);
  }
  const set = Object.fromEntries(Object.entries(layer!).filter(([, value]) => value !== null));
  checkLayer(set, path);
  return set;
}

export function checkLayer(layer: Layer, source: string): Settings {
  const { data, error } = settingsSchema.safeParse(layer);
  if (data) return data;
  throw new UsageError(`Bad setting in ${source}: ${error.issues.map(describe).join("; ")}`);
}

function describe(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys" && issue.path.length === 0) {
    return issue.keys.map((key) => `unknown key "${key}" (${adviceOn(key)})`).join("; ");
  }
  return `${issue.path.join(".")}: ${issue.message}`;
}

function adviceOn(key: string): string {
  const nearest = closest(key, Object.keys(settingsSchema.shape));
  const isNear = distance(key, nearest) <= key.length / 3;
  const meant = Object.hasOwn(OTHER_NAMES, key) ? OTHER_NAMES[key] : isNear && nearest;
  return meant ? `did you mean "${meant}"?` : "fast-rlm --help lists the settings";
}
