/**
 * Reads an agent's name, and makes the checked plan from which its back end is built.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import { type ApiPlan, planApiAgent } from "./api/plan.ts";
import type { CliAgentPlan } from "./cli/plan.ts";
import type { RecordedPlan } from "./recorded.ts";

export type AgentPlan = CliAgentPlan | ApiPlan | RecordedPlan;

export async function planAgent(
  label: string,
  settings: Settings,
  notify: (text: string) => void,
): Promise<AgentPlan> {
  const [, scheme, name = "", query] = label.match(/^(?:(cli|acp):)?([^?]*)(?:\?(.*))?$/s)!;
  // A "+" in a model's id is a plus, not a space.
  const options = Object.fromEntries(new URLSearchParams(query?.replaceAll("+", "%2B")));
  if (scheme === "cli") {
    const { planCliAgent } = await import("./cli/plan.ts");
    return planCliAgent({ name, options, label }, settings, notify);
  }
  if (scheme === "acp") {
    const { planAcpAgent } = await import("./acp/plan.ts");
    return planAcpAgent({ name, options, label }, settings, notify);
  }
  return planApiAgent({ name, options, label }, settings);
}
