/**
 * What the API back ends share: they keep no state, and they fail in HTTP's terms.
 * @module
 */

import { messageOf } from "../../core/errors.ts";
import {
  type Chat,
  type ChatOptions,
  type Message,
  type Model,
  ModelError,
} from "../../core/model.ts";
import { quote } from "../../core/secrets.ts";
import { classify, resetNote } from "../classify.ts";
import { asText } from "../cli/match.ts";
import { withoutEcho } from "../echo.ts";
import type { ApiPlan } from "./plan.ts";

/** `open` gives the function that sends one chat's requests. */
export function apiModel(plan: ApiPlan, open: (options: ChatOptions) => Chat["reply"]): Model {
  return {
    name: plan.label,
    service: new URL(plan.baseUrl).host,
    takesImages: true,
    open(options) {
      const send = open(options);
      return {
        reply: (history, signal) =>
          send(history, signal).catch((error) => {
            signal.throwIfAborted();
            throw error instanceof ModelError ? error : toModelError(error, history, plan);
          }),
        async [Symbol.asyncDispose]() {},
      };
    },
    async [Symbol.asyncDispose]() {},
  };
}

/** The shape of both back ends' errors. With no status, the connection failed. */
interface HttpError extends Error {
  status?: number;
  headers?: Headers;
  error?: ErrorBody | ErrorBody[];
}

export interface ErrorBody {
  message?: string;
  code?: unknown;
  type?: unknown;
  details?: unknown;
  /** Where OpenRouter keeps the provider's own words. */
  metadata?: { raw?: unknown };
  /** Anthropic and Google nest one more level. */
  error?: ErrorBody;
}

function toModelError(error: HttpError, request: readonly Message[], plan: ApiPlan): ModelError {
  const [body] = [error.error].flat();
  const { message: own, code, type, details, metadata } = body?.error ?? body ?? {};
  const reasons = own ? [own, metadata?.raw] : causesOf(error);
  const said = reasons.filter(Boolean).map(asText).join(": ");
  const waits = ["retry-after-ms", "retry-after"].map((name) => [name, error.headers?.get(name)]);
  const text = [
    withoutEcho(said, request, "reported"),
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
  const status = own && error.status ? `${error.status} ` : "";
  const reason = status + quote(said, plan.key ? [plan.key] : []);
  const next = diagnosis.fault ? advice[diagnosis.fault] : resetNote(diagnosis);
  const message = `${plan.label} at ${new URL(plan.baseUrl).host}: ${reason}`;
  return new ModelError(diagnosis.failure, next ? `${message}\n${next}` : message, diagnosis);
}

/** A failed connection gives its reason two causes down. */
function causesOf(error: unknown): string[] {
  const cause = error instanceof Error && error.cause;
  return [messageOf(error).replace(/\.$/, cause ? "" : "."), ...cause ? causesOf(cause) : []];
}
