/**
 * The errors that OpenAI's two protocols share.
 * @module
 */

import type { Refusal } from "../exchange.ts";
import { type Protocol, RESET_SECONDS, resetTime } from "./protocol.ts";

const ERRORS: Record<Refusal, [code: string, message: string]> = {
  rejected: ["invalid_request_error", "The request is not valid"],
  too_long: ["context_length_exceeded", "Your input exceeds the context window of this model"],
  unauthorized: ["invalid_api_key", "Incorrect API key provided"],
  rate_limit: ["rate_limit_exceeded", "Rate limit reached"],
  usage_limit: ["usage_limit_reached", "The usage limit has been reached"],
  overloaded: ["server_error", "The service is overloaded"],
};

export const refuse: Protocol["refuse"] = (refusal) => {
  const [code, message] = ERRORS[refusal];
  const error = { type: code, code, message };
  if (refusal !== "usage_limit") return { body: { error } };
  return {
    body: { error: { ...error, resets_at: resetTime() } },
    headers: { "retry-after": String(RESET_SECONDS) },
  };
};
