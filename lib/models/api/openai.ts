/**
 * OpenAI-compatible chat completions: OpenAI, OpenRouter, Vertex AI, Ollama, llama.cpp, vLLM.
 * It is one POST, so it uses `fetch`: the official client takes longer to load than a step to run.
 * @module
 */

import { messageOf } from "../../core/errors.ts";
import { isJson } from "../../core/json.ts";
import {
  type ChatOptions,
  type Message,
  type Model,
  ModelError,
  type Reply,
} from "../../core/model.ts";
import { quote } from "../../core/secrets.ts";
import { excerpt } from "../../core/text.ts";
import { figureOf, usageOf } from "../../core/usage.ts";
import { dataUrlOf } from "../images.ts";
import { apiModel, type ErrorBody } from "./model.ts";
import { type ApiPlan, OPENROUTER } from "./plan.ts";
import { CutDetector } from "./silent_cut.ts";

/** Models that think by default. Others refuse an effort, or would start to think, as 5.1 to 5.4 do. */
const THINKS_BY_DEFAULT =
  /(^|\/)(gpt-(?!5\.[1-4]\b)[5-9]|o[1-9]|gemini-(2\.5|[3-9]))(?!.*(chat|lite|\d-pro$))|gemini.*-pro/;

/** These cache each prompt unless told not to, and charge a quarter more for that. */
const CHARGES_FOR_CACHING = /(^|\/)gpt-(5\.[6-9]|[6-9])/;

/** OpenRouter refuses a request unless the credit covers the longest reply that it allows. */
const AFFORDABLE_TOKENS = /can only afford (\d+)/;
const SHORTEST_USEFUL_REPLY = 1000;

/** With the fields that OpenRouter, vLLM and DeepSeek add. A server may leave out any of them. */
interface Completion {
  model?: string;
  system_fingerprint?: string;
  error?: ErrorBody;
  choices?: {
    finish_reason?: string;
    message?: Partial<Record<"content" | "refusal" | "reasoning" | "reasoning_content", string>>;
  }[];
  usage?:
    & Partial<Record<`${"prompt" | "completion" | "total"}_tokens` | "cost" | "is_byok", unknown>>
    & Partial<
      Record<`${"prompt_tokens" | "completion_tokens" | "cost"}_details`, Record<string, unknown>>
    >;
}

/** A GET, or with a body a POST. */
type Send = <Result>(url: string, signal: AbortSignal, body?: object) => Promise<Result>;

function isOpenAi({ baseUrl }: ApiPlan): boolean {
  return /(^|\.)api\.openai\.com$/.test(new URL(baseUrl).host);
}

function senderFor(plan: ApiPlan, token?: () => Promise<string>): Send {
  return async (url, signal, body) => {
    const key = token ? await token() : plan.key;
    const headers = Object.entries({
      "content-type": "application/json",
      authorization: key && `Bearer ${key}`,
      "openai-organization": isOpenAi(plan) && Deno.env.get("OPENAI_ORG_ID"),
      "openai-project": isOpenAi(plan) && Deno.env.get("OPENAI_PROJECT_ID"),
    }).filter((header): header is [string, string] => Boolean(header[1]));
    const method = body ? "POST" : "GET";
    const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal });
    const text = await response.text();
    const parsed = isJson(text) ? JSON.parse(text) : text;
    if (response.ok) return parsed;
    const { status } = response;
    const error = new Error(`${status} ${text || "with no body"}`);
    throw Object.assign(error, { status, headers: response.headers, error: parsed });
  };
}

export function createOpenAiModel(plan: ApiPlan, token?: () => Promise<string>): Model {
  const send = senderFor(plan, token);
  const url = `${plan.baseUrl.replace(/\/$/, "")}/chat/completions`;
  let maxTokens: number | undefined;
  let window: number | undefined;

  async function complete(body: object, signal: AbortSignal): Promise<Completion> {
    const cap = maxTokens;
    try {
      return await send(url, signal, { ...body, ...cap && { max_tokens: cap } });
    } catch (error) {
      // Asks for half of what the credit covers, since other calls draw on it too.
      const half = Math.floor(Number(messageOf(error).match(AFFORDABLE_TOKENS)?.[1]) / 2);
      if (!(half >= SHORTEST_USEFUL_REPLY && half < (cap ?? Infinity))) throw error;
      maxTokens = half;
      return await complete(body, signal);
    }
  }

  return apiModel(plan, (options) => {
    const cuts = new CutDetector(plan.label, options.role === "plain" ? "" : options.system);
    return async (history, signal) => {
      const completion = await complete(bodyOf(history, options, plan), signal);
      const reply = toReply(completion, plan);
      const isOllama = completion.system_fingerprint === "fp_ollama";
      if (isOllama) window ??= await ollamaWindow(send, plan, signal);
      cuts.check(history, reply, window);
      return reply;
    };
  });
}

