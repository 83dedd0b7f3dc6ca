/**
 * Adds a step to every reply of a model.
 * @module
 */

import type { Chat, ChatOptions, Model } from "../core/model.ts";

/** `wrap` is called once for each chat, and gives the `reply` that takes the place of its own. */
export function wrapChats(
  model: Model,
  wrap: (chat: Chat, options: ChatOptions) => Chat["reply"],
): Model {
  return {
    ...model,
    open(options) {
      const chat = model.open(options);
      const reply = wrap(chat, options);
      return { reply, [Symbol.asyncDispose]: () => chat[Symbol.asyncDispose]() };
    },
  };
}
