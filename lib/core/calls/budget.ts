/**
 * Counts what a run spends. Every agent draws on this one budget, and calls in flight reserve
 * their expected cost, so a wide fan-out cannot multiply the limit.
 * @module
 */

import { Stop } from "../errors.ts";
import { countOf, formatCount, formatDollars } from "../text.ts";
import { addCall, type Totals, type Usage } from "../usage.ts";

export interface BudgetLimits {
  max_money_spent: number;
  max_completion_tokens: number;
  max_global_calls?: number;
}

export interface Purchase {
  model: string;
  /** One kind of call says little about the length of another's reply. */
  kind: string;
  /** Estimated. */
  promptTokens: number;
}

export interface Forecast {
  promptTokens: number;
  completionTokens: number;
}

/** Ends a reservation, with what the call was charged, if anything. */
export type Settle = (usage: Usage | undefined) => void;

const LOW_SHARE = 0.8;
/** Vendors charge about this many times more for output than for input. */
const OUTPUT_WEIGHT = 5;
/** Reserved for the reply to a kind of call that has not been seen. */
const UNSEEN_REPLY_TOKENS = 16_000;

interface Expense {
  cost: number;
  completionTokens: number;
}

export class Budget {
  readonly #limits: Required<BudgetLimits>;
  #spent: Totals;
  readonly #reservations = new Set<Expense & { model: string }>();
  /** The dearest call so far, of each model and kind. */
  readonly #dearest = new Map<string, Expense & { promptTokens: number }>();
  /** What each model has charged, and for how many weighted tokens. */
  readonly #bills = new Map<string, { cost: number; tokens: number }>();
  #settled = Promise.withResolvers<void>();

  constructor(limits: BudgetLimits, spentEarlier: Totals) {
    this.#limits = { ...limits, max_global_calls: limits.max_global_calls ?? Infinity };
    this.#spent = spentEarlier;
  }

  /** Waits while calls in flight might use up the rest. Throws `Stop` when nothing is left. */
  async reserve(purchase: Purchase): Promise<Settle> {
    while (this.#mustWait(purchase.model)) await this.#settled.promise;
    const stop = this.#exhaustion();
    if (stop) throw stop;
    const reservation = { model: purchase.model, ...this.#expected(purchase) };
    this.#reservations.add(reservation);
    return (usage) => {
      this.#reservations.delete(reservation);
      if (usage) this.#charge(purchase, usage);
      this.#settled.resolve();
      this.#settled = Promise.withResolvers();
    };
  }

  hasTried(model: string): boolean {
    return this.#bills.has(model);
  }

  /** Says which limit these calls would pass, with the estimate. */
  shortfall(model: string, calls: Forecast[]): string | undefined {
    const { max_money_spent, max_completion_tokens, max_global_calls } = this.#limits;
    const sum = (key: keyof Forecast): number => calls.reduce((all, call) => all + call[key], 0);
    const output = sum("completionTokens");
    const price = this.#priceOf(model, sum("promptTokens"), output);
    const spent = this.#spent;
    const needs = [
      ["--max-global-calls", calls.length, max_global_calls - spent.calls, formatCount],
      ["--max-money-spent", price, max_money_spent - (spent.cost ?? 0), formatDollars],
      [
        "--max-completion-tokens",
        output,
        max_completion_tokens - spent.completion_tokens,
        formatCount,
      ],
    ] as const;
    // With nothing left, the first call is refused as any other would be, which stops the run.
    if (this.#exhaustion()) return;
    const [flag, need, left, format] = needs.find(([, need, left]) => need > left) ?? [];
    return format &&
      `its ${countOf(calls.length, "call")} would use about ${format(need!)} of ${flag}, ` +
        `and ${format(left!)} is left`;
  }

  /** True when the agents should be told to finish. */
  get runsLow(): boolean {
    const { max_money_spent, max_completion_tokens, max_global_calls } = this.#limits;
    const { cost, completion_tokens, calls } = this.#spent;
    return (cost ?? 0) >= max_money_spent * LOW_SHARE ||
      completion_tokens >= max_completion_tokens * LOW_SHARE ||
      calls + 1 >= max_global_calls * LOW_SHARE;
  }

  /** Resolves once no call is in flight, so that all that was paid for is on record. */
  async idle(): Promise<void> {
    while (this.#reservations.size > 0) await this.#settled.promise;
  }

  #mustWait(model: string): boolean {
    const inFlight = [...this.#reservations];
    if (inFlight.length === 0) return false;
    const { max_money_spent, max_completion_tokens, max_global_calls } = this.#limits;
    const { cost, completion_tokens, calls } = this.#spent;
    const reserved = (key: keyof Expense): number =>
      inFlight.reduce((sum, call) => sum + call[key], 0);
    const awaitsPrice = !this.hasTried(model) && inFlight.some((call) => call.model === model);
    return awaitsPrice || (cost ?? 0) + reserved("cost") >= max_money_spent ||
      completion_tokens + reserved("completionTokens") >= max_completion_tokens ||
      calls + inFlight.length >= max_global_calls;
  }

  #exhaustion(): Stop | undefined {
    const { max_money_spent, max_completion_tokens, max_global_calls } = this.#limits;
    const { cost, completion_tokens, calls } = this.#spent;
    if (cost !== null && cost >= max_money_spent) {
      return limitReached("max_money_spent", `${formatDollars(cost)} of $${max_money_spent}`);
    }
    if (completion_tokens >= max_completion_tokens) {
      return limitReached("max_completion_tokens", countOf(completion_tokens, "token"));
    }
    if (calls >= max_global_calls) return limitReached("max_global_calls", countOf(calls, "call"));
  }

  #expected({ model, kind, promptTokens }: Purchase): Expense {
    const dearest = this.#dearest.get(`${kind} ${model}`);
    if (dearest) {
      return { ...dearest, cost: dearest.cost * Math.max(1, promptTokens / dearest.promptTokens) };
    }
    const completionTokens = UNSEEN_REPLY_TOKENS;
    return { cost: this.#priceOf(model, promptTokens, completionTokens), completionTokens };
  }

  /** At the rate that the model has charged so far. */
  #priceOf(model: string, promptTokens: number, completionTokens: number): number {
    const { cost = 0, tokens = 1 } = this.#bills.get(model) ?? {};
    return cost / tokens * (promptTokens + OUTPUT_WEIGHT * completionTokens);
  }

  #charge({ model, kind, promptTokens }: Purchase, usage: Usage): void {
    this.#spent = addCall(this.#spent, usage);
    const [cost, completionTokens] = [usage.cost ?? 0, usage.completion_tokens];
    const bill = this.#bills.getOrInsert(model, { cost: 0, tokens: 0 });
    bill.cost += cost;
    bill.tokens += Math.max(promptTokens, usage.prompt_tokens) + OUTPUT_WEIGHT * completionTokens;
    const dearest = this.#dearest.getOrInsert(`${kind} ${model}`, {
      cost,
      completionTokens,
      promptTokens,
    });
    if (cost > dearest.cost) Object.assign(dearest, { cost, promptTokens });
    dearest.completionTokens = Math.max(dearest.completionTokens, completionTokens);
  }
}

export function limitReached(key: string, used: string, flag = key.replaceAll("_", "-")): Stop {
  return new Stop(`The run reached ${key} (${used}); raise it with --${flag}`, key);
}
