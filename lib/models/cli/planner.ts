/**
 * Checks a `cli:` agent before anything is spent, and gathers all that its calls will need.
 * @module
 */

import { basename } from "node:path";
import type { CliAgentEntry, Preset } from "../../config/cli_agent.ts";
import { UsageError } from "../../core/errors.ts";
import { findProgram } from "../../os/process.ts";
import { Reaper } from "../../os/reaper.ts";
import type { AgentName } from "../name.ts";
import type { Pricing } from "../prices.ts";
import { type Choices, readChoices } from "./choices.ts";
import { environmentOf, setUp } from "./launch.ts";
import { remember, versionOf } from "./probe.ts";
import { findPreset, PRESETS } from "./registry.ts";
import { secretsIn } from "../../core/secrets.ts";
import { pastShims } from "./shims.ts";
import { fillText } from "./template.ts";
import { findValues } from "./values.ts";
import { casesFor, type CliPlan, type Variant, variantOf } from "./plan.ts";

export interface CliSettings {
  cli_agents?: Record<string, CliAgentEntry>;
  cli_minimal: boolean;
  cli_allow_api_key: boolean;
  cli_allow_extra_usage?: boolean;
  cli_native_tools: CliPlan["nativeTools"];
  web_search?: boolean;
  prices?: Pricing["prices"];
}

export type Notify = (text: string) => void;

export async function planCliAgent(
  agent: AgentName,
  settings: CliSettings,
  notify: Notify,
): Promise<CliPlan> {
  const { name } = agent;
  const registered = settings.cli_agents ?? {};
  const preset = findPreset(name, registered);
  if (PRESETS.has(name) && registered[name] && !registered[name].extends) {
    notify(unguarded("cli_agents", name));
  }
  const choices = readChoices(agent, preset);
  checkModel(agent, preset, choices.modelId);
  return await planPreset(preset, { label: agent.label, choices, settings, notify });
}

export function unguarded(registry: string, name: string): string {
  return `${registry}.${name} replaces the preset and has none of its guards; ` +
    `add "extends: ${name}" to keep them`;
}

export async function planPreset(
  written: Preset,
  request: { label: string; choices: Choices; settings: CliSettings; notify: Notify },
): Promise<CliPlan> {
  const { label, choices, settings, notify } = request;
  if (written.permission_mode && written.permission_mode_flag === null) {
    throw new UsageError(`'${label}' has no permission modes: remove permission_mode`);
  }
  const located = await pastShims(locate(written.command));
  const { program } = located;
  const model = choices.modelId;
  const minimal = settings.cli_minimal || written.minimal;
  const found = await findValues(written, located, model);
  const plan: CliPlan = {
    kind: "cli",
    label,
    programs: [program],
    preset: { ...written, model, minimal },
    values: found.values,
    baseUrl: found.values.base_url,
    secrets: [],
    prices: settings.prices ?? {},
    nativeTools: settings.cli_native_tools,
    webSearch: !!settings.web_search,
    allowsExtraUsage: !!settings.cli_allow_extra_usage,
    ...choices,
  };

  const variant = variantOf(plan, { system: "", role: "root" });
  const { preset, values } = variant;
  const cases = casesFor(preset, values);
  const said = (field: "refuse" | "api_key" | "notice"): string[] =>
    [...cases.map(({ [field]: text }) => text && (fillText(text, values) ?? text)), found[field]]
      .flatMap((text) => text ?? []);
  const [refusal] = said("refuse");
  if (refusal) throw new UsageError(`'${label}' cannot run: ${refusal}`);

  const env = environmentOf(preset, values);
  if (minimal) checkMinimal(label, preset, env);
  else if (!settings.cli_allow_api_key) {
    checkBilling(label, [...keysIn(env, preset), ...said("api_key")]);
  }
  const version = await checkVersion(variant, notify);
  for (const notice of said("notice")) notify(notice);
  const warmth = isOlder(version, preset.warm?.min_version) ? "off" : plan.warmth;
  return { ...plan, warmth, secrets: secretsIn([values, env]) };
}

function checkModel({ name, label }: AgentName, preset: Preset, model?: string): void {
  if (preset.model_flag && !model) {
    throw new UsageError(
      `'${label}' does not specify a model, and fast-rlm does not pick one for you. ` +
        `Write "cli:${name}?model=ID", with any id that ${preset.command} ${preset.model_flag} accepts`,
    );
  }
  if (model && !preset.model_flag) {
    throw new UsageError(
      `'${label}' cannot be given a model: add model_flag to cli_agents.${name}, or name no model`,
    );
  }
}

function overrideOf(command: string): string {
  return `FAST_RLM_${basename(command).toUpperCase().replace(/\W/g, "_")}_BIN`;
}

export function findCommand(command: string): string | undefined {
  return findProgram(Deno.env.get(overrideOf(command)) || command);
}

/** Variables that lead to the same executable whatever the home is. */
export async function variablesFor(command: string): Promise<Record<string, string>> {
  const { program, env } = await pastShims(locate(command));
  return { [overrideOf(command)]: program, PATH: env.PATH ?? "" };
}

function locate(command: string): string {
  const program = findCommand(command);
  if (program) return program;
  const variable = overrideOf(command);
  const override = Deno.env.get(variable);
  throw new UsageError(
    override
      ? `${command} not found: ${variable} names "${override}", which is not an executable file`
      : `${command} not found: install it, or point ${variable} at its executable`,
  );
}

function checkMinimal(label: string, preset: Preset, env: Record<string, string>): void {
  const missing = preset.minimal_requires_env?.filter((name) => !env[name]).join(" and ");
  if (!missing) return;
  throw new UsageError(
    `'${label}' needs ${missing} under --cli-minimal, which cannot use a subscription login. ` +
      "Set it, or drop --cli-minimal",
  );
}

function keysIn(env: Record<string, string>, preset: Preset): string[] {
  return (preset.forbid_env ?? []).filter((name) => env[name]).map((name) =>
    Deno.env.get(name) ? name : `${name} (in the settings for ${basename(preset.command)})`
  );
}

function checkBilling(label: string, [key]: string[]): void {
  if (!key) return;
  throw new UsageError(
    `'${label}' refuses to run while ${key} is set: calls would be billed to that key, not to ` +
      "your login. Unset it, or accept that billing with --cli-allow-api-key",
  );
}

/**
 * Only a version that passes is cached, so that an upgrade behind an unchanged wrapper script is
 * noticed.
 */
async function checkVersion(variant: Variant, notify: Notify): Promise<string | undefined> {
  const { programs: [program], preset: { command, min_version, warm }, warmth } = variant;
  const oldest = warmth === "only" && warm?.min_version || min_version;
  if (!oldest) return;
  const version = await remember(program, { oldest, asInRun: true }, async () => {
    await using reaper = new Reaper();
    const found = await versionOf(program, (await setUp(variant, reaper.folder)).env);
    if (!found && await versionOf(program)) {
      throw new UsageError(
        `${program} starts in your shell, but not in the private home that fast-rlm gives it. ` +
          `If it is a wrapper, point ${overrideOf(command)} at the real executable`,
      );
    }
    if (!isOlder(found, oldest)) return found;
    throw new UsageError(
      `${command} ${found} is too old: fast-rlm needs ${oldest} or newer. Upgrade ${program}`,
    );
  });
  if (!version) notify(`${program} --version gave no version; it should be ${oldest} or newer`);
  return version;
}

function isOlder(version?: string, oldest?: string): boolean {
  return !!version && !!oldest && version.localeCompare(oldest, "en", { numeric: true }) < 0;
}
