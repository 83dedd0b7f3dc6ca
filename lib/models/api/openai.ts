/**
 * OpenAI-compatible chat completions: OpenAI, OpenRouter, Vertex AI, Ollama, llama.cpp, vLLM.
 * @module
 */

import { OpenAI } from "openai/client";
import { type Model, ModelError, type Reply } from "../../core/model.ts";
import { excerpt } from "../../core/text.ts";
import { usageOf } from "../../core/usage.ts";
import { apiModel, CLIENT_OPTIONS } from "./model.ts";
import { type ApiPlan, OPENROUTER } from "./plan.ts";

/** Models that think by default. Others refuse an effort, or would start to think. */
const THINKS_BY_DEFAULT =
  /(^|\/)(gpt-[5-9]|o[1-9]|gemini-(2\.5|[3-9]))(?!.*(chat|lite|\d-pro$))|gemini.*-pro/;

/** A server with no reasoning parser leaves it in the text, where its drafts of code would run. */
const INLINE_THINKING = /^(?:\s*<think>([^]*?)(?:<\/think>\s*|$))?([^]*)/;

/** With the fields that OpenRouter, vLLM and DeepSeek add. */
type Completion = OpenAI.ChatCompletion & {
  error?: { code?: number; message?: string };
  choices?: { message?: { reasoning?: string; reasoning_content?: string } }[];
  usage?: { cost?: number; is_byok?: boolean; cost_details?: { upstream_inference_cost?: number } };
};

export function createOpenAiModel(plan: ApiPlan, token?: () => Promise<string>): Model {
  const client = new OpenAI({
    ...CLIENT_OPTIONS,
    baseURL: plan.baseUrl,
    apiKey: token ?? plan.key ?? "none",
    ...new URL(plan.baseUrl).host !== "api.openai.com" && withoutOpenAiAccount(plan.key ?? token),
  });
  return apiModel(plan, async (history, { system, role }, signal) => {
    const isPlain = role === "plain";
    const effort = plan.effort ?? (isPlain && THINKS_BY_DEFAULT.test(plan.modelId) ? "low" : null);
    const body = {
      model: plan.modelId,
      messages: [
        ...isPlain ? [] : [{ role: "system", content: system }],
        ...history.map(({ role, text }) => ({ role, content: text.toWellFormed() })),
      ],
      ...effort &&
        (plan.baseUrl === OPENROUTER ? { reasoning: { effort } } : { reasoning_effort: effort }),
      // OpenRouter caches a Claude model's prompt only when asked to.
      ...!isPlain && plan.baseUrl === OPENROUTER && plan.modelId.startsWith("anthropic/") &&
        { cache_control: { type: "ephemeral" } },
      ...plan.extraBody,
      stream: undefined,
    } as OpenAI.ChatCompletionCreateParamsNonStreaming;
    return toReply(await client.chat.completions.create(body, { signal }), plan);
  });
}

/** The client would send these from the environment to any server. */
function withoutOpenAiAccount(key: unknown): ConstructorParameters<typeof OpenAI>[0] {
  const custom = Deno.env.get("OPENAI_CUSTOM_HEADERS")?.match(/^[^:\n]+(?=:)/gm) ?? [];
  const names = [...custom.map((name) => name.trim()), ...key ? [] : ["Authorization"]];
  return {
    organization: null,
    project: null,
    defaultHeaders: Object.fromEntries(names.map((name) => [name, null])),
  };
}

function toReply(completion: Completion, plan: ApiPlan): Reply {
  const { choices, usage, error } = completion;
  // OpenRouter reports a provider's failure with status 200.
  if (error?.message) {
    throw Object.assign(new Error(error.message), { status: Number(error.code) || 502 });
  }
  if (!choices && !usage) {
    const said = excerpt(JSON.stringify(completion), 200);
    throw Object.assign(new Error(`that is no chat completion: ${said}`), { status: 404 });
  }
  const { message, finish_reason } = choices?.[0] ?? {};
  const ownKeyCost = usage?.is_byok ? usage.cost_details?.upstream_inference_cost ?? 0 : 0;
  const spent = usageOf({
    prompt_tokens: usage?.prompt_tokens,
    // Vertex counts thinking in the total only.
    completion_tokens: usage &&
      Math.max(usage.completion_tokens ?? 0, usage.total_tokens - usage.prompt_tokens || 0),
    cached_tokens: usage?.prompt_tokens_details?.cached_tokens,
    reasoning_tokens: usage?.completion_tokens_details?.reasoning_tokens,
    cost: typeof usage?.cost === "number" ? usage.cost + ownKeyCost : null,
  });
  if (finish_reason === "content_filter" || message?.refusal) {
    throw new ModelError("rejected", `${plan.label} declined to answer`, { usage: spent });
  }
  if (finish_reason as string === "error") {
    throw new ModelError("transient", `${plan.label} failed in mid-reply`, { usage: spent });
  }
  // Some servers give a list of parts.
  const parts: (string | { text?: string })[] = [message?.content ?? ""].flat();
  const content = parts.map((part) => typeof part === "string" ? part : part.text ?? "").join("");
  const [, thinking, text = ""] = content.match(INLINE_THINKING)!;
  return {
    text,
    reasoning: message?.reasoning ?? message?.reasoning_content ?? thinking,
    usage: spent,
    truncated: finish_reason === "length",
  };
}
