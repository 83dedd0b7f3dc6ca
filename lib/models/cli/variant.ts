/**
 * Folds into a recipe the modes and cases that apply to one chat.
 * @module
 */

import type { Mode, Recipe } from "../../config/cli_agent.ts";
import type { ChatOptions } from "../../core/model.ts";
import { matches } from "./match.ts";
import type { CliAgentPlan } from "./plan.ts";
import { fillText, merge, type Values } from "./template.ts";

export type Variant = CliAgentPlan & ChatOptions;

/** Lists and maps that a mode adds to. It replaces any other field. */
const ADDED = ["args", "env", "config_files", "links", "allowed_tool_events"] as const;

/** `warm` is the mode of a process that stays running, with what its transport needs. */
export function variantOf(plan: CliAgentPlan, chat: ChatOptions, warm?: Mode): Variant {
  const { recipe: written } = plan;
  const isPlain = chat.role === "plain";
  const drive = plan.drive && !isPlain;
  const webSearch = plan.webSearch && chat.role === "root" && !!written.web_search;
  const effort = plan.effort ??
    (isPlain ? fillText(written.plain_effort ?? "", plan.values) : undefined);
  const values = { ...plan.values, role: chat.role, effort, drive };
  const changes = [
    warm,
    webSearch ? written.web_search : undefined,
    drive ? written.drive : undefined,
    ...casesFor(written, values),
  ];
  const base = warm?.args ? { ...written, args: [] } : written;
  return { ...plan, ...chat, drive, webSearch, values, recipe: changes.reduce(apply, base) };
}

export function casesFor(recipe: Recipe, values: Values): NonNullable<Recipe["cases"]> {
  return (recipe.cases ?? []).filter(({ when }) => matches(values, when));
}

function apply(recipe: Recipe, change: Mode = {}): Recipe {
  const added = (from: Mode): Values =>
    Object.fromEntries(ADDED.filter((field) => from[field]).map((field) => [field, from[field]]));
  return {
    ...recipe,
    ...change,
    ...merge(added(recipe), added(change), { lists: true }),
    errors: [...change.errors ?? [], ...recipe.errors ?? []],
  } as Recipe;
}
