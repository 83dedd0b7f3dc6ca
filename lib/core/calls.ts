/**
 * The one path of every model call: wait for a slot, reserve budget, call, record, retry. No back
 * end has retries, budgets or logging of its own.
 * @module
 */

import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { Budget, type BudgetLimits } from "./budget.ts";
import { messageOf, Stop } from "./errors.ts";
import { type CallFields, type Emit, now } from "./events.ts";
import { type Chat, type Message, type Model, ModelError, type Reply } from "./model.ts";
import { excerpt } from "./text.ts";
import type { Usage } from "./usage.ts";

export interface CallLimits extends BudgetLimits {
  max_concurrency: number;
  api_max_retries: number;
  api_timeout_ms: number;
}

export interface Call {
  key: string;
  kind: CallFields["kind"];
  model: Model;
  chat: Chat;
  history: readonly Message[];
  /** Estimated. */
  promptTokens: number;
  emit: Emit;
  signal: AbortSignal;
}

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 60_000;
const PROMPT_EXCERPT_LENGTH = 300;

export class Calls {
  readonly budget: Budget;
  readonly #slots: LimitFunction;
  readonly #unpriced = new Set<string>();
  /** Aborts with the failure that no later call could get past: a login, a plan's limit. */
  readonly #halt = new AbortController();

  constructor(private readonly limits: CallLimits) {
    this.budget = new Budget(limits);
    this.#slots = pLimit(limits.max_concurrency);
  }

  /** The reply is never both empty and whole. */
  make(call: Call): Promise<Reply> {
    // A call keeps its slot while it backs off, which eases the load on a struggling service.
    return this.#slots(async () => {
      for (let retries = 0;; retries++) {
        try {
          return await this.#attempt(call);
        } catch (error) {
          const isTransient = error instanceof ModelError && error.failure === "transient";
          if (!isTransient || retries >= this.limits.api_max_retries) throw error;
          const backoff = FIRST_BACKOFF_MS * 2 ** retries * (1 + Math.random() / 2);
          const delay = Math.min(Math.max(backoff, error.retryAfterMs ?? 0), MAX_BACKOFF_MS);
          const signal = AbortSignal.any([call.signal, this.#halt.signal]);
          // The next attempt reports why the wait was cut short.
          await sleep(delay, undefined, { signal }).catch(() => {});
        }
      }
    });
  }

  async #attempt(call: Call): Promise<Reply> {
    const { key, kind, model, promptTokens, emit } = call;
    const settle = await this.budget.reserve({ model: model.name, promptTokens });
    let spent: Usage | undefined;
    try {
      call.signal.throwIfAborted();
      this.#halt.signal.throwIfAborted();
      emit({ event_type: "call_start", key, kind, model: model.name });
      const record = {
        event_type: "model_call",
        key,
        kind,
        model: model.name,
        started: now(),
        prompt: kind === "ask" ? excerpt(call.history[0]!.text, PROMPT_EXCERPT_LENGTH) : undefined,
      } as const;
      try {
        const reply = await this.#send(call);
        spent = reply.usage;
        emit({ ...record, reply: reply.text, truncated: reply.truncated, spent });
        if (spent.cost === null) this.#warnUnpriced(call);
        return reply;
      } catch (error) {
        spent = error instanceof ModelError && error.usage?.total_tokens ? error.usage : undefined;
        emit({ ...record, error: messageOf(error), spent });
        throw this.#escalate(error);
      }
    } finally {
      settle(spent);
    }
  }

  async #send({ model, chat, history, signal }: Call): Promise<Reply> {
    const timeoutMs = model.timeoutMs ?? this.limits.api_timeout_ms;
    const timeout = new AbortController();
    const timer = setTimeout(() => {
      const message = `${model.name} timed out: no reply in ${timeoutMs} ms`;
      timeout.abort(new ModelError("transient", message));
    }, timeoutMs);
    try {
      const reply = await chat.reply(history, AbortSignal.any([signal, timeout.signal]));
      if (reply.text.trim() || reply.truncated) return reply;
      throw new ModelError("transient", `${model.name} gave an empty reply`, reply);
    } finally {
      clearTimeout(timer);
    }
  }

  #escalate(error: unknown): unknown {
    if (!(error instanceof ModelError)) return error;
    if (error.failure === "fatal") this.#halt.abort(error);
    else if (error.failure === "usage_limit") this.#halt.abort(new Stop(error.message));
    return this.#halt.signal.reason ?? error;
  }

  #warnUnpriced({ model, emit }: Call): void {
    if (this.#unpriced.has(model.name)) return;
    this.#unpriced.add(model.name);
    emit({
      event_type: "notice",
      text: `${model.name} reports no cost, so max_money_spent cannot bind it; ` +
        "use --max-completion-tokens or --max-global-calls",
    });
  }
}

/** Whether every further call of the run would meet the same failure. */
export function endsRun(error: unknown): error is Error {
  return error instanceof Stop || (error instanceof ModelError && error.failure === "fatal");
}
