/**
 * Finds an ACP agent among the user's entries and the presets.
 * @module
 */

import claudeCode from "../../../presets/acp/claude-code.yaml" with { type: "text" };
import codex from "../../../presets/acp/codex.yaml" with { type: "text" };
import gemini from "../../../presets/acp/gemini.yaml" with { type: "text" };
import opencode from "../../../presets/acp/opencode.yaml" with { type: "text" };
import type { AcpAgentEntry } from "../../config/acp_agent.ts";
import { parseYaml } from "../../config/yaml.ts";
import { UsageError } from "../../core/errors.ts";
import { overlay } from "../cli/overlay.ts";

export type AcpAgents = Record<string, AcpAgentEntry>;

/** As YAML text. A test holds them to the schema, so that no run has to. */
export const ACP_PRESETS: ReadonlyMap<string, string> = new Map([
  ["claude-code", claudeCode],
  ["codex", codex],
  ["opencode", opencode],
  ["gemini", gemini],
]);

export function acpAgentNames(registered: AcpAgents): string[] {
  return [...new Set([...ACP_PRESETS.keys(), ...Object.keys(registered)])];
}

/** What is left of `extends` names a `cli:` agent. */
export function findAcpEntry(name: string, registered: AcpAgents): AcpAgentEntry {
  if (!Object.hasOwn(registered, name)) {
    const preset = ACP_PRESETS.get(name);
    if (preset) return parseYaml(preset) as AcpAgentEntry;
    throw new UsageError(
      `Unknown ACP agent "${name}". Choose one of ${acpAgentNames(registered).join(", ")}, ` +
        "or register it under acp_agents",
    );
  }
  const { [name]: entry, ...others } = registered;
  if (!entry!.extends || entry!.extends.startsWith("cli:")) return entry!;
  const base = findAcpEntry(entry!.extends, others);
  return { ...overlay(base, entry!), extends: base.extends };
}
