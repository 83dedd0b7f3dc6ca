/**
 * Plays back replies in the order that they were recorded. The demo runs on it.
 * @module
 */

import { type Model, ModelError } from "../core/model.ts";
import { estimateTokens, usageOf } from "../core/usage.ts";

export interface RecordedPlan {
  kind: "recorded";
  label: string;
  programs: [];
  replies: string[];
  /** The error of a call that finds no reply left. */
  lack?: string;
}

export function createRecordedModel(
  { label, replies, lack = "The recording has no more replies" }: RecordedPlan,
): Model {
  const remaining = replies.values();
  return {
    name: label,
    service: label,
    open: ({ system }) => ({
      reply(history) {
        const text = remaining.next().value;
        if (text === undefined) throw new ModelError("fatal", lack);
        const usage = usageOf({
          prompt_tokens: estimateTokens(system + history.map((message) => message.text).join("")),
          completion_tokens: estimateTokens(text),
          cost: 0,
        });
        return Promise.resolve({ text, usage, truncated: false });
      },
      async [Symbol.asyncDispose]() {},
    }),
    async [Symbol.asyncDispose]() {},
  };
}
