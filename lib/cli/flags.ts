/**
 * Makes a flag of every setting. This and `program.ts` are all that know the flag parser.
 * @module
 */

import { type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import type { SettingsSource } from "../config/load.ts";
import { type Layer, settingsSchema } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import { readUserText } from "../os/files.ts";

/** Second names: one that the Python package's users know, and short ones. */
const ALIASES: Record<string, string> = {
  max_calls_per_subagent: "--max-calls",
  primary_agent: "-m",
  output_dir: "-o",
};

export const COMMON = "Common options:";
const COMMON_KEYS = [
  "primary_agent",
  "sub_agent",
  "output_schema",
  "output_dir",
  "max_money_spent",
];
/** The help's other headings, each under the first setting of its section in the schema. */
const HEADINGS: Record<string, string> = {
  primary_agent: "Prompts:",
  encoding: "Inputs:",
  max_money_spent: "Limits:",
  enable_structured_io: "Child agents:",
  enable_tools: "Tools:",
  session_dir: "Sessions:",
  vertex: "Models and agent CLIs:",
  transcripts: "Logs and progress:",
};

function headingOf(key: string): string {
  const keys = Object.keys(settingsSchema.shape);
  const first = keys.slice(0, keys.indexOf(key) + 1).findLast((earlier) => earlier in HEADINGS)!;
  return COMMON_KEYS.includes(key) ? COMMON : HEADINGS[first]!;
}

/** Gives a function that reads back the settings that the user gave: a file, then the flags. */
export function addSettingFlags(
  command: Command,
  keys?: readonly string[],
): () => SettingsSource[] {
  const options = Object.entries(settingsSchema.shape)
    .filter(([key]) => keys?.includes(key) ?? true)
    .flatMap(([key, schema]) => optionsFor(key, schema).map((option) => ({ key, option })));
  for (const { key, option } of options) {
    command.addOption(keys ? option : option.helpGroup(headingOf(key)));
  }
  const config = new Option("--config <file>", "YAML file of settings");
  const quiet = new Option("-q, --quiet", "the same as --verbosity silent");
  if (keys) command.addOption(config);
  else command.addOption(config.helpGroup(COMMON)).addOption(quiet.helpGroup(COMMON));
  return () => {
    const given: Layer = command.getOptionValue("quiet") ? { verbosity: "silent" } : {};
    for (const { key, option } of options) {
      const value = command.getOptionValue(option.attributeName());
      if (value !== undefined) given[key] = value;
    }
    return [command.getOptionValue("config") ?? [], given].flat();
  };
}

function optionsFor(key: string, schema: z.ZodDefault | z.ZodOptional): Option[] {
  const name = key.replaceAll("_", "-");
  const flag = [ALIASES[key], `--${name}`].filter(Boolean).join(", ");
  const fallback = schema instanceof z.ZodDefault ? schema.def.defaultValue : undefined;
  const help = `${schema.description}${fallback ? ` (default: ${fallback})` : ""}`;
  const type = schema.unwrap();
  if (type instanceof z.ZodBoolean) {
    const negative = new Option(`--no-${name}`, `do not ${schema.description}`);
    // The parser would read --no-ignore as the negative of --ignore.
    const positive = Object.assign(new Option(flag, help), { negate: false });
    return [positive.hideHelp(fallback === true), negative.hideHelp(fallback !== true)];
  }
  if (type instanceof z.ZodNumber) return [new Option(`${flag} <n>`, help).argParser(parseNumber)];
  if (type instanceof z.ZodRecord) return [new Option(`${flag} <json>`, help).argParser(parseJson)];
  if (type instanceof z.ZodArray) {
    return [new Option(`${flag} <text>`, `${help}; may be repeated`).argParser(collect)];
  }
  if (type instanceof z.ZodEnum) {
    return [new Option(`${flag} <mode>`, help).choices(type.options.map(String))];
  }
  return [new Option(`${flag} <text>`, help)];
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function parseNumber(text: string): number {
  const number = Number(text);
  if (!text.trim() || Number.isNaN(number)) throw new InvalidArgumentError("Give a plain number.");
  return number;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.startsWith("@") ? readUserText(text.slice(1)) : text);
  } catch (error) {
    throw new InvalidArgumentError(`Give JSON, or @ and a JSON file's path: ${messageOf(error)}`);
  }
}
