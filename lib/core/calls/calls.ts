/**
 * The one path of every model call: wait for a slot, reserve budget, wait for the service, call, record and retry. No
 * back end has retries, budgets or logging of its own.
 * @module
 */

import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, Stop } from "../errors.ts";
import { type CallFields, type Emit, isTurn, now } from "../events.ts";
import type { Mask } from "../mask.ts";
import { type Chat, type Message, type Model, ModelError, type Reply } from "../model.ts";
import { clip } from "../text.ts";
import { type Attempt, Budget, type BudgetLimits } from "./budget.ts";
import { Slots } from "./slots.ts";
import { type Permit, Throttle } from "./throttle.ts";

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
/** When a service has refused every call for this long, the run stops, ready to resume. */
const REFUSAL_MINUTES = 5;
/** Sub-calls' prompts are logged whole, until they have taken so many characters between them. */
const ROOM_FOR_PROMPTS = 2_000_000;
/** How much of any other prompt is logged. Steps log their output, and maps their items, apart from it. */
const PROMPT_LENGTHS = { turn: 500, closing: 500, ask: 2000, map: 600 };

export class Calls {
  readonly budget: Budget;
  readonly #slots: Slots;
  #roomForPrompts = ROOM_FOR_PROMPTS;
  /** By service. */
  readonly #throttles = new Map<string, Throttle>();
  /** Aborts with the failure that no later call could get past: a login, a plan's limit. */
  readonly #halt = new AbortController();

  constructor(
    private readonly limits: CallLimits,
    private readonly mask: Mask,
    earlier: readonly Attempt[],
  ) {
    this.budget = new Budget(limits, earlier);
    this.#slots = new Slots(limits.max_concurrency);
  }

  /** Never gives an empty reply, unless the model's output limit cut it off. */
  async make(call: Call): Promise<Reply> {
    // Turns go first, since an agent's next block may cancel the sub-calls that are waiting.
    // A call keeps its slot while it backs off, which eases the load on a struggling service.
    using _slot = await this.#slots.take(call.signal, { urgent: isTurn(call.kind) });
    const { api_max_retries } = this.limits;
    for (let retries = 0;;) {
      try {
        return await this.#attempt(call);
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        // The next attempt waits for the service.
        if (error.failure === "rate_limit" && api_max_retries > 0) continue;
        if (error.failure !== "transient" || retries >= api_max_retries) throw error;
        const backoff = FIRST_BACKOFF_MS * 2 ** retries++ * (1 + Math.random() / 2);
        const delay = Math.min(Math.max(backoff, error.retryAfterMs ?? 0), MAX_BACKOFF_MS);
        const signal = AbortSignal.any([call.signal, this.#halt.signal]);
        // The next attempt reports why the wait was cut short.
        await sleep(delay, undefined, { signal }).catch(() => {});
      }
    }
  }

  async #attempt(call: Call): Promise<Reply> {
    const { key, kind, model, promptTokens, emit, signal } = call;
    const planned = { model: model.name, kind, promptTokens };
    const settle = await this.budget.reserve(planned, signal);
    const throttle = this.#throttles.getOrInsertComputed(model.service, () => new Throttle());
    using permit = await throttle
      .admit(AbortSignal.any([signal, this.#halt.signal]), { urgent: isTurn(kind) })
      .catch((reason) => {
        settle();
        throw reason;
      });

    const history = this.mask.hide(call.history);
    const fields = { key, kind, model: model.name };
    const { text: sent } = history.at(-1)!;
    const isWhole = !isTurn(kind) && (this.#roomForPrompts -= sent.length) >= 0;
    const prompt = isWhole ? sent : clip(sent, PROMPT_LENGTHS[kind]);
    const record = {
      event_type: "model_call",
      ...fields,
      started: now(),
      prompt,
      prompt_estimate: promptTokens,
      new_bytes: history.slice(history.findLastIndex(({ role }) => role !== "user") + 1)
        .reduce((sum, { text }) => sum + Buffer.byteLength(text), 0),
    } as const;
    emit({ event_type: "call_start", ...fields });
    using timeout = this.#startTimeout(model);
    const cutOff = AbortSignal.any([signal, timeout.signal]);
    try {
      const reply = await call.chat.reply(history, cutOff);
      if (reply.stopReason) this.#halt.abort(new Stop(reply.stopReason));
      if (!reply.text.trim() && !reply.truncated) {
        throw new ModelError("transient", `${model.name} gave an empty reply`, reply);
      }
      const { text, truncated, usage: spent, model: answered_by } = reply;
      emit({ ...record, answered_by, reply: text, truncated, spent });
      permit.succeeded();
      settle(reply);
      return reply;
    } catch (error) {
      const { failure, usage }: Partial<ModelError> = error instanceof ModelError ? error : {};
      const estimate = cutOff.aborted ? this.budget.usageOfPrompt(planned) : undefined;
      const spent = usage?.total_tokens ? usage : estimate;
      const cancelled = signal.aborted || undefined;
      emit({ ...record, error: messageOf(error), failure, cancelled, spent });
      if (failure === "rate_limit") this.#pause(call, error as ModelError, { throttle, permit });
      settle({ usage: spent });
      throw this.#escalate(error);
    }
  }

  #pause(
    { model: { service }, emit }: Call,
    { message: reason, retryAfterMs }: ModelError,
    { throttle, permit }: { throttle: Throttle; permit: Permit },
  ): void {
    if (throttle.refusedForMs >= REFUSAL_MINUTES * 60_000) {
      const message = `${service} has refused every call for ${REFUSAL_MINUTES} minutes. ${reason}`;
      return this.#halt.abort(new Stop(message));
    }
    const ms = permit.refused(retryAfterMs);
    if (ms && this.limits.api_max_retries > 0) emit({ event_type: "pause", service, ms, reason });
  }

  #startTimeout(model: Model): { signal: AbortSignal } & Disposable {
    const timeoutMs = model.timeoutMs ?? this.limits.api_timeout_ms;
    const timeout = new AbortController();
    const timer = setTimeout(() => {
      const message = `${model.name} timed out: no reply in ${timeoutMs} ms`;
      timeout.abort(new ModelError("transient", message));
    }, timeoutMs);
    return { signal: timeout.signal, [Symbol.dispose]: () => clearTimeout(timer) };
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
