/**
 * Gives a cost, marked as estimated, to calls whose back end reports tokens but no price.
 * @module
 */

import { type Model, ModelError } from "../core/model.ts";
import { type Usage, usageOf } from "../core/usage.ts";

export interface Pricing {
  /** Absent when the back end reports no tokens to price. */
  modelId?: string;
  /** When false, the user learns at the start whether the money limit can bind. */
  mayReportCost: boolean;
  notify(text: string): void;
}

type Price = (usage: Usage, cacheWriteTokens?: number) => number | undefined;

export function withPrices(model: Model, { modelId, mayReportCost, notify }: Pricing): Model {
  let table: Promise<Price> | undefined;
  const load = (): Promise<Price> =>
    table ??= priceOf(modelId).then((price) => {
      if (price(usageOf()) !== undefined) return price;
      notify(
        `No cost is known for ${model.name}, so max_money_spent cannot bind it; ` +
          "use --max-completion-tokens or --max-global-calls",
      );
      return price;
    });
  if (!mayReportCost) load();

  return {
    name: model.name,
    service: model.service,
    timeoutMs: model.timeoutMs,
    open(options) {
      const chat = model.open(options);
      // A CLI that drives reports one cost, at its end, which covers the steps estimated till then.
      let estimated = 0;
      const priced = async (usage: Usage, cacheWriteTokens?: number): Promise<Usage> => {
        if (usage.cost !== null) {
          const cost = Math.max(0, usage.cost - estimated);
          estimated = 0;
          return { ...usage, cost };
        }
        const cost = usage.total_tokens > 0 ? (await load())(usage, cacheWriteTokens) : undefined;
        estimated += cost ?? 0;
        return cost === undefined ? usage : { ...usage, cost, cost_estimated: true };
      };
      return {
        async reply(history, signal) {
          try {
            const reply = await chat.reply(history, signal);
            return { ...reply, usage: await priced(reply.usage, reply.cacheWriteTokens) };
          } catch (error) {
            if (error instanceof ModelError && error.usage) error.usage = await priced(error.usage);
            throw error;
          }
        },
        [Symbol.asyncDispose]: () => chat[Symbol.asyncDispose](),
      };
    },
    [Symbol.asyncDispose]: () => model[Symbol.asyncDispose](),
  };
}

async function priceOf(modelId?: string): Promise<Price> {
  if (modelId === undefined) return () => undefined;
  const { calcPrice } = await import("@pydantic/genai-prices");
  return ({ prompt_tokens, completion_tokens, cached_tokens }, cacheWriteTokens = 0) => {
    const tokens = {
      input_tokens: Math.max(prompt_tokens, cached_tokens + cacheWriteTokens),
      output_tokens: completion_tokens,
      cache_read_tokens: cached_tokens,
      cache_write_tokens: cacheWriteTokens,
    };
    // The table knows "gpt-5", but not "openai/gpt-5".
    return calcPrice(tokens, modelId.split("/").at(-1)!)?.total_price;
  };
}
