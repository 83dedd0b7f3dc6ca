/**
 * Works out a preset's `values` from the environment, the CLI's settings and the CLI itself.
 * @module
 */

import { homedir } from "node:os";
import type { MatchRule, Preset, ValueSource } from "../../config/cli_agent.ts";
import { isPresent, matches, valuesAt } from "./match.ts";
import { probe, remember } from "./probe.ts";
import type { Located } from "./shims.ts";
import { fill, type Values } from "./template.ts";
import { findFiles, hasContent, parseSettings, readSettings } from "./user_settings/files.ts";
import type { UserSettings } from "./user_settings/findings.ts";

const USER_SETTINGS = {
  "claude-code": () => import("./user_settings/claude_code.ts"),
  codex: () => import("./user_settings/codex.ts"),
  gemini: () => import("./user_settings/gemini.ts"),
  opencode: () => import("./user_settings/opencode.ts"),
};

/**
 * Those of `user_settings` come first, then the entry's own in order, so that each can use those
 * before it. Of a list of sources, the first to give something wins.
 */
export async function findValues(
  preset: Preset,
  { program, env }: Located,
  model?: string,
): Promise<UserSettings> {
  const surroundings = { env, home: homedir(), program, model };
  const reader = preset.user_settings && await USER_SETTINGS[preset.user_settings]();
  const findings = await reader?.find(surroundings);
  const values: Values = { ...surroundings, ...findings?.values };
  for (const [name, sources] of Object.entries(preset.values ?? {})) {
    let value: unknown;
    for (const source of [sources].flat()) {
      value = await take(typeof source === "string" ? { value: source } : source, values, program);
      if (isPresent(value)) break;
    }
    values[name] = value;
  }
  return { ...findings, values };
}

async function take(source: ValueSource, values: Values, program: string): Promise<unknown> {
  if (!matches(values, source.when)) return undefined;
  const { each, when: _, ...templates } = source;
  const filled = fill(templates, values) as ValueSource;
  if (source.path && !filled.path) return undefined;
  const get = async () => select(await load(filled, program), filled);
  const value = filled.cache ? (await remember(program, filled, get)) ?? undefined : await get();
  if (each === undefined || !Array.isArray(value)) return value;
  return value.map((item) => fill(each, { ...values, item }));
}

async function load(source: ValueSource, program: string): Promise<unknown> {
  const { file, json, exists, find, run, value } = source;
  if (file) return await readSettings([file].flat(), source.relative_after);
  if (json) return await parseSettings(json, "the CLI's settings in the environment");
  if (exists) return await hasContent(exists) || undefined;
  if (find?.under) return await findFiles(find.name, find.under);
  if (!run) return value;
  const output = await probe(program, run);
  return output && await parseSettings(output, `the output of ${[program, ...run].join(" ")}`);
}

/** Null, unlike undefined, is an answer that can be cached: the data has no such part. */
function select(data: unknown, { path, match }: { path?: string; match?: MatchRule }): unknown {
  if (data === undefined) return undefined;
  const part = path ? valuesAt(data, path)[0] : data;
  return (match && Array.isArray(part) ? part.find((item) => matches(item, match)) : part) ?? null;
}
