/**
 * Token counts and cost, under the names that the log and `--json` use.
 * @module
 */

import { Buffer } from "node:buffer";

export interface Usage {
  /** Includes the cached tokens. */
  prompt_tokens: number;
  /** Includes the reasoning tokens. */
  completion_tokens: number;
  total_tokens: number;
  cached_tokens: number;
  reasoning_tokens: number;
  /** In dollars. Null when unknown, never 0. */
  cost: number | null;
  /** Some of the cost was worked out from a price, not reported by the back end. */
  cost_estimated?: boolean;
  /** Some of the tokens were estimated from the text, since the back end did not count them. */
  tokens_estimated?: boolean;
}

export interface Totals extends Usage {
  calls: number;
  /** Results of `llm_map` that came from the cache, at no cost. Absent if there were none. */
  cached_items?: number;
}

/** A whole `Usage` from the figures that a back end reports. */
export function usageOf(reported: Partial<Omit<Usage, "total_tokens">> = {}): Usage {
  const { prompt_tokens = 0, completion_tokens = 0 } = reported;
  return {
    prompt_tokens,
    completion_tokens,
    total_tokens: prompt_tokens + completion_tokens,
    cached_tokens: reported.cached_tokens ?? 0,
    reasoning_tokens: reported.reasoning_tokens ?? 0,
    cost: reported.cost ?? null,
    ...reported.cost_estimated && { cost_estimated: true },
    ...reported.tokens_estimated && { tokens_estimated: true },
  };
}

/** A figure as a back end reports it, which some do as text. Anything unusable counts as 0. */
export function figureOf(reported: unknown): number {
  const figure = typeof reported === "string" ? Number(reported) : reported;
  return typeof figure === "number" && figure > 0 && figure < Infinity ? figure : 0;
}

export function addUsage(a: Usage, b: Usage): Usage {
  return usageOf({
    prompt_tokens: a.prompt_tokens + b.prompt_tokens,
    completion_tokens: a.completion_tokens + b.completion_tokens,
    cached_tokens: a.cached_tokens + b.cached_tokens,
    reasoning_tokens: a.reasoning_tokens + b.reasoning_tokens,
    cost: a.cost === null && b.cost === null ? null : (a.cost ?? 0) + (b.cost ?? 0),
    cost_estimated: a.cost_estimated || b.cost_estimated,
    tokens_estimated: a.tokens_estimated || b.tokens_estimated,
  });
}

export function noTotals(): Totals {
  return { calls: 0, ...usageOf() };
}

/** Every attempt counts, whether or not it was charged. */
export function addCall(totals: Totals, usage: Usage = usageOf()): Totals {
  return { ...totals, calls: totals.calls + 1, ...addUsage(totals, usage) };
}

/** About what a service counts for one of our images at its largest. */
export const IMAGE_TOKENS = 2500;
export const BYTES_PER_TOKEN = 4;

/** A guess for text that has not been sent yet. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function addCachedItems(totals: Totals, count: number): Totals {
  return { ...totals, cached_items: (totals.cached_items ?? 0) + count };
}
