/**
 * What the API back ends share: they keep no state, and they fail in HTTP's terms.
 * @module
 */

import { messageOf } from "../../core/errors.ts";
import {
  type ChatOptions,
  type Message,
  type Model,
  ModelError,
  type Reply,
} from "../../core/model.ts";
import { quote } from "../../core/secrets.ts";
import { classify, resetNote } from "../classify.ts";
import { asText } from "../cli/match.ts";
import { withoutEcho } from "../echo.ts";
import type { ApiPlan } from "./plan.ts";

export type Send = (
  history: readonly Message[],
  options: ChatOptions,
  signal: AbortSignal,
) => Promise<Reply>;

/** The one path for calls has the timeout and the retries. */
export const CLIENT_OPTIONS = { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" } as const;

export function apiModel(plan: ApiPlan, send: Send): Model {
  return {
    name: plan.label,
    service: new URL(plan.baseUrl).host,
    open: (options) => ({
      reply: (history, signal) =>
        send(history, options, signal).catch((error) => {
          signal.throwIfAborted();
          throw error instanceof ModelError ? error : toModelError(error, history, plan);
        }),
      async [Symbol.asyncDispose]() {},
    }),
    async [Symbol.asyncDispose]() {},
  };
}

/** Both official clients give their errors this shape. With no status, the connection failed. */
export interface HttpError extends Error {
  status?: number;
  headers?: Headers;
  /** From the body. OpenRouter keeps the provider's own words under `metadata`. */
  error?: { code?: unknown; type?: unknown; details?: unknown; metadata?: { raw?: unknown } };
}

function toModelError(error: HttpError, request: readonly Message[], plan: ApiPlan): ModelError {
  const { code, type, details, metadata } = error.error ?? {};
  const said = [...causesOf(error), metadata?.raw].filter(Boolean).map(asText).join(": ");
  const waits = ["retry-after-ms", "retry-after"].map((name) => [name, error.headers?.get(name)]);
  const text = [
    withoutEcho(said.replace(/^\d{3} /, ""), request, "reported"),
    JSON.stringify({
      ...Object.fromEntries(waits.filter(([, wait]) => wait)),
      code,
      type,
      details,
    }),
  ].join("\n");
  const diagnosis = classify(text, error.status) ?? { failure: "transient" };
  const advice = {
    login: plan.loginHint,
    model: "Check the model's id and the base URL.",
    certificate: "To trust your own certificate authority, set DENO_CERT to its PEM file.",
  };
  const message = [
    `${plan.label} at ${new URL(plan.baseUrl).host}:`,
    quote(said, plan.key ? [plan.key] : []),
    diagnosis.fault ? advice[diagnosis.fault] : resetNote(diagnosis),
  ];
  return new ModelError(diagnosis.failure, message.filter(Boolean).join(" "), diagnosis);
}

/** A failed connection gives its reason two causes down. */
function causesOf(error: unknown): string[] {
  const cause = error instanceof Error && error.cause;
  return [messageOf(error).replace(/\.$/, cause ? "" : "."), ...cause ? causesOf(cause) : []];
}
