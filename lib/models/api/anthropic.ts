/**
 * Anthropic's Messages API, with prompt caching.
 * @module
 */

import { Anthropic } from "@anthropic-ai/sdk";
import { type Model, ModelError, type Reply } from "../../core/model.ts";
import { usageOf } from "../../core/usage.ts";
import { imageBlockOf } from "../images.ts";
import { apiModel } from "./model.ts";
import type { ApiPlan } from "./plan.ts";

const MAX_TOKENS = 16_000;
const TAKES_EFFORT =
  /^claude-(opus-4-[5-9]|sonnet-4-[6-9]|haiku-5-[5-9]|(opus|sonnet|fable|mythos)-[5-9])/;
const CACHED = { cache_control: { type: "ephemeral" } } as const;

export function createAnthropicModel(plan: ApiPlan): Model {
  const client = new Anthropic({
    // core/calls has the timeout and the retries.
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    logLevel: "off",
    baseURL: plan.baseUrl,
    apiKey: plan.key,
    authToken: null,
  });
  return apiModel(plan, ({ system, role }) => async (history, signal) => {
    // A plain call is never sent again, so writing it to the cache would only cost more.
    const isPlain = role === "plain";
    const effort = plan.effort ?? (isPlain && TAKES_EFFORT.test(plan.modelId) ? "low" : null);
    const body = {
      model: plan.modelId,
      max_tokens: MAX_TOKENS,
      ...!isPlain && { system: [{ type: "text", text: system, ...CACHED }] },
      messages: history.map(({ role, text, images = [] }, index) => ({
        role,
        content: [...images.map(imageBlockOf), {
          type: "text",
          text: text.toWellFormed(),
          ...!isPlain && index === history.length - 1 && CACHED,
        }],
      })),
      ...effort && { output_config: { effort } },
      ...plan.extraBody,
    } as Anthropic.MessageStreamParams;
    return toReply(await client.messages.stream(body, { signal }).finalMessage(), plan);
  });
}

function toReply({ content, usage, stop_reason, model }: Anthropic.Message, plan: ApiPlan): Reply {
  const cached_tokens = usage.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
  const spent = usageOf({
    prompt_tokens: usage.input_tokens + cached_tokens + cacheWriteTokens,
    completion_tokens: usage.output_tokens,
    cached_tokens,
    reasoning_tokens: usage.output_tokens_details?.thinking_tokens,
  });
  if (stop_reason === "refusal") {
    throw new ModelError("rejected", `${plan.label} declined to answer`, { usage: spent });
  }
  return {
    text: content.map((block) => block.type === "text" ? block.text : "").join(""),
    reasoning: content.map((block) => block.type === "thinking" ? block.thinking : "").join("") ||
      undefined,
    model,
    usage: spent,
    cacheWriteTokens,
    truncated: stop_reason === "max_tokens" || stop_reason === "model_context_window_exceeded",
  };
}
