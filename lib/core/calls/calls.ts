/**
 * The one path of every model call: replay it, or else wait for a slot, reserve budget, call, record
 * and retry. No back end has retries, budgets or logging of its own.
 * @module
 */

import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { Budget, type BudgetLimits } from "./budget.ts";
import { messageOf, Stop } from "../errors.ts";
import { type CallFields, type Emit, now } from "../events.ts";
import { type Chat, type Message, type Model, ModelError, type Reply } from "../model.ts";
import { type Redact, redactorFor, reveal } from "../redact.ts";
import type { JsonText } from "../repl.ts";
import { type Replay, replayed } from "./replay.ts";
import { excerpt } from "../text.ts";
import { type Usage, usageOf } from "../usage.ts";

export interface CallLimits extends BudgetLimits {
  max_concurrency: number;
  api_max_retries: number;
  api_timeout_ms: number;
  env_variables?: Record<string, string>;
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
  readonly toolSlots: LimitFunction;
  readonly #slots: LimitFunction;
  readonly #redact: Redact;
  /** Aborts with the failure that no later call could get past: a login, a plan's limit. */
  readonly #halt = new AbortController();

  constructor(private readonly limits: CallLimits, private readonly replay: Replay) {
    this.budget = new Budget(limits, replay.spent);
    this.#redact = redactorFor(limits.env_variables);
    this.toolSlots = pLimit(limits.max_concurrency);
    this.#slots = pLimit(limits.max_concurrency);
  }

  /** The reply is never both empty and whole. */
  async make(call: Call): Promise<Reply> {
    const recorded = replayed(this.replay, call.key);
    if (recorded) return { truncated: false, ...recorded, usage: usageOf() };
    // A call keeps its slot while it backs off, which eases the load on a struggling service.
    return await this.#slots(async () => {
      for (let retries = 0;; retries++) {
        try {
          return await this.#attempt(call);
        } catch (error) {
          const isTransient = error instanceof ModelError &&
            ["transient", "rate_limit"].includes(error.failure);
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

  /** A tool's or a child's recorded result, with the secrets that the log left out. */
  recall(key: string): JsonText | undefined {
    const recorded = replayed(this.replay, key);
    return recorded && reveal(recorded.text, this.limits.env_variables);
  }

  /** Does work that is no model call, unless the log has its outcome already. */
  async once(
    { emit, ...call }: {
      event_type: "tool_call" | "budget_check";
      key: string;
      name: string;
      emit: Emit;
    },
    work: () => JsonText | Promise<JsonText>,
  ): Promise<JsonText> {
    const recorded = this.recall(call.key);
    if (recorded !== undefined) return recorded;
    const record = { ...call, started: now() };
    try {
      const result = await work();
      emit({ ...record, result });
      return result;
    } catch (error) {
      emit({ ...record, error: messageOf(error) });
      throw error;
    }
  }

  async #attempt(call: Call): Promise<Reply> {
    const { key, kind, model, promptTokens, emit } = call;
    const settle = await this.budget.reserve({ model: model.name, kind, promptTokens });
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
        prompt: kind === "ask"
          ? excerpt(this.#redact(call.history[0]!.text), PROMPT_EXCERPT_LENGTH)
          : undefined,
      } as const;
      try {
        const reply = await this.#send(call);
        spent = reply.usage;
        emit({ ...record, reply: reply.text, truncated: reply.truncated, spent });
        return reply;
      } catch (error) {
        const { failure, usage }: Partial<ModelError> = error instanceof ModelError ? error : {};
        spent = usage?.total_tokens ? usage : undefined;
        emit({ ...record, error: messageOf(error), failure, spent });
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
      const reply = await chat.reply(
        this.#redact(history),
        AbortSignal.any([signal, timeout.signal]),
      );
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
}

/** Whether every further call of the run would meet the same failure. */
export function endsRun(error: unknown): error is Error {
  return error instanceof Stop || (error instanceof ModelError && error.failure === "fatal");
}
