/**
 * Reads an agent's name, and makes the checked plan from which its back end is built.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { type ApiPlan, planApiAgent } from "./api/plan.ts";
import type { CliAgentPlan } from "./cli/plan.ts";
import type { RecordedPlan } from "./recorded.ts";

export type ModelPlan = CliAgentPlan | ApiPlan | RecordedPlan;

/** With a key in the environment, these would otherwise be sent to an API as a model's id. */
const CLI_NAME = /^(claude(-code)?|codex(-stock)?|opencode|gemini)$/;

/** `[SCHEME:]NAME[?OPTIONS]` */
export function parseAgentName(
  label: string,
): { scheme?: string; name: string; options: Record<string, string> } {
  const [, scheme, name = "", query] = label.match(/^(?:(cli|acp):)?([^?]*)(?:\?(.*))?$/s)!;
  // A "+" in a model's id is a plus, not a space.
  const options = Object.fromEntries(new URLSearchParams(query?.replaceAll("+", "%2B")));
  return { scheme, name, options };
}

export async function planAgent(
  label: string,
  settings: Settings,
  notify: (text: string) => void,
): Promise<ModelPlan> {
  const { scheme, name, options } = parseAgentName(label);
  if (scheme === "cli") {
    const { planCliAgent } = await import("./cli/plan.ts");
    return planCliAgent({ name, options, label }, settings, notify);
  }
  if (scheme === "acp") {
    const { planAcpAgent } = await import("./acp/plan.ts");
    return planAcpAgent({ name, options, label }, settings, notify);
  }
  if (CLI_NAME.test(name) || name in (settings.cli_agents ?? {})) {
    const preset = name === "claude" ? "claude-code" : name;
    throw new UsageError(`"${label}" is an agent CLI, not a model: write "cli:${preset}?model=ID"`);
  }
  return planApiAgent({ name, options, label }, settings);
}
