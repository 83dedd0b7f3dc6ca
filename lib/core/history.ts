/**
 * One agent's conversation, and how large the model finds it.
 * @module
 */

import type { Message } from "./model.ts";
import { paragraphs } from "./prompts.ts";
import { estimateTokens } from "./usage.ts";

export class History {
  #messages: Message[] = [];

  constructor(private readonly system: string) {}

  /** A new list after every change, so that a back end may keep the one that it was given. */
  get messages(): readonly Message[] {
    return this.#messages;
  }

  get tokens(): number {
    return this.#messages.reduce(
      (sum, { text }) => sum + estimateTokens(text),
      estimateTokens(this.system),
    );
  }

  /** Keeps the roles alternating, and leaves out empty text, which APIs refuse. */
  add(role: Message["role"], text: string): void {
    if (!text.trim()) return;
    const last = this.#messages.at(-1);
    this.#messages = last?.role === role
      ? this.#messages.with(-1, { role, text: paragraphs(last.text, text) })
      : [...this.#messages, { role, text }];
  }
}
