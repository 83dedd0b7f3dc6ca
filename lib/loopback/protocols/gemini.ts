/**
 * Gemini with an API key, and Code Assist, which wraps the same requests and replies.
 * @module
 */

import type { Completion } from "../exchange.ts";
import { type Protocol, type StreamEvent, textOf } from "./protocol.ts";

interface Message {
  role: string;
  parts: { text?: string; functionResponse?: unknown }[];
}

interface Body {
  systemInstruction?: Message;
  contents: Message[];
  /** A built-in tool is a key of its own, such as `googleSearch`. */
  tools?: { functionDeclarations?: { name: string }[] }[];
}

/** What Code Assist's client asks before its first model request, by path. */
export const CODE_ASSIST_SETUP: Record<string, unknown> = {
  "/v1internal:loadCodeAssist": {
    currentTier: { id: "standard-tier" },
    cloudaicompanionProject: "loopback",
  },
  "/v1internal:retrieveUserQuota": {},
  "/v1internal:listExperiments": {},
};

function turnOf({ role, parts }: Message) {
  const results = parts.flatMap((part) => part.functionResponse ?? []);
  if (results.length > 0) return { role: "tool", text: JSON.stringify(results) };
  return { role: role === "model" ? "assistant" : role, text: textOf(parts) };
}

function contentOf({ reasoning, text, toolCall }: Completion) {
  const parts = [];
  if (reasoning) parts.push({ text: reasoning, thought: true });
  if (text !== null) parts.push({ text });
  if (toolCall) parts.push({ functionCall: { name: toolCall.name, args: toolCall.input } });
  return { role: "model", parts };
}

function responseOf(completion: Completion, modelVersion: string) {
  const { usage, truncated } = completion;
  const finishReason = truncated ? "MAX_TOKENS" : "STOP";
  return {
    candidates: [{ content: contentOf(completion), finishReason }],
    usageMetadata: {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output - usage.reasoning,
      thoughtsTokenCount: usage.reasoning,
      totalTokenCount: usage.input + usage.output,
    },
    modelVersion,
  };
}

export const gemini: Protocol<Body> = {
  name: "gemini",
  path: /\/models\/[^/]+:(streamG|g)enerateContent$/,

  read: (body, path) => ({
    model: path.replace(/^.*\/|:\w+$/g, ""),
    system: textOf(body.systemInstruction?.parts),
    messages: body.contents.map(turnOf),
    tools: (body.tools ?? []).flatMap((
      { functionDeclarations = [], ...builtIn },
    ) => [...functionDeclarations.map(({ name }) => name), ...Object.keys(builtIn)]),
    streamed: path.endsWith(":streamGenerateContent"),
  }),

  plain: responseOf,

  stream: (completion, modelVersion) => ({
    content: [{ candidates: [{ content: contentOf(completion) }], modelVersion }],
    ending: [
      responseOf(
        { text: "", usage: completion.usage, truncated: completion.truncated },
        modelVersion,
      ),
    ],
  }),
};

export const codeAssist: Protocol<{ model: string; request: Body }> = {
  name: "code-assist",
  path: /\/v1internal:(streamG|g)enerateContent$/,
  read: ({ model, request }, path) => ({ ...gemini.read(request, path), model }),
  plain: (completion, model) => ({ response: responseOf(completion, model) }),

  stream(completion, model) {
    const { content, ending } = gemini.stream(completion, model);
    const wrap = (response: StreamEvent) => ({ response });
    return { content: content.map(wrap), ending: ending.map(wrap) };
  },
};
