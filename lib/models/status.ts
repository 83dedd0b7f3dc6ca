/**
 * Finds out, without a model call, whether each agent could run.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import { acpAgentNames } from "./acp/registry.ts";
import { planAgent } from "./agents.ts";
import { matches } from "./cli/match.ts";
import type { CliPlan } from "./cli/plan.ts";
import { findCommand } from "./cli/planner.ts";
import { probe, versionOf } from "./cli/probe.ts";
import { findPreset, PRESETS } from "./cli/registry.ts";

export interface AgentStatus {
  name: string;
  path: string | null;
  version: string | null;
  /** Null when there is no way to tell. */
  logged_in: boolean | null;
  ready: boolean;
  /** What to do, when it is not ready. */
  problem: string | null;
}

/** A sample name for each service, the back end that it should reach, and the hint if it does not. */
const API_MODELS = [
  ["MODEL", "openai", "Set OPENROUTER_API_KEY, OPENAI_API_KEY or RLM_MODEL_BASE_URL"],
  ["anthropic/MODEL", "anthropic", "Set ANTHROPIC_API_KEY"],
  ["vertex/MODEL", "vertex", "Set GOOGLE_CLOUD_PROJECT"],
] as const;

export function statusOfAgents(settings: Settings): Promise<AgentStatus[]> {
  const clis = new Set([...PRESETS.keys(), ...Object.keys(settings.cli_agents ?? {})]);
  return Promise.all([
    ...[...clis].map((name) => cliStatus(name, settings)),
    ...acpAgentNames(settings.acp_agents ?? {}).map((name) => acpStatus(name, settings)),
    ...API_MODELS.map((model) => apiStatus(model, settings)),
  ]);
}

function cliStatus(name: string, settings: Settings): Promise<AgentStatus> {
  return statusOf(`cli:${name}`, async (status) => {
    const { command, model_flag, min_version } = findPreset(name, settings.cli_agents ?? {});
    status.path = findCommand(command) ?? null;
    // A program of the user's own may take --version for a prompt.
    if (status.path && min_version) status.version = await versionOf(status.path) ?? null;
    await checkLogin(status, await plan(`cli:${name}${model_flag ? "?model=any" : ""}`, settings));
  });
}

function acpStatus(name: string, settings: Settings): Promise<AgentStatus> {
  return statusOf(`acp:${name}`, async (status) => {
    const planned = await plan(`acp:${name}`, settings);
    [status.path] = planned.programs;
    await checkLogin(status, planned);
  });
}

function apiStatus(
  [name, kind, hint]: typeof API_MODELS[number],
  settings: Settings,
): Promise<AgentStatus> {
  return statusOf(name, async (status) => {
    const planned = await planAgent(name, settings, () => {}).catch(() => undefined);
    if (planned?.kind !== kind) throw new Error(hint);
    status.path = new URL(planned.baseUrl).origin;
  });
}

/** `inspect` fills in what it learns, and throws the problem. */
async function statusOf(
  name: string,
  inspect: (status: AgentStatus) => Promise<void>,
): Promise<AgentStatus> {
  const status = { name, path: null, version: null, logged_in: null, ready: true, problem: null };
  return await inspect(status).then(
    () => status,
    (error) => ({ ...status, ready: false, problem: messageOf(error) }),
  );
}

async function plan(label: string, settings: Settings): Promise<CliPlan> {
  return await planAgent(label, settings, () => {}) as CliPlan;
}

async function checkLogin(status: AgentStatus, { preset, values }: CliPlan): Promise<void> {
  const { login } = preset;
  if (!login) return;
  status.logged_in = matches(values, login.when ?? { logged_in: true }) ||
    (login.args !== undefined && await probe(String(values.program), login.args) !== undefined);
  if (!status.logged_in) throw new Error(login.hint);
}
