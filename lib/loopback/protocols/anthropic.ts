/**
 * Anthropic Messages.
 * @module
 */

import type { Completion } from "../exchange.ts";
import { type Content, type Protocol, splitSystem } from "./protocol.ts";

interface Body {
  model: string;
  system?: Content;
  messages: { role: string; content: Content }[];
  tools?: { name: string }[];
  stream?: boolean;
}

/** Each content block: whole, as a stream opens it, and the delta that fills it. */
function blocksOf({ reasoning, text, toolCall }: Completion) {
  const blocks = [];
  if (reasoning) {
    const whole = { type: "thinking", thinking: reasoning, signature: "loopback" };
    const delta = { type: "thinking_delta", thinking: reasoning };
    blocks.push({ whole, opening: { ...whole, thinking: "" }, delta });
  }
  if (text !== null) {
    const whole = { type: "text", text };
    blocks.push({ whole, opening: { ...whole, text: "" }, delta: { type: "text_delta", text } });
  }
  if (toolCall) {
    const whole = { type: "tool_use", id: `toolu_${crypto.randomUUID()}`, ...toolCall };
    const delta = { type: "input_json_delta", partial_json: JSON.stringify(toolCall.input) };
    blocks.push({ whole, opening: { ...whole, input: {} }, delta });
  }
  return blocks;
}

function messageOf(completion: Completion, model: string) {
  const { usage, truncated, toolCall } = completion;
  return {
    id: `msg_${crypto.randomUUID()}`,
    type: "message",
    role: "assistant",
    model,
    content: blocksOf(completion).map(({ whole }) => whole),
    stop_reason: truncated ? "max_tokens" : toolCall ? "tool_use" : "end_turn",
    usage: {
      input_tokens: usage.input - usage.cached,
      cache_read_input_tokens: usage.cached,
      cache_creation_input_tokens: 0,
      output_tokens: usage.output,
    },
  };
}

export const anthropic: Protocol<Body> = {
  name: "anthropic",
  path: /\/messages$/,

  read: (body) => ({
    model: body.model,
    ...splitSystem([{ role: "system", content: body.system }, ...body.messages]),
    tools: body.tools?.map(({ name }) => name) ?? [],
    streamed: body.stream === true,
  }),

  plain: messageOf,

  stream(completion, model) {
    const { stop_reason, usage, ...message } = messageOf(completion, model);
    const opened = { ...message, content: [], usage: { ...usage, output_tokens: 1 } };
    return {
      content: [
        { type: "message_start", message: opened },
        ...blocksOf(completion).flatMap(({ opening, delta }, index) => [
          { type: "content_block_start", index, content_block: opening },
          { type: "content_block_delta", index, delta },
          { type: "content_block_stop", index },
        ]),
      ],
      ending: [{ type: "message_delta", delta: { stop_reason }, usage }, { type: "message_stop" }],
    };
  },
};
