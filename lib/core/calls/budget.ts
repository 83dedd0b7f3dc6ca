/**
 * Counts what a run spends. Every agent draws on this one budget, and each call in flight reserves
 * the most that it is likely to cost, so a wide fan-out cannot multiply the limit.
 * @module
 */

import { Stop } from "../errors.ts";
import { countOf, formatCount, formatDollars } from "../text.ts";
import { addCall, noTotals, type Usage, usageOf } from "../usage.ts";
import { waitIn } from "./slots.ts";

export interface BudgetLimits {
  max_money_spent: number;
  max_completion_tokens: number;
  max_global_calls?: number;
}

export interface PlannedCall {
  model: string;
  /** Reply lengths are forecast for each kind of call, since they differ widely. */
  kind: string;
  /** Estimated. */
  promptTokens: number;
}

export interface Attempt extends PlannedCall {
  usage?: Usage;
}

export interface Forecast {
  calls: number;
  promptTokens: number;
  completionTokens: number;
}

/** Ends a reservation. An attempt that was sent counts, with what it was charged, if anything. */
export type Settle = (attempt?: { usage?: Usage }) => void;

/** An amount of each thing that has a limit. */
export type Amounts = Required<BudgetLimits>;

const FORMATS = {
  max_global_calls: formatCount,
  max_money_spent: formatDollars,
  max_completion_tokens: formatCount,
};
const LIMITS = Object.keys(FORMATS) as (keyof Amounts)[];

const LOW_SHARE = 0.8;
/** What vendors charge for output and for cached input, as multiples of their price for input. */
const WEIGHTS = { output: 5, cached: 0.1 };
/** Short replies say nothing of the next one, so money is reserved for a reply this long. */
const LONG_REPLY_TOKENS = 32_000;
/** What is reserved of `max_completion_tokens` for a kind of call that has had no reply yet. */
const FIRST_REPLY_TOKENS = 4000;

export class Budget {
  readonly #limits: Amounts;
  #spent = noTotals();
  readonly #reservations = new Set<Amounts & { model: string }>();
  /** The lengths of the replies so far, of each model and kind. */
  readonly #replies = new Map<string, { shortest: number; longest: number }>();
  /** What each model has charged, and for how many weighted tokens. */
  readonly #bills = new Map<string, { cost: number; tokens: number; highestRate: number }>();
  /** The fewest tokens that each model has counted beyond a prompt, such as what its CLI adds. */
  readonly #overheads = new Map<string, number>();
  readonly #waiting = new Set<() => void>();

  /** `earlier` are the attempts before a resume, which also tell the models' prices. */
  constructor(limits: BudgetLimits, earlier: readonly Attempt[]) {
    this.#limits = { ...limits, max_global_calls: limits.max_global_calls ?? Infinity };
    for (const attempt of earlier) this.#charge(attempt, attempt.usage);
  }

