/**
 * OpenAI chat completions, with OpenRouter's `reasoning` and `usage.cost`.
 * @module
 */

import type { Completion } from "../exchange.ts";
import { type Content, type Protocol, splitSystem } from "./protocol.ts";

interface Body {
  model: string;
  messages: { role: string; content: Content }[];
  tools?: { type: string; function?: { name: string } }[];
  stream?: boolean;
}

function partsOf({ text, reasoning, toolCall, truncated, usage }: Completion, model: string) {
  const tool_calls = toolCall && [{
    index: 0,
    id: `call_${crypto.randomUUID()}`,
    type: "function",
    function: { name: toolCall.name, arguments: JSON.stringify(toolCall.input) },
  }];
  return {
    head: { id: `chatcmpl-${crypto.randomUUID()}`, created: 0, model },
    message: { role: "assistant", content: text, reasoning, tool_calls },
    finish_reason: truncated ? "length" : toolCall ? "tool_calls" : "stop",
    usage: {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
      completion_tokens_details: { reasoning_tokens: usage.reasoning },
      cost: usage.cost,
    },
  };
}

export const chat: Protocol<Body> = {
  name: "chat",
  path: /\/chat\/completions$/,

  read: (body) => ({
    model: body.model,
    ...splitSystem(body.messages),
    tools: body.tools?.map((tool) => tool.function?.name ?? tool.type) ?? [],
    streamed: body.stream === true,
  }),

  plain(completion, model) {
    const { head, message, finish_reason, usage } = partsOf(completion, model);
    const choices = [{ index: 0, message, finish_reason }];
    return { ...head, object: "chat.completion", choices, usage };
  },

  stream(completion, model) {
    const { head, message, finish_reason, usage } = partsOf(completion, model);
    const chunk = { ...head, object: "chat.completion.chunk" };
    return {
      content: [{ ...chunk, choices: [{ index: 0, delta: message }] }],
      ending: [{ ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage }, "[DONE]"],
    };
  },
};
