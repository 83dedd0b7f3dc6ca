/**
 * `fast-rlm verify`: lets users check for themselves that an agent keeps our promises.
 * @module
 */

import { randomInt } from "node:crypto";
import { AGENT_SETTINGS, type Settings, settingsSchema } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { CLI_SETUPS } from "../loopback/clis.ts";
import { planAgent } from "../models/agents.ts";
import { parseAgentName } from "../models/name.ts";
import { findCommand } from "../models/cli/planner.ts";
import { findPreset, PRESETS } from "../models/cli/registry.ts";
import { audit } from "../verify/audit.ts";
import { checkOffline } from "../verify/offline.ts";
import type { Verdict } from "../verify/verdict.ts";
import { printable } from "../views/terminal.ts";
import { print } from "./output.ts";

export interface VerifyOptions {
  all?: boolean;
  offline?: boolean;
  seed?: number;
}

export async function verifyCommand(
  named: string[],
  given: Settings,
  { all = false, offline = false, seed = randomInt(2 ** 31) }: VerifyOptions,
): Promise<number> {
  const agents = chooseAgents(named, given, all);
  // Tools, sessions and the like would change what is checked.
  const kept = Object.fromEntries(AGENT_SETTINGS.map((key) => [key, given[key]]));
  const settings = settingsSchema.parse({ ...kept, prefix: "verify" });
  // One agent's mistake is found before another's run is paid for.
  if (!offline) { for (const agent of agents) await planAgent(agent, settings, () => {}); }

  let failures = 0;
  for (const agent of agents) {
    const verdicts = offline ? checkOffline(agent, settings) : [audit(agent, settings, seed)];
    for await (const verdict of verdicts) failures += report(verdict);
  }
  print(failures === 0 ? "Every check passed." : `Failed checks: ${failures}`);
  return failures === 0 ? 0 : 1;
}

function chooseAgents(named: string[], settings: Settings, all: boolean): string[] {
  const registered = settings.cli_agents ?? {};
  const agents = named.map((agent) => {
    const { scheme, name } = parseAgentName(agent);
    return !scheme && (PRESETS.has(name) || name in registered) ? `cli:${agent}` : agent;
  });
  const installed = Object.keys(all ? CLI_SETUPS : {})
    .filter((name) => findCommand(findPreset(name, registered).command))
    .filter((name) => !agents.some((agent) => parseAgentName(agent).name === name));
  agents.push(...installed.map((name) => `cli:${name}`));
  if (agents.length > 0) return agents;
  if (all) throw new UsageError("None of claude, codex, opencode and gemini is installed");
  if (settings.primary_agent) return [settings.primary_agent];
  throw new UsageError("Name an agent to verify, or pass --all: fast-rlm verify --all --offline");
}

/** Gives the number of failures. */
function report({ subject, findings }: Verdict): number {
  const lines = findings.map(({ passed, text }) => `  ${passed ? "ok  " : "FAIL"} ${text}`);
  print(printable([subject, ...lines].join("\n")));
  return findings.filter(({ passed }) => !passed).length;
}
