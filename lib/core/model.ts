/**
 * What the loop needs from a back end. A back end makes one attempt and reports what happened:
 * retries, timeouts, budgets and the log belong to `calls.ts`.
 * @module
 */

import type { Usage } from "./usage.ts";

export interface Image {
  /** Such as `image/png`. */
  mediaType: string;
  base64: string;
}

export interface Message {
  role: "user" | "assistant";
  text: string;
  /** Only in a plain call, to a model that `takesImages`. They go before the text. */
  images?: Image[];
}

export interface Reply {
  /** May be empty; the caller then asks again. */
  text: string;
  reasoning?: string;
  /** The id of the model that answered, which may not be the one that was asked for. */
  model?: string;
  usage: Usage;
  /**
   * The prompt tokens that were written to a cache. They cost more, so an estimated price needs
   * them.
   */
  cacheWriteTokens?: number;
  /** The reply stopped at the model's output limit. */
  truncated: boolean;
  /** Why the run must start no further call. This reply is paid for, and still counts. */
  stopReason?: string;
}

export interface ChatOptions {
  /** Never empty. */
  system: string;
  /** `plain` is one completion with no REPL: its history is a single message. */
  role: "root" | "child" | "plain";
}

export interface Chat extends AsyncDisposable {
  /**
   * Gets the whole history, which starts and ends with a user message. When `signal` aborts, the
   * work ends and the promise rejects with the signal's reason. Other failures are `ModelError`s.
   */
  reply(history: readonly Message[], signal: AbortSignal): Promise<Reply>;
}

export interface Model extends AsyncDisposable {
  /** As the user wrote it, such as `cli:claude-code?model=sonnet`. */
  readonly name: string;
  /** Equal for models that share a service, and so its rate limit. Fit to show to the user. */
  readonly service: string;
  /** The back end can send images. The model behind it may still refuse the call. */
  readonly takesImages?: boolean;
  /** Wins over `api_timeout_ms`. */
  readonly timeoutMs?: number;
  open(options: ChatOptions): Chat;
}

export type Failure =
  /** Worth another try: a cut stream, a timeout, a server's error. */
  | "transient"
  /** The service is overloaded, or asks for a wait. It does not use up `api_max_retries`. */
  | "rate_limit"
  /** The history does not fit the model's window. */
  | "too_long"
  /** This very request can never succeed, but another may. */
  | "rejected"
  /** Nothing tells why, as when a CLI crashes. The call fails, and a resume tries it again. */
  | "unknown"
  /** The plan's allowance is spent. Stops the run; the message says when it resets. */
  | "usage_limit"
  /** No request can be trusted to succeed: no login, an unknown model, native tool use. */
  | "fatal";

export interface ModelErrorOptions extends ErrorOptions {
  /** What the failed attempt was charged. */
  usage?: Usage;
  retryAfterMs?: number;
}

export class ModelError extends Error {
  override name = "ModelError";
  usage?: Usage;
  readonly retryAfterMs?: number;

  constructor(readonly failure: Failure, message: string, options: ModelErrorOptions = {}) {
    super(message, options);
    this.usage = options.usage;
    this.retryAfterMs = options.retryAfterMs;
  }
}
