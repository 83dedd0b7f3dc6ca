/**
 * Reads an agent's name, and makes the checked plan from which its back end is built.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { type ApiPlan, planApiAgent } from "./api/plan.ts";
import type { CliPlan } from "./cli/plan.ts";
import { parseAgentName } from "./name.ts";
import type { RecordedPlan } from "./recorded.ts";

export type ModelPlan = CliPlan | ApiPlan | RecordedPlan;

/** With a key in the environment, these would otherwise be sent to an API as a model's id. */
const CLI_NAME = /^(claude(-code)?|codex(-stock)?|opencode|gemini)$/;

export async function planAgent(
  label: string,
  settings: Settings,
  notify: (text: string) => void,
): Promise<ModelPlan> {
  const agent = parseAgentName(label);
  const { scheme, name } = agent;
  if (scheme === "cli") {
    const { planCliAgent } = await import("./cli/planner.ts");
    return planCliAgent(agent, settings, notify);
  }
  if (scheme === "acp") {
    const { planAcpAgent } = await import("./acp/plan.ts");
    return planAcpAgent(agent, settings, notify);
  }
  if (CLI_NAME.test(name) || name in (settings.cli_agents ?? {})) {
    const preset = name === "claude" ? "claude-code" : name;
    throw new UsageError(`"${label}" is an agent CLI, not a model: write "cli:${preset}?model=ID"`);
  }
  return planApiAgent(agent, settings);
}
