/**
 * What the server needs to know of a vendor's wire format.
 * @module
 */

import type { Completion, ModelRequest, Prompt } from "../exchange.ts";

/** A server-sent event's data. One with a `type` is sent under that name. */
export type StreamEvent = string | { type?: string; [field: string]: unknown };

export interface Protocol<Body = never> {
  name: ModelRequest["protocol"];
  path: RegExp;
  read(body: Body, path: string): Prompt;
  plain(completion: Completion, model: string): unknown;
  /** A cut stream lacks the `ending`. */
  stream(completion: Completion, model: string): { content: StreamEvent[]; ending: StreamEvent[] };
}

/** Text, or parts that hold it. A tool's result nests further parts. */
export type Content = string | null | undefined | { text?: string; content?: Content }[];

export function textOf(content: Content): string {
  if (!Array.isArray(content)) return content ?? "";
  return content.map((part) => part.text ?? textOf(part.content)).join("\n");
}

/** Separates the messages that act as a system prompt from the conversation. */
export function splitSystem(
  messages: { role: string; content?: Content }[],
): Pick<Prompt, "system" | "messages"> {
  const turns = messages.map(({ role, content }) => ({ role, text: textOf(content) }));
  const isSystem = ({ role }: { role: string }) => role === "system" || role === "developer";
  return {
    system: turns.filter(isSystem).map(({ text }) => text).filter(Boolean).join("\n"),
    messages: turns.filter((turn) => !isSystem(turn)),
  };
}
