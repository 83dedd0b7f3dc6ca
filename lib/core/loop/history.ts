/**
 * One agent's conversation, and how large the model finds it.
 * @module
 */

import type { Message } from "../model.ts";
import { paragraphs, prompt } from "../prompts.ts";
import { clip } from "../text.ts";
import { estimateTokens } from "../usage.ts";

const SHRUNK_LENGTH = 300;

export class History {
  #messages: Message[] = [];
  /** Tokens that the model counted beyond our estimate. */
  #undercount = 0;

  constructor(private readonly system: string) {}

  /** A new list after every change, so that a back end may keep the one that it was given. */
  get messages(): readonly Message[] {
    return this.#messages;
  }

  get tokens(): number {
    return this.#messages.reduce(
      (sum, { text }) => sum + estimateTokens(text),
      estimateTokens(this.system) + this.#undercount,
    );
  }

  /** Takes the model's own count of the history as it stands. */
  measure(promptTokens: number): void {
    this.#undercount = Math.max(0, this.#undercount + promptTokens - this.tokens);
  }

  /** Keeps the roles alternating, and leaves out empty text, which APIs refuse. */
  add(role: Message["role"], text: string): void {
    if (!text.trim()) return;
    const last = this.#messages.at(-1);
    this.#messages = last?.role === role
      ? this.#messages.with(-1, { role, text: paragraphs(last.text, text) })
      : [...this.#messages, { role, text }];
  }

  /**
   * Halves the history where it can: a deep cut is seldom needed again, and every cut loses the
   * provider's cache. The task is never touched. False when nothing could be taken out.
   */
  shrink(): boolean {
    const before = this.#messages;
    const target = this.tokens / 2;
    const newest = before.length - 1;
    const old = [...before.keys()].slice(1, -2);
    const outputs = old.filter((index) => before[index]!.role === "user");
    const replies = old.filter((index) => before[index]!.role === "assistant");
    for (const index of [...outputs, ...replies]) if (this.tokens > target) this.#clip(index);
    if (this.#messages === before && newest > 0) {
      this.#clip(newest, Math.max(SHRUNK_LENGTH, before[newest]!.text.length / 4));
    }
    if (this.#messages === before && old.length > 0) {
      this.#messages = before.toSpliced(1, 2 * Math.ceil(old.length / 4));
    }
    if (this.#messages === before) return false;
    this.#undercount = 0;
    if (!this.#messages[0]!.text.endsWith(prompt("shrunk"))) {
      const text = paragraphs(this.#messages[0]!.text, prompt("shrunk"));
      this.#messages = this.#messages.with(0, { role: "user", text });
    }
    return true;
  }

  #clip(index: number, length = SHRUNK_LENGTH): void {
    const { role, text } = this.#messages[index]!;
    if (text.length <= 2 * length) return;
    this.#messages = this.#messages.with(index, { role, text: clip(text, length) });
  }
}
