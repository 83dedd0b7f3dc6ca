/**
 * Turns an `acp:` agent into a CLI preset whose process always stays running and speaks ACP.
 * @module
 */

import { basename } from "node:path";
import type { AcpAgentEntry } from "../../config/acp_agent.ts";
import type { Preset } from "../../config/cli_agent.ts";
import { UsageError } from "../../core/errors.ts";
import { readChoices } from "../cli/choices.ts";
import { overlay } from "../cli/overlay.ts";
import type { CliPlan } from "../cli/plan.ts";
import { type CliSettings, type Notify, planPreset, unguarded } from "../cli/planner.ts";
import { findPreset } from "../cli/registry.ts";
import { hasPlaceholder } from "../cli/template.ts";
import type { AgentName } from "../name.ts";
import { installedBridge, packageName } from "./bridges.ts";
import { ACP_PRESETS, type AcpAgents, findAcpEntry } from "./registry.ts";
import { transport } from "./transport.ts";

export async function planAcpAgent(
  agent: AgentName,
  settings: CliSettings & { acp_agents?: AcpAgents },
  notify: Notify,
): Promise<CliPlan> {
  const { name, label } = agent;
  const registered = settings.acp_agents ?? {};
  if (ACP_PRESETS.has(name) && registered[name] && !registered[name].extends) {
    notify(unguarded("acp_agents", name));
  }
  const { entry, bridge } = withBridge(findAcpEntry(name, registered), label);
  const preset = presetOf(entry, settings);
  const choices = readChoices(agent, preset);
  if (choices.warmth === "off") {
    throw new UsageError(`'${label}': an ACP agent is always kept running, so drop warm=false`);
  }
  const plan = await planPreset(preset, { label, choices, settings, notify });
  return { ...plan, warmth: "only", programs: bridge ? [bridge] : plan.programs };
}

/** `bridge` is run in place of the CLI that the entry extends, which is still found and checked. */
function withBridge(
  entry: AcpAgentEntry,
  label: string,
): { entry: AcpAgentEntry; bridge?: string } {
  const { command, bridge_pkg: spec, args = [] } = entry;
  if (!spec || (command && basename(command) !== "npx")) return { entry };
  const program = installedBridge(spec)?.program;
  if (!program) {
    throw new UsageError(`'${label}' needs the bridge ${spec}. Run: fast-rlm acp install`);
  }
  if (!command && entry.extends) return { entry, bridge: program };
  // What follows the package in `npx -y PACKAGE …` is the bridge's own.
  const start = args.findIndex((arg) => packageName(arg) === packageName(spec)) + 1;
  return { entry: { ...entry, command: program, args: args.slice(start) } };
}

function presetOf(entry: AcpAgentEntry, { cli_agents = {} }: CliSettings): Preset {
  const cli = entry.extends ? findPreset(entry.extends.replace("cli:", ""), cli_agents) : undefined;
  const native = cli?.warm?.transport === "acp" ? cli.warm : undefined;
  // If the CLI does not speak ACP itself, only its home and its login checks are used.
  const base = native ? cli! : {
    usage: transport.mode?.usage,
    ...cli,
    model_flag: undefined,
    // Agents take a leading slash for a command.
    prompt_template: "Input:\n{{prompt}}",
    minimal_args: undefined,
    system_prompt_file: hasPlaceholder(entry.session, "system") ? null : cli?.system_prompt_file,
    cases: cli?.cases?.map((added) => ({ ...added, args: [] })),
  };
  // The checks need these before there is a chat. The rest must win over what the transport sets.
  const { command = cli?.command, model, efforts = cli?.efforts, env, values, cases, ...rest } =
    entry;
  const { timeout_ms } = entry;
  return {
    ...overlay(base, { command, model, efforts, env, values, cases, timeout_ms }),
    drive: undefined,
    web_search: undefined,
    warm: { ...overlay(native ?? {}, { args: [], ...rest }), transport: "acp" },
  } as Preset;
}