export function bodyOf(
  history: readonly Message[],
  { system, role }: ChatOptions,
  plan: ApiPlan,
): object {
  const isPlain = role === "plain";
  const effort = plan.effort ?? (isPlain && THINKS_BY_DEFAULT.test(plan.modelId) ? "low" : null);
  return {
    model: plan.modelId,
    messages: [
      ...isPlain ? [] : [{ role: "system", content: system }],
      ...history.map((message) => ({ role: message.role, content: contentOf(message) })),
    ],
    ...effort &&
      (plan.baseUrl === OPENROUTER ? { reasoning: { effort } } : { reasoning_effort: effort }),
    // OpenRouter caches a Claude model's prompt only when asked to.
    ...!isPlain && plan.baseUrl === OPENROUTER && plan.modelId.startsWith("anthropic/") &&
      { cache_control: { type: "ephemeral" } },
    // No later request starts as a plain one does. Another server might refuse the field.
    ...isPlain && CHARGES_FOR_CACHING.test(plan.modelId) &&
      (isOpenAi(plan) || plan.baseUrl === OPENROUTER) &&
      { prompt_cache_options: { mode: "explicit" } },
    ...plan.extraBody,
    stream: undefined,
  };
}

/** Some servers take nothing but a string, so parts are used only where they must be. */
function contentOf({ text, images = [] }: Message): string | object[] {
  const parts = images.map((image) => ({
    type: "image_url",
    image_url: { url: dataUrlOf(image) },
  }));
  return parts.length
    ? [...parts, { type: "text", text: text.toWellFormed() }]
    : text.toWellFormed();
}

/** Ollama lists the window that it has loaded a model with. A proxy in front of it may not. */
async function ollamaWindow(
  send: Send,
  { baseUrl, modelId }: ApiPlan,
  signal: AbortSignal,
): Promise<number | undefined> {
  type Loaded = { models?: { name: string; context_length?: number }[] };
  const url = baseUrl.replace(/(\/v1)?\/?$/, "/api/ps");
  const { models } = await send<Loaded>(url, signal).catch((): Loaded => ({}));
  return models?.find(({ name }) => [modelId, `${modelId}:latest`].includes(name))?.context_length;
}

function toReply(completion: Completion, plan: ApiPlan): Reply {
  const { choices, usage, error, model } = completion ?? {};
  // OpenRouter reports a provider's failure with status 200.
  if (error?.message) {
    throw Object.assign(new Error(error.message), { status: Number(error.code) || 502, error });
  }
  if (!choices && !usage) {
    // A proxy's own page, which may be gone by the next try.
    const said = quote(excerpt(JSON.stringify(completion ?? ""), 200), plan.key ? [plan.key] : []);
    const message = `${plan.label} sent no chat completion, but ${said}. Check the base URL.`;
    throw new ModelError("transient", message);
  }
  const { message, finish_reason } = choices?.[0] ?? {};
  const ownKeyCost = usage?.is_byok ? figureOf(usage.cost_details?.upstream_inference_cost) : 0;
  const prompt_tokens = figureOf(usage?.prompt_tokens);
  const spent = usageOf({
    prompt_tokens,
    // Vertex counts thinking in the total only.
    completion_tokens: Math.max(
      figureOf(usage?.completion_tokens),
      figureOf(usage?.total_tokens) - prompt_tokens,
    ),
    cached_tokens: figureOf(usage?.prompt_tokens_details?.cached_tokens),
    reasoning_tokens: figureOf(usage?.completion_tokens_details?.reasoning_tokens),
    cost: typeof usage?.cost === "number" ? usage.cost + ownKeyCost : null,
  });
  if (finish_reason === "content_filter" || message?.refusal) {
    throw new ModelError("rejected", `${plan.label} declined to answer`, { usage: spent });
  }
  if (finish_reason === "error") {
    throw new ModelError("transient", `${plan.label} failed in mid-reply`, { usage: spent });
  }
  // Some servers give a list of parts.
  const parts: (string | { text?: string })[] = [message?.content ?? ""].flat();
  return {
    text: parts.map((part) => typeof part === "string" ? part : part.text ?? "").join(""),
    reasoning: message?.reasoning ?? message?.reasoning_content,
    model: model || undefined,
    usage: spent,
    cacheWriteTokens: figureOf(usage?.prompt_tokens_details?.cache_write_tokens),
    truncated: finish_reason === "length",
  };
}
