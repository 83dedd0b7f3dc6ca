/**
 * What the API back ends share: they keep no state, and they fail in HTTP's terms.
 * @module
 */

import { messageOf } from "../../core/errors.ts";
import {
  type ChatOptions,
  type Failure,
  type Message,
  type Model,
  ModelError,
  type Reply,
} from "../../core/model.ts";
import { quote } from "../../core/secrets.ts";
import type { ApiPlan } from "./plan.ts";

export type Send = (
  history: readonly Message[],
  options: ChatOptions,
  signal: AbortSignal,
) => Promise<Reply>;

/** The one path for calls has the timeout and the retries. */
export const CLIENT_OPTIONS = { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" } as const;

const TOO_LONG = /context[ _](length|window|size)|too long|too many tokens|input token count/i;
const OUT_OF_CREDIT = /insufficient_quota|usage[ _]limit|credit balance/i;

export function apiModel(plan: ApiPlan, send: Send): Model {
  return {
    name: plan.label,
    open: (options) => ({
      reply: (history, signal) =>
        send(history, options, signal).catch((error) => {
          signal.throwIfAborted();
          throw error instanceof ModelError ? error : toModelError(error, plan);
        }),
      async [Symbol.asyncDispose]() {},
    }),
    async [Symbol.asyncDispose]() {},
  };
}

/** Both official clients give their errors this shape. With no status, the connection failed. */
interface HttpError extends Error {
  status?: number;
  code?: unknown;
  headers?: Headers;
}

function toModelError(error: HttpError, plan: ApiPlan): ModelError {
  const { status, headers } = error;
  const failure = classify(status, `${error.code} ${error.message}`);
  const waitSeconds = Number(headers?.get("retry-after")) || undefined;
  const hint = status === 401 || status === 403
    ? plan.loginHint
    : status === 404
    ? "Check the model's id and the base URL."
    : failure === "usage_limit" && waitSeconds
    ? `It resets at ${new Date(Date.now() + waitSeconds * 1000).toISOString()}.`
    : "";
  const cause = error.cause && status === undefined ? ` (${messageOf(error.cause)})` : "";
  const reason = quote(messageOf(error) + cause, plan.key ? [plan.key] : []);
  const message = `${plan.label} at ${new URL(plan.baseUrl).host}: ${reason} ${hint}`.trim();
  return new ModelError(failure, message, { retryAfterMs: waitSeconds && waitSeconds * 1000 });
}

function classify(status: number | undefined, text: string): Failure {
  if (status === 402 || OUT_OF_CREDIT.test(text)) return "usage_limit";
  if (status === undefined || status >= 500 || [408, 409, 429].includes(status)) return "transient";
  if (status === 413 || TOO_LONG.test(text)) return "too_long";
  // OpenRouter answers 403 for one flagged prompt, too.
  return [401, 403, 404].includes(status) && !/moderation|flagged/i.test(text)
    ? "fatal"
    : "rejected";
}
