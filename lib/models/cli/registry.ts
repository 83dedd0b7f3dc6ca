/**
 * Finds an agent's recipe among the user's entries and the presets.
 * @module
 */

import claudeCode from "../../../presets/claude-code.yaml" with { type: "text" };
import codex from "../../../presets/codex.yaml" with { type: "text" };
import codexStock from "../../../presets/codex-stock.yaml" with { type: "text" };
import gemini from "../../../presets/gemini.yaml" with { type: "text" };
import opencode from "../../../presets/opencode.yaml" with { type: "text" };
import type { CliAgentEntry, Recipe } from "../../config/cli_agent.ts";
import { parseYaml } from "../../config/yaml.ts";
import { UsageError } from "../../core/errors.ts";

/** As YAML text. A test holds them to the schema, so that no run has to. */
export const PRESETS: ReadonlyMap<string, string> = new Map([
  ["claude-code", claudeCode],
  ["codex", codex],
  ["codex-stock", codexStock],
  ["opencode", opencode],
  ["gemini", gemini],
]);

export function findRecipe(name: string, registered: Record<string, CliAgentEntry>): Recipe {
  const chain: string[] = [];
  const follow = (name: string, entries: Record<string, CliAgentEntry>): CliAgentEntry => {
    // An entry that extends its own name means the preset that it hides.
    if (Object.hasOwn(entries, name) && !chain.includes(name)) {
      chain.push(name);
      return extend(entries[name]!, entries);
    }
    const preset = PRESETS.get(name);
    if (preset) return extend(parseYaml(preset) as CliAgentEntry, {});
    if (chain.includes(name)) {
      throw new UsageError(`cli_agents extend each other: ${[...chain, name].join(" -> ")}`);
    }
    const known = [...new Set([...PRESETS.keys(), ...Object.keys(registered)])].join(", ");
    const origin = chain.length ? `, which "${chain.at(-1)}" extends` : "";
    throw new UsageError(
      `Unknown CLI agent "${name}"${origin}. Choose one of ${known}, or register it under cli_agents`,
    );
  };
  const extend = (entry: CliAgentEntry, entries: Record<string, CliAgentEntry>): CliAgentEntry =>
    entry.extends ? overlay(follow(entry.extends, entries), entry) : entry;
  // The schema makes an entry that extends nothing give both of a recipe's required fields.
  return follow(name, registered) as Recipe;
}

/** Maps merge by key, and rules go before those of the base. Any other field is replaced. */
export function overlay(base: CliAgentEntry, entry: CliAgentEntry): CliAgentEntry {
  return {
    ...base,
    // A warm process would not be given these arguments, or be read in this way.
    ...(entry.args || entry.extract) && { warm: null },
    ...entry,
    env: { ...base.env, ...entry.env },
    config_files: { ...base.config_files, ...entry.config_files },
    links: { ...base.links, ...entry.links },
    values: { ...base.values, ...entry.values },
    cases: [...entry.cases ?? [], ...base.cases ?? []],
    errors: [...entry.errors ?? [], ...base.errors ?? []],
  };
}