  /** Waits while calls in flight might use up the rest. Throws `Stop` when nothing is left. */
  async reserve(call: PlannedCall, signal: AbortSignal): Promise<Settle> {
    while (this.#mustWait(call.model)) await waitIn(this.#waiting, signal);
    const stop = this.#exhaustion();
    if (stop) throw stop;
    const reservation = { model: call.model, ...this.#mostUsedBy(call) };
    this.#reservations.add(reservation);
    return (attempt) => {
      this.#reservations.delete(reservation);
      if (attempt) this.#charge(call, attempt.usage);
      for (const wake of [...this.#waiting]) wake();
    };
  }

  knowsPriceOf(model: string): boolean {
    return this.#bills.has(model);
  }

  /** A call that is cut off reports no usage, but its prompt has been paid for. */
  usageOfPrompt({ model, promptTokens }: PlannedCall): Usage | undefined {
    const cost = this.#priceOf(model, promptTokens, 0);
    return cost ? usageOf({ prompt_tokens: promptTokens, cost, cost_estimated: true }) : undefined;
  }

  /** The shortest reply so far, in tokens. A forecast that rests on it errs on the low side. */
  shortestReply(model: string, kind: string): number {
    const shortest = this.#replies.get(`${kind} ${model}`)?.shortest ?? Infinity;
    return Number.isFinite(shortest) ? shortest : 1;
  }

  needsOf(model: string, forecast: Forecast): Amounts {
    const promptTokens = forecast.promptTokens + forecast.calls * (this.#overheads.get(model) ?? 0);
    return {
      max_global_calls: forecast.calls,
      max_money_spent: this.#priceOf(model, promptTokens, forecast.completionTokens),
      max_completion_tokens: forecast.completionTokens,
    };
  }

  /** The limits that would have to rise, and to what, to leave room for a multiple of the needs. */
  limitsFor(needs: Amounts, multiple: number): Partial<Amounts> {
    const used = this.#used;
    return Object.fromEntries(LIMITS.flatMap((limit) => {
      const unit = limit === "max_money_spent" ? 100 : 1;
      const wanted = Math.ceil((used[limit] + needs[limit] * multiple) * unit) / unit;
      return wanted > this.#limits[limit] ? [[limit, wanted]] : [];
    }));
  }

  raise(limits: Partial<Amounts>): void {
    Object.assign(this.#limits, limits);
  }

  /** Says which limit these calls would pass. Throws `Stop` when nothing is left. */
  shortfall(model: string, forecast: Forecast): Stop | undefined {
    const stop = this.#exhaustion();
    if (stop) throw stop;
    const needs = this.needsOf(model, forecast);
    const used = this.#used;
    const limit = LIMITS.find((limit) => used[limit] + needs[limit] > this.#limits[limit]);
    if (!limit) return;
    const [need, left] = [needs[limit], this.#limits[limit] - used[limit]].map(FORMATS[limit]);
    const message = `its ${countOf(forecast.calls, "call")} would use about ${need} of ` +
      `--${limit.replaceAll("_", "-")}, and ${left} is left`;
    return new Stop(message, limit, used[limit] + needs[limit]);
  }

  /** True when the agents should be told to finish. */
  get runsLow(): boolean {
    const used = { ...this.#used, max_global_calls: this.#spent.calls + 1 };
    return LIMITS.some((limit) => used[limit] >= this.#limits[limit] * LOW_SHARE);
  }

  /** Resolves once no call is in flight, so that all that was paid for is on record. */
  async idle(): Promise<void> {
    while (this.#reservations.size > 0) await waitIn(this.#waiting, new AbortController().signal);
  }

  get #used(): Amounts {
    const { cost, completion_tokens, calls } = this.#spent;
    return {
      max_money_spent: cost ?? 0,
      max_completion_tokens: completion_tokens,
      max_global_calls: calls,
    };
  }

  #mustWait(model: string): boolean {
    const inFlight = [...this.#reservations];
    if (inFlight.length === 0) return false;
    // A model's first call runs alone, to learn its price.
    if (!this.knowsPriceOf(model) && inFlight.some((call) => call.model === model)) return true;
    const used = this.#used;
    return LIMITS.some((limit) =>
      inFlight.reduce((sum, call) => sum + call[limit], used[limit]) >= this.#limits[limit]
    );
  }

  #exhaustion(): Stop | undefined {
    const used = this.#used;
    const amounts = {
      max_money_spent: `${formatDollars(used.max_money_spent)} of $${this.#limits.max_money_spent}`,
      max_completion_tokens: countOf(used.max_completion_tokens, "token"),
      max_global_calls: countOf(used.max_global_calls, "call"),
    };
    const limit = LIMITS.find((limit) => used[limit] >= this.#limits[limit]);
    return limit && limitReached(limit, amounts[limit]);
  }

  #mostUsedBy({ model, kind, promptTokens }: PlannedCall): Amounts {
    const longest = this.#replies.get(`${kind} ${model}`)?.longest ?? FIRST_REPLY_TOKENS;
    const tokens = promptTokens + WEIGHTS.output * Math.max(longest, LONG_REPLY_TOKENS);
    return {
      max_money_spent: tokens * (this.#bills.get(model)?.highestRate ?? 0),
      max_completion_tokens: longest,
      max_global_calls: 1,
    };
  }

  /** Prices tokens at the rate that the model has charged so far. */
  #priceOf(model: string, promptTokens: number, completionTokens: number): number {
    const { cost = 0, tokens = 1 } = this.#bills.get(model) ?? {};
    return cost / tokens * (promptTokens + WEIGHTS.output * completionTokens);
  }

  #charge({ model, kind, promptTokens }: PlannedCall, usage?: Usage): void {
    this.#spent = addCall(this.#spent, usage);
    if (!usage) return;
    const { prompt_tokens, cached_tokens, completion_tokens } = usage;
    const tokens = Math.max(promptTokens, prompt_tokens, cached_tokens, 1) -
      (1 - WEIGHTS.cached) * cached_tokens + WEIGHTS.output * completion_tokens;
    const bill = this.#bills.getOrInsert(model, { cost: 0, tokens: 0, highestRate: 0 });
    bill.cost += usage.cost ?? 0;
    bill.tokens += tokens;
    bill.highestRate = Math.max(bill.highestRate, (usage.cost ?? 0) / tokens);
    const overhead = Math.max(0, prompt_tokens - promptTokens);
    this.#overheads.set(model, Math.min(overhead, this.#overheads.get(model) ?? Infinity));
    const replies = this.#replies.getOrInsert(`${kind} ${model}`, {
      shortest: Infinity,
      longest: 0,
    });
    // A call that was cut off tells nothing of a reply's length.
    replies.shortest = Math.min(replies.shortest, completion_tokens || Infinity);
    replies.longest = Math.max(replies.longest, completion_tokens);
  }
}

export function limitReached(key: string, used: string, flag = key.replaceAll("_", "-")): Stop {
  return new Stop(`The run reached ${key} (${used}); raise it with --${flag}`, key);
}
