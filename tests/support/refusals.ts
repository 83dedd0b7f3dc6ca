// How each vendor words a refusal.
import type { Answer, ModelRequest } from "../../lib/loopback/exchange.ts";

export type Refusal =
  | "rejected"
  | "unauthorized"
  | "rate_limit"
  | "usage_limit"
  | "overloaded"
  | "too_long";

const STATUS: Record<Refusal, number> = {
  rejected: 400,
  too_long: 400,
  unauthorized: 401,
  rate_limit: 429,
  usage_limit: 429,
  overloaded: 503,
};

/** How long a spent plan takes to reset. */
const RESET_SECONDS = 3600;

function resetTime(): number {
  return Math.round(Date.now() / 1000) + RESET_SECONDS;
}

const OPENAI: Record<Refusal, [code: string, message: string]> = {
  rejected: ["invalid_request_error", "The request is not valid"],
  too_long: ["context_length_exceeded", "Your input exceeds the context window of this model"],
  unauthorized: ["invalid_api_key", "Incorrect API key provided"],
  rate_limit: ["rate_limit_exceeded", "Rate limit reached"],
  usage_limit: ["usage_limit_reached", "The usage limit has been reached"],
  overloaded: ["server_error", "The service is overloaded"],
};

const ANTHROPIC: Record<Refusal, [type: string, message: string]> = {
  rejected: ["invalid_request_error", "The request is not valid"],
  too_long: ["invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"],
  unauthorized: ["authentication_error", "Invalid authentication credentials"],
  rate_limit: ["rate_limit_error", "Rate limit reached"],
  usage_limit: ["rate_limit_error", "Usage limit reached"],
  overloaded: ["overloaded_error", "Overloaded"],
};

const GEMINI: Record<Refusal, [status: string, message: string]> = {
  rejected: ["INVALID_ARGUMENT", "The request is not valid"],
  too_long: ["INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens"],
  unauthorized: ["UNAUTHENTICATED", "Request had invalid authentication credentials"],
  rate_limit: ["RESOURCE_EXHAUSTED", "Rate limit reached"],
  usage_limit: ["RESOURCE_EXHAUSTED", "Quota exceeded"],
  overloaded: ["UNAVAILABLE", "The model is overloaded"],
};

const DAILY_QUOTA = {
  "@type": "type.googleapis.com/google.rpc.QuotaFailure",
  violations: [{ quotaId: "RequestsPerDay" }],
};

export function refusalOf(
  { failure, retryAfterSeconds }: { failure: Refusal; retryAfterSeconds?: number },
  { protocol }: ModelRequest,
): Answer {
  const { body, headers = {} } = protocol === "anthropic"
    ? anthropic(failure)
    : ["chat", "responses"].includes(protocol)
    ? openAi(failure)
    : gemini(failure);
  if (retryAfterSeconds !== undefined) headers["retry-after"] = String(retryAfterSeconds);
  return { status: STATUS[failure], body, headers };
}

type Wording = { body: unknown; headers?: Record<string, string> };

function openAi(refusal: Refusal): Wording {
  const [code, message] = OPENAI[refusal];
  const error = { type: code, code, message };
  if (refusal !== "usage_limit") return { body: { error } };
  return {
    body: { error: { ...error, resets_at: resetTime() } },
    headers: { "retry-after": String(RESET_SECONDS) },
  };
}

function anthropic(refusal: Refusal): Wording {
  const [type, message] = ANTHROPIC[refusal];
  const body = { type: "error", error: { type, message } };
  if (refusal !== "usage_limit") return { body };
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(resetTime()),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  };
  return { body, headers };
}

function gemini(refusal: Refusal): Wording {
  const [status, message] = GEMINI[refusal];
  const details = refusal === "usage_limit" ? [DAILY_QUOTA] : undefined;
  return { body: { error: { code: STATUS[refusal], status, message, details } } };
}
