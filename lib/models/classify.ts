/**
 * Says what kind of failure a service or a CLI has reported, and how long it asks us to wait. Every
 * back end uses this one table.
 * @module
 */

import type { Failure } from "../core/model.ts";

export interface Diagnosis {
  failure: Failure;
  /** What the user has to put right. Each back end has its own advice for it. */
  fault?: "login" | "model" | "certificate";
  retryAfterMs?: number;
}

interface Rule extends Diagnosis {
  /** The rule applies if the status is one of these, or if the text has the wording. */
  statuses?: number[];
  wording?: RegExp;
}

/** Asked to wait any longer, we take the plan's allowance for spent. */
const LONGEST_WAIT_MS = 10 * 60_000;

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

/** The first that applies wins. No wording is a lone word, which `withoutEcho` could not remove. */
const RULES: Rule[] = [
  { failure: "rejected", wording: anyOf("requires moderation", "(was|been) flagged") },
  {
    failure: "usage_limit",
    statuses: [402],
    wording: anyOf(
      "(?<!not your )usage.limit",
      "(hit|reached) your (?!.*rate limit).{0,40}(limit|cap)",
      "out of (extra )?(usage|credits)",
      "(requires?|needs?|include) (extra usage|usage credits)|spend(ing)?.(limit|cap)",
      "disabled (for|by) your (org|admin)",
      "credit balance|insufficient.(quota|balance|credits)|^quota exceeded\\.",
      "daily quota|(requests|tokens|models).?per.?day|limit: 0\\b",
      // Google words a limit per minute in the same way, but goes on to say so.
      "current quota(?![^]*(retry|rate-limits))",
    ),
  },
  // llama.cpp's calls share one window, which they have filled together. Fewer at once will fit.
  { failure: "rate_limit", wording: anyOf("^context size has been exceeded") },
  {
    failure: "too_long",
    statuses: [413],
    wording: anyOf(
      "context.(length|window|size)|maximum (prompt|model) length|input token count",
      "(prompt|input|request).(is.)?too.(long|large)",
      "reduce the length|too many tokens(?!, please wait)",
    ),
  },
  {
    failure: "rate_limit",
    statuses: [429, 503, 529],
    wording: anyOf(
      "rate.?limit(ed|.reached|.exceeded|.error)|too many requests|resource.(has been )?exhausted",
      "current quota|limiting requests|exhausted your capacity",
      "^overloaded|(is|are|currently) overloaded|overloaded.error",
      "at capacity|no capacity|capacity is unavailable|high demand",
    ),
  },
  {
    failure: "fatal",
    fault: "certificate",
    wording: anyOf("(peer|self.signed|issuer|verify the first) certificate", "certificate verif"),
  },
  {
    failure: "fatal",
    fault: "login",
    statuses: [401, 403],
    wording: anyOf(
      "401 unauthori[sz]ed|authentication.(error|failed|required)|failed to authenticate",
      "not logged in|(log|sign) ?in again|no_credential|could not be refreshed",
      "(invalid|incorrect).(api.key|credentials)|api key (is )?(missing|not valid)",
    ),
  },
  {
    failure: "fatal",
    fault: "model",
    statuses: [404],
    wording: anyOf("model.?not.?found", "not a valid model", "model is not supported"),
  },
  {
    failure: "transient",
    statuses: [408, 409],
    wording: anyOf(
      "timed out|request.timeout|stream disconnected|fetch failed",
      "connection.(error|failed|refused|reset)|\\w ?(ECONN|ENOTFOUND|EAI_AGAIN)",
    ),
  },
];

const STATUS = /(?:status(?:.?code)?|\bcode|\berror|\bhttp)\W{1,4}([45]\d\d)\b/i;

/**
 * `text` is all that was said, headers included, after `withoutEcho`. Undefined if neither it nor
 * the status tells the kind.
 */
export function classify(text: string, httpStatus?: number): Diagnosis | undefined {
  const status = httpStatus ?? Number(text.match(STATUS)?.[1] ?? 0);
  const { failure = kindOfStatus(status), fault } =
    RULES.find(({ statuses, wording }) => statuses?.includes(status) || wording?.test(text)) ?? {};
  const retryAfterMs = waitIn(text);
  const asksToWait = retryAfterMs !== undefined && [undefined, "transient"].includes(failure);
  if (failure !== "rate_limit" && !asksToWait) return failure && { failure, fault, retryAfterMs };
  const isSpent = retryAfterMs !== undefined && retryAfterMs > LONGEST_WAIT_MS;
  return { failure: isSpent ? "usage_limit" : "rate_limit", retryAfterMs };
}

function kindOfStatus(status: number): Failure | undefined {
  return status >= 500 ? "transient" : status >= 400 ? "rejected" : undefined;
}

const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000 };
const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|mil|s|m|h)[a-z]*/gi;
const SPOKEN_WAIT = new RegExp(
  `(?:(?:again|retry|resets?) (?:in|after)|retry.?delay)\\W+((?:${AMOUNT.source} ?)+)`,
  "i",
);

/** In milliseconds, from a `Retry-After` header or from words such as "try again in 1m20s". */
export function waitIn(text: string): number | undefined {
  const [, inMs, number] = text.match(/retry-after(-ms)?\W+(\d+(?:\.\d+)?)/i) ?? [];
  if (number) return Number(number) * (inMs ? 1 : 1000);
  const [, date, epochMs] = text.match(/retry-after\W+(\w{3}, .{20} GMT)|\bnext: (\d{13})/i) ?? [];
  const time = date ? Date.parse(date) : Number(epochMs);
  if (time) return Math.max(0, time - Date.now());
  const amounts = text.match(SPOKEN_WAIT)?.[1]?.matchAll(AMOUNT);
  return amounts?.reduce((sum, [, n, unit]) => sum + Number(n) * UNIT_MS[unit!.toLowerCase()]!, 0);
}

/** Says when a spent allowance comes back, if the service has told us. */
export function resetNote({ failure, retryAfterMs = 0 }: Diagnosis): string | undefined {
  if (failure !== "usage_limit" || retryAfterMs <= LONGEST_WAIT_MS) return undefined;
  return `It resets at ${new Date(Date.now() + retryAfterMs).toISOString().slice(0, 16)} UTC.`;
}
