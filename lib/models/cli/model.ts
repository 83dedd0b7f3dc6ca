/**
 * An agent CLI as a model: driving, kept running, or started for each call. This module and its
 * imports load in the model worker, and need no environment and no file outside its temp folder.
 * @module
 */

import { basename } from "node:path";
import { type Chat, type ChatOptions, type Model, ModelError } from "../../core/model.ts";
import { wrapChats } from "../wrap.ts";
import { matches } from "./match.ts";
import { openOneShot, type TurnServices } from "./one_shot.ts";
import { type CliPlan, variantOf } from "./plan.ts";
import type { CliServices } from "./start.ts";
import { describeToolUse, Turn } from "./turn.ts";

const TRANSPORTS_WITH_IMAGES = ["claude-stream", "codex-app-server"];

export async function createCliModel(plan: CliPlan, services: CliServices): Promise<Model> {
  const { label, preset } = plan;
  const warn = once(services.notify);
  const onTool = (tool: string) =>
    plan.nativeTools === "warn" && warn(describeToolUse(label, tool));
  const tellOfExtraUsage = once(services.notify);
  /** Held until a reply carries it to the loop, or a call is refused for it. */
  let stopReason: string | undefined;
  function takeStopReason(): string | undefined {
    const reason = stopReason;
    stopReason = undefined;
    return reason;
  }
  function onExtraUsage(): void {
    tellOfExtraUsage(`${label} has moved from your plan's allowance to paid extra usage`);
    if (plan.allowsExtraUsage) return;
    stopReason = `Each further call to ${label} would cost money. Go on when your plan's ` +
      "allowance has reset, or pay for the rest by adding --cli-allow-extra-usage";
  }
  const tellOfHiddenUsage = once(services.notify);
  let hidesExtraUsage = false;
  const turnServices: TurnServices = {
    ...services,
    newTurn(variant, history) {
      hidesExtraUsage ||= !!variant.preset.hides_extra_usage;
      return new Turn(variant, history, { onTool, onExtraUsage });
    },
  };

  const staysWarm = preset.warm && plan.warmth !== "off" && matches(plan.values, preset.warm.when);
  const warm = staysWarm
    ? await (await import("./warm/chats.ts")).WarmChats.create(plan, turnServices)
    : undefined;
  const drive = plan.drive ? await import("../drive/chat.ts") : undefined;

  function open(options: ChatOptions): Chat {
    const variant = variantOf(plan, options);
    if (plan.webSearch && options.role === "root" && !variant.webSearch) {
      services.notify(`${label} has no web search that --web-search could open`);
    }
    if (drive && variant.drive) return new drive.DrivenChat(variant, turnServices);
    const oneShot = openOneShot(variant, turnServices);
    // Other agents share a warm process, and must not get the search.
    return warm && !variant.webSearch ? warm.open(options, oneShot) : oneShot;
  }

  const model: Model = {
    name: label,
    service: serviceOf(plan),
    takesImages: !!(preset.image_flag || preset.image_blocks) &&
      (!warm || TRANSPORTS_WITH_IMAGES.includes(preset.warm!.transport)),
    timeoutMs: preset.timeout_ms,
    open,
    [Symbol.asyncDispose]: async () => await warm?.[Symbol.asyncDispose](),
  };
  return wrapChats(model, (chat) => async (history, signal) => {
    // Extra usage was reported by a call that gave no reply to carry the stop.
    if (stopReason) throw new ModelError("usage_limit", takeStopReason()!);
    const reply = await chat.reply(history, signal);
    // A call that comes with a cost was billed to a key, and not to a plan.
    if (hidesExtraUsage && !plan.allowsExtraUsage && !reply.usage.cost) {
      tellOfHiddenUsage(
        `${label} does not report paid extra usage here, so if it is on a plan that runs out, the ` +
          "run will not stop. --cli-allow-extra-usage accepts that",
      );
    }
    return { ...reply, stopReason: takeStopReason() };
  });
}

/** A CLI that serves several providers, as opencode does, takes ids of the form `PROVIDER/ID`. */
function serviceOf({ preset, modelId, baseUrl = "" }: CliPlan): string {
  const place = URL.parse(baseUrl)?.host ?? modelId?.match(/^[^/]+(?=\/)/)?.[0];
  return basename(preset.command) + (place ? ` (${place})` : "");
}

function once(notify: (text: string) => void): (text: string) => void {
  let said = false;
  return (text) => {
    if (!said) notify(text);
    said = true;
  };
}
