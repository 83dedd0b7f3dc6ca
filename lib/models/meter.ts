/**
 * Gives every reply its token counts and its cost. What the back end does not report is estimated
 * on the high side, and marked.
 * @module
 */

import { type Message, type Model, ModelError, type Reply } from "../core/model.ts";
import { formatDollars } from "../core/text.ts";
import { estimateTokens, IMAGE_TOKENS, type Usage, usageOf } from "../core/usage.ts";
import { type Price, priceOf, type Pricing } from "./prices.ts";
import { wrapChats } from "./wrap.ts";

export interface Metering extends Pricing {
  modelId?: string;
  /** A CLI that drives reports late, so a step with no counts is not estimated. */
  drive?: boolean;
  notify(text: string): void;
}

/** Numbers and code take more tokens than the prose that `estimateTokens` assumes. */
const CAUTION = 1.5;

export function withMeter(model: Model, metering: Metering): Model {
  const prices = new Map<string | undefined, Promise<Price>>();
  const priceFor = (answered?: string): Promise<Price> =>
    prices.getOrInsertComputed(
      answered,
      () => priceOf([answered, metering.modelId, model.name].flatMap((id) => id ?? []), metering),
    );
  let lastAnswered: string | undefined;
  let hasWarned = false;

  async function estimated(usage: Usage, cacheWrite = 0): Promise<Usage> {
    const { of, basis } = await priceFor(lastAnswered);
    if (basis === "guess" && !hasWarned) {
      hasWarned = true;
      metering.notify(guessNote(lastAnswered ?? metering.modelId ?? model.name, of));
    }
    const { prompt_tokens, completion_tokens: output, cached_tokens: cacheRead } = usage;
    const input = Math.max(prompt_tokens, cacheRead + cacheWrite);
    const cost = of({ input, output, cacheRead, cacheWrite });
    return usageOf({ ...usage, cost, cost_estimated: basis !== "free" });
  }

  return wrapChats(model, (chat, { system, role }) => {
    const reportsLate = metering.drive && role !== "plain";
    /** The estimates so far, which a late report of the cost covers. */
    let advanced = 0;

    async function priced(usage: Usage, cacheWrite?: number): Promise<Usage> {
      if (usage.cost === null) {
        const known = usage.total_tokens > 0 ? await estimated(usage, cacheWrite) : usage;
        if (reportsLate) advanced += known.cost ?? 0;
        return known;
      }
      const cost = Math.max(0, usage.cost - advanced);
      advanced = 0;
      return { ...usage, cost };
    }

    return async (history, signal) => {
      try {
        const reply = await chat.reply(history, signal);
        lastAnswered = reply.model ?? lastAnswered;
        const usage = reportsLate ? reply.usage : counted(reply, system, history);
        return { ...reply, usage: await priced(usage, reply.cacheWriteTokens) };
      } catch (error) {
        if (error instanceof ModelError && error.usage) error.usage = await priced(error.usage);
        throw error;
      }
    };
  });
}

function counted(reply: Reply, system: string, history: readonly Message[]): Usage {
  const { usage, text, reasoning = "" } = reply;
  if (usage.prompt_tokens > 0 && (usage.completion_tokens > 0 || !text)) return usage;
  const guess = (texts: string[]): number =>
    Math.ceil(CAUTION * texts.reduce((sum, text) => sum + estimateTokens(text), 0));
  return usageOf({
    ...usage,
    prompt_tokens: usage.prompt_tokens ||
      IMAGE_TOKENS * history.flatMap(({ images = [] }) => images).length +
        guess([system, ...history.map(({ text }) => text)]),
    completion_tokens: usage.completion_tokens || guess([reasoning, text]),
    tokens_estimated: true,
  });
}

function guessNote(id: string, of: Price["of"]): string {
  // Small counts, since some models charge more for a long prompt.
  const [input, output] = [{ input: 1000, output: 0 }, { input: 0, output: 1000 }]
    .map((tokens) => formatDollars(1000 * of(tokens)));
  return `No price is known for ${id}, so its cost is estimated on the high side, at ${input} ` +
    `in and ${output} out per million tokens. The setting "prices" takes the real ones`;
}
