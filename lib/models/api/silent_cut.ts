/**
 * Notices a server that drops part of a prompt and answers as if it had read it all, as Ollama does.
 * The one sign is its own count of the prompt's tokens.
 * @module
 */

import { type Message, ModelError, type Reply } from "../../core/model.ts";
import { formatCount } from "../../core/text.ts";
import { estimateTokens } from "../../core/usage.ts";

/** No server's window is smaller, so a shorter prompt is never cut. */
const SMALLEST_WINDOW = 2048;
/** A cut prompt still holds the system prompt or half a window. A lower count is no count at all. */
const SMALLEST_COUNT = 400;
/** Tokenizers split text at least here, before they look anything up. */
const PIECE = /[^\p{L}\p{N}\n]?\p{L}[\p{L}\p{M}']*|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;
const MARGIN = 0.85;

/** Fewer tokens than any server counts for these texts, even one that only goes by their size. */
function leastTokens(texts: string[]): number {
  const least = (text: string) => Math.min(text.match(PIECE)?.length ?? 0, estimateTokens(text));
  return Math.floor(MARGIN * texts.reduce((sum, text) => sum + least(text), 0));
}

/** Follows the counts of one conversation. */
export class CutDetector {
  #last?: { history: readonly Message[]; count: number };

  /** `system` is empty if none is sent. */
  constructor(private readonly label: string, private readonly system: string) {}

  /** Throws if the count shows that the server has not read all of `history`. */
  check(history: readonly Message[], { usage }: Reply): void {
    const count = usage.prompt_tokens;
    if (count < SMALLEST_COUNT) return;
    const least = this.#least(history);
    if (count >= least || least < SMALLEST_WINDOW) {
      this.#last = { history, count };
      return;
    }
    const message = `${this.label} read only ${formatCount(count)} tokens of a prompt of at ` +
      `least ${formatCount(least)}, and dropped the rest. Give its server a larger window: for ` +
      "Ollama, start it with OLLAMA_CONTEXT_LENGTH=32768";
    throw new ModelError("too_long", message, { usage });
  }

  /** What the server has counted before is known exactly, so a small loss shows too. */
  #least(history: readonly Message[]): number {
    const texts = history.map(({ text }) => text);
    const last = this.#last;
    return last?.history.every(({ text }, index) => text === texts[index])
      ? last.count + leastTokens(texts.slice(last.history.length))
      : leastTokens([this.system, ...texts]);
  }
}
