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
/** Tokenizers split text at least here, before they look anything up. */
const PIECE = /[^\p{L}\p{N}\n]?\p{L}[\p{L}\p{M}']*|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;
const MARGIN = 0.85;

/** Fewer tokens than any server counts for these texts, even one that only goes by their size. */
function leastTokens(texts: string[]): number {
  const least = (text: string) => Math.min(text.match(PIECE)?.length ?? 0, estimateTokens(text));
  return Math.floor(MARGIN * texts.reduce((sum, text) => sum + least(text), 0));
}

/** More tokens than these texts are likely to take. Some tokenizers give each digit its own. */
function mostTokens(texts: string[]): number {
  const most = (text: string): number => {
    const rest = text.replace(/\d/g, "");
    return text.length - rest.length + 2 * estimateTokens(rest);
  };
  return texts.reduce((sum, text) => sum + most(text), 0);
}

/** Follows the counts of one conversation. */
export class CutDetector {
  #last?: { texts: string[]; count: number };

  /** `system` is empty if none is sent. */
  constructor(private readonly label: string, private readonly system: string) {}

  /** Throws if the server has not read all of `history`. `window` is given if the server tells it. */
  check(history: readonly Message[], { usage }: Reply, window?: number): void {
    const texts = history.map(({ text }) => text);
    const count = usage.prompt_tokens;
    // A cut prompt keeps the system prompt, or half a window. A lower count is no count at all.
    if (count < (leastTokens([this.system]) || SMALLEST_WINDOW / 2)) return;

    // What the server has counted before is known exactly, so that a small loss shows too.
    const last = this.#last?.texts.every((text, at) => text === texts[at]) ? this.#last : undefined;
    const added = last ? texts.slice(last.texts.length) : [this.system, ...texts];
    const [least, most] = [leastTokens, mostTokens].map((size) => (last?.count ?? 0) + size(added));
    const isShort = count < least! && least! >= SMALLEST_WINDOW;
    if (!isShort && !(window && most! > window && mayBeCut(texts, count, window))) {
      this.#last = { texts, count };
      return;
    }
    const message = `${this.label} read ${formatCount(count)} tokens of a prompt that is too ` +
      "long for its window. Give the server a larger one: for Ollama, start it with " +
      `OLLAMA_CONTEXT_LENGTH=${Math.max(32_768, 2 * (window ?? 0))}`;
    throw new ModelError("too_long", message, { usage });
  }
}

/**
 * Ollama drops an old message only if it does not fit beside the rest. It cuts the newest one to the
 * window or, in later versions, to half of it and the few tokens that open the prompt.
 */
function mayBeCut(texts: string[], count: number, window: number): boolean {
  const largestOld = Math.max(0, ...texts.slice(0, -1).map((text) => mostTokens([text])));
  return count + largestOld >= window || (count > window / 2 && count <= window / 2 + 3);
}
