/**
 * OpenAI Responses.
 * @module
 */

import type { Completion } from "../exchange.ts";
import { type Content, type Protocol, splitSystem, type StreamEvent } from "./protocol.ts";

interface Tool {
  type: string;
  name?: string;
  /** The members of a namespace. */
  tools?: Tool[];
}

/** A message, a tool's output, or further tools. */
interface Item {
  role?: string;
  content?: Content;
  output?: Content;
  tools?: Tool[];
}

interface Body {
  model: string;
  instructions?: string;
  input: string | Item[];
  tools?: Tool[];
  stream?: boolean;
}

function namesOf(tools?: Tool[]): string[] {
  return tools?.flatMap((tool) => tool.tools ? namesOf(tool.tools) : tool.name ?? tool.type) ?? [];
}

function turnOf({ role, content, output }: Item): { role: string; content: Content }[] {
  if (output) return [{ role: "tool", content: output }];
  return role && content ? [{ role, content }] : [];
}

function outputOf({ reasoning, text, toolCall }: Completion) {
  const id = crypto.randomUUID();
  const items = [];
  if (reasoning) {
    const summary = [{ type: "summary_text", text: reasoning }];
    items.push({ type: "reasoning", id: `rs_${id}`, summary });
  }
  if (text !== null) {
    const content = [{ type: "output_text", text, annotations: [] }];
    items.push({ type: "message", id: `msg_${id}`, role: "assistant", content });
  }
  if (toolCall) {
    const { input, ...tool } = toolCall;
    const call = { ...tool, arguments: JSON.stringify(input) };
    items.push({ type: "function_call", id: `fc_${id}`, call_id: id, ...call });
  }
  return items.map((item) => ({ ...item, status: "completed" }));
}

function responseOf(completion: Completion, model: string) {
  const { usage, truncated } = completion;
  return {
    id: `resp_${crypto.randomUUID()}`,
    object: "response",
    created_at: 0,
    model,
    status: truncated ? "incomplete" : "completed",
    incomplete_details: truncated ? { reason: "max_output_tokens" } : null,
    output: outputOf(completion),
    usage: {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.reasoning },
      total_tokens: usage.input + usage.output,
    },
  };
}

export const responses: Protocol<Body> = {
  name: "responses",
  path: /\/responses$/,

  read({ model, instructions, input, tools, stream }) {
    const items: Item[] = Array.isArray(input) ? input : [{ role: "user", content: input }];
    return {
      model,
      ...splitSystem([{ role: "system", content: instructions }, ...items.flatMap(turnOf)]),
      tools: [...namesOf(tools), ...items.flatMap((item) => namesOf(item.tools))],
      streamed: stream === true,
    };
  },

  plain: responseOf,

  stream(completion, model) {
    const response = responseOf(completion, model);
    const opened = { ...response, status: "in_progress", output: [], usage: null };
    const content: StreamEvent[] = [{ type: "response.created", response: opened }];
    for (const [output_index, item] of response.output.entries()) {
      const opening = { ...item, content: [] };
      content.push({ type: "response.output_item.added", output_index, item: opening });
      if (item.type === "message") {
        const place = { item_id: item.id, output_index, content_index: 0 };
        content.push({ type: "response.output_text.delta", ...place, delta: completion.text });
      }
      content.push({ type: "response.output_item.done", output_index, item });
    }
    return { content, ending: [{ type: `response.${response.status}`, response }] };
  },
};
