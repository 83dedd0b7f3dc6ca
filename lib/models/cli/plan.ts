/**
 * Checks a `cli:` agent before anything is spent, and gathers all that its calls will need.
 * @module
 */

import { basename } from "node:path";
import type { CliAgentEntry, Recipe } from "../../config/cli_agent.ts";
import { UsageError } from "../../core/errors.ts";
import { findProgram } from "../../os/process.ts";
import type { Pricing } from "../prices.ts";
import { type Choices, readChoices } from "./choices.ts";
import { environmentOf } from "./launch.ts";
import { probe, remember } from "./probe.ts";
import { findRecipe, PRESETS } from "./registry.ts";
import { secretsIn } from "../../core/secrets.ts";
import { fillText, type Values } from "./template.ts";
import { findValues } from "./values.ts";
import { casesFor, variantOf } from "./variant.ts";

export interface CliAgentName {
  name: string;
  options: Record<string, string>;
  /** As the user wrote it. */
  label: string;
}

export interface CliSettings {
  cli_agents?: Record<string, CliAgentEntry>;
  cli_minimal: boolean;
  cli_allow_api_key: boolean;
  cli_native_tools: "error" | "warn" | "off";
  web_search?: boolean;
  prices?: Pricing["prices"];
}

/** Plain data that can hold keys: never log it. */
export interface CliAgentPlan extends Choices, Pricing {
  kind: "cli";
  label: string;
  /** The absolute path of the one executable that the agent needs. */
  programs: [string];
  /** `variantOf` folds in the modes and cases that apply to a chat. */
  recipe: Recipe;
  values: Values;
  secrets: string[];
  nativeTools: CliSettings["cli_native_tools"];
  webSearch: boolean;
}

export type Notify = (text: string) => void;

export async function planCliAgent(
  agent: CliAgentName,
  settings: CliSettings,
  notify: Notify,
): Promise<CliAgentPlan> {
  const { name } = agent;
  const registered = settings.cli_agents ?? {};
  const recipe = findRecipe(name, registered);
  if (PRESETS.has(name) && registered[name] && !registered[name].extends) {
    notify(unguarded("cli_agents", name));
  }
  const choices = readChoices(agent, recipe);
  checkModel(agent, recipe, choices.modelId);
  return await planRecipe(recipe, { label: agent.label, choices, settings, notify });
}

export function unguarded(registry: string, name: string): string {
  return `${registry}.${name} replaces the preset and has none of its guards; ` +
    `add "extends: ${name}" to keep them`;
}

export async function planRecipe(
  written: Recipe,
  request: { label: string; choices: Choices; settings: CliSettings; notify: Notify },
): Promise<CliAgentPlan> {
  const { label, choices, settings, notify } = request;
  if (written.permission_mode && written.permission_mode_flag === null) {
    throw new UsageError(`'${label}' has no permission modes: remove permission_mode`);
  }
  const program = locate(written.command);
  const model = choices.modelId;
  const minimal = settings.cli_minimal || written.minimal;
  const plan: CliAgentPlan = {
    kind: "cli",
    label,
    programs: [program],
    recipe: { ...written, model, minimal },
    values: { ...await findValues(written, program, model), program },
    secrets: [],
    prices: settings.prices ?? {},
    nativeTools: settings.cli_native_tools,
    webSearch: !!settings.web_search,
    ...choices,
  };

  const { recipe, values } = variantOf(plan, { system: "", role: "root" });
  const cases = casesFor(recipe, values);
  const say = (text?: string): string[] => (text ? [fillText(text, values) ?? text] : []);
  const [refusal] = cases.flatMap(({ refuse }) => say(refuse));
  if (refusal) throw new UsageError(`'${label}' cannot run: ${refusal}`);

  const env = environmentOf(recipe, values);
  if (minimal) checkMinimal(label, recipe, env);
  else if (!settings.cli_allow_api_key) {
    checkBilling(label, [...keysIn(env, recipe), ...cases.flatMap(({ api_key }) => say(api_key))]);
  }
  await checkVersion(program, recipe, notify);
  for (const notice of cases.flatMap(({ notice }) => say(notice))) notify(notice);
  return { ...plan, secrets: secretsIn([values, env]) };
}

function checkModel({ name, label }: CliAgentName, recipe: Recipe, model?: string): void {
  if (recipe.model_flag && !model) {
    throw new UsageError(
      `'${label}' does not specify a model, and fast-rlm does not pick one for you. ` +
        `Write "cli:${name}?model=ID", with any id that ${recipe.command} ${recipe.model_flag} accepts`,
    );
  }
  if (model && !recipe.model_flag) {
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

export async function versionOf(program: string): Promise<string | undefined> {
  return (await probe(program, ["--version"]))?.match(/\d+(\.\d+)+/)?.[0];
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

function checkMinimal(label: string, recipe: Recipe, env: Record<string, string>): void {
  const missing = recipe.minimal_requires_env?.filter((name) => !env[name]).join(" and ");
  if (!missing) return;
  throw new UsageError(
    `'${label}' needs ${missing} under --cli-minimal, which cannot use a subscription login. ` +
      "Set it, or drop --cli-minimal",
  );
}

function keysIn(env: Record<string, string>, recipe: Recipe): string[] {
  return (recipe.forbid_env ?? []).filter((name) => env[name]).map((name) =>
    Deno.env.get(name) ? name : `${name} (in the settings for ${basename(recipe.command)})`
  );
}

function checkBilling(label: string, [key]: string[]): void {
  if (!key) return;
  throw new UsageError(
    `'${label}' refuses to run while ${key} is set: calls would be billed to that key, not to ` +
      "your login. Unset it, or accept that billing with --cli-allow-api-key",
  );
}

/** Only a pass is cached, so that an upgrade behind an unchanged wrapper script is noticed. */
async function checkVersion(program: string, recipe: Recipe, notify: Notify): Promise<void> {
  const { command, min_version: oldest } = recipe;
  if (!oldest) return;
  const version = await remember(program, { oldest }, async () => {
    const found = await versionOf(program);
    if (!found || found.localeCompare(oldest, "en", { numeric: true }) >= 0) return found;
    throw new UsageError(
      `${command} ${found} is too old: fast-rlm needs ${oldest} or newer. Upgrade ${program}`,
    );
  });
  if (!version) notify(`${program} --version gave no version; it should be ${oldest} or newer`);
}
