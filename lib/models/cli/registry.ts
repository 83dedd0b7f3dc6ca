/**
 * Finds an agent's preset among the user's entries and the presets.
 * @module
 */

import claudeCode from "../../../presets/claude-code.yaml" with { type: "text" };
import codex from "../../../presets/codex.yaml" with { type: "text" };
import codexStock from "../../../presets/codex-stock.yaml" with { type: "text" };
import gemini from "../../../presets/gemini.yaml" with { type: "text" };
import opencode from "../../../presets/opencode.yaml" with { type: "text" };
import type { CliAgentEntry, Preset } from "../../config/cli_agent.ts";
import { parseYaml } from "../../config/yaml.ts";
import { UsageError } from "../../core/errors.ts";
import { overlay } from "./overlay.ts";

/** As YAML text. A test holds them to the schema, so that no run has to. */
export const PRESETS: ReadonlyMap<string, string> = new Map([
  ["claude-code", claudeCode],
  ["codex", codex],
  ["codex-stock", codexStock],
  ["opencode", opencode],
  ["gemini", gemini],
]);

export function findPreset(name: string, registered: Record<string, CliAgentEntry>): Preset {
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
  const extend = (entry: CliAgentEntry, entries: Record<string, CliAgentEntry>): CliAgentEntry => {
    if (!entry.extends) return entry;
    // A warm process would not be given these arguments, or be read in this way.
    const isOneShot = entry.args || entry.extract;
    return overlay(follow(entry.extends, entries), { ...isOneShot && { warm: null }, ...entry });
  };
  // The schema makes an entry that extends nothing give both of a preset's required fields.
  return follow(name, registered) as Preset;
}
