/**
 * All that the calls of a `cli:` or `acp:` agent need, and what of it applies to one chat.
 * @module
 */

import type { Case, Mode, Preset } from "../../config/cli_agent.ts";
import type { ChatOptions } from "../../core/model.ts";
import type { Pricing } from "../prices.ts";
import type { Choices } from "./choices.ts";
import { matches } from "./match.ts";
import { overlay } from "./overlay.ts";
import { fillText, type Values } from "./template.ts";

/** Plain data that can hold keys: never log it. */
export interface CliPlan extends Choices, Pricing {
  kind: "cli";
  label: string;
  /** The absolute path of the one executable that the agent needs. */
  programs: [string];
  preset: Preset;
  values: Values;
  secrets: string[];
  nativeTools: "error" | "warn" | "off";
  webSearch: boolean;
  allowsExtraUsage: boolean;
}

/** A plan whose preset has the modes and cases of one chat laid over it. */
export type Variant = CliPlan & ChatOptions;

/** `warm` is the mode of a process that stays running, with what its transport needs. */
export function variantOf(plan: CliPlan, chat: ChatOptions, warm?: Mode): Variant {
  const { preset } = plan;
  const isPlain = chat.role === "plain";
  const drive = plan.drive && !isPlain;
  const webSearch = plan.webSearch && chat.role === "root" && !!preset.web_search;
  const effort = plan.effort ??
    (isPlain ? fillText(preset.plain_effort ?? "", plan.values) : undefined);
  const values = { ...plan.values, role: chat.role, effort, drive };
  const modes = [
    warm,
    webSearch && preset.web_search,
    drive && preset.drive,
    ...casesFor(preset, values),
  ];
  const folded = modes.reduce<Preset>(
    (base, mode) => mode ? overlay(base, mode, { joinLists: true }) : base,
    warm?.args ? { ...preset, args: [] } : preset,
  );
  return { ...plan, ...chat, drive, webSearch, values, preset: folded };
}

export function casesFor(preset: Preset, values: Values): Case[] {
  return (preset.cases ?? []).filter(({ when }) => matches(values, when));
}
