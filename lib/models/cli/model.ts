/**
 * An agent CLI as a model: driving, kept running, or started for each call. This module and its
 * imports load in the run worker, and need no environment and no file outside its temp folder.
 * @module
 */

import { basename } from "node:path";
import type { Chat, ChatOptions, Model } from "../../core/model.ts";
import { matches } from "./match.ts";
import { type Backstage, openOneShot } from "./one_shot.ts";
import type { CliAgentPlan } from "./plan.ts";
import type { CliServices } from "./start.ts";
import { describeToolUse, Turn } from "./turn.ts";
import { variantOf } from "./variant.ts";

export async function createCliModel(plan: CliAgentPlan, services: CliServices): Promise<Model> {
  const { label, recipe } = plan;
  const warn = once(services.notify);
  const onTool = (tool: string) =>
    plan.nativeTools === "warn" && warn(describeToolUse(label, tool));
  const backstage: Backstage = {
    ...services,
    newTurn: (variant, history) => new Turn(variant, history, onTool),
  };

  const staysWarm = recipe.warm && plan.warmth !== "off" && matches(plan.values, recipe.warm.when);
  const warm = staysWarm
    ? await (await import("./warm/chats.ts")).WarmChats.create(plan, backstage)
    : undefined;
  const drive = plan.drive ? await import("../drive/chat.ts") : undefined;

  function open(options: ChatOptions): Chat {
    const variant = variantOf(plan, options);
    if (plan.webSearch && options.role === "root" && !variant.webSearch) {
      services.notify(`${label} has no web search that --web-search could open`);
    }
    if (drive && variant.drive) return new drive.DrivenChat(variant, backstage);
    const oneShot = openOneShot(variant, backstage);
    // Other agents share a warm process, and must not get the search.
    return warm && !variant.webSearch ? warm.open(options, oneShot) : oneShot;
  }

  return {
    name: label,
    service: serviceOf(plan),
    timeoutMs: recipe.timeout_ms,
    open,
    [Symbol.asyncDispose]: async () => await warm?.[Symbol.asyncDispose](),
  };
}

/** A CLI that serves several providers, as opencode does, takes ids of the form `PROVIDER/ID`. */
function serviceOf({ recipe, modelId }: CliAgentPlan): string {
  const [, provider] = modelId?.match(/^([^/]+)\//) ?? [];
  return basename(recipe.command) + (provider ? ` (${provider})` : "");
}

function once(notify: (text: string) => void): (text: string) => void {
  let said = false;
  return (text) => {
    if (!said) notify(text);
    said = true;
  };
}
