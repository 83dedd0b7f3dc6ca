// The wordings are those of the providers' errors and of the CLIs' own messages.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { classify } from "../../lib/models/classify.ts";
import { withoutEcho } from "../../lib/models/echo.ts";

const GOOGLE_QUOTA = "You exceeded your current quota, please check your plan and billing " +
  "details. For more information on this error, head to: " +
  "https://ai.google.dev/gemini-api/docs/rate-limits.";

/** By kind: who says it, the HTTP status if we get one, the text, and the wait in seconds. */
const WORDINGS = {
  rate_limit: [
    [
      "OpenAI",
      429,
      "Rate limit reached for gpt-5 on tokens per min (TPM): Limit 30000, Used 29000. Please try again in 20s.",
      20,
    ],
    ["OpenAI", 429, "Rate limit reached for gpt-5. Please try again in 250ms.", 0.25],
    ["Groq", 429, "Rate limit reached for model `llama`. Please try again in 1m2.5s.", 62.5],
    [
      "Azure",
      429,
      "Requests have exceeded token rate limit of your current pricing tier. Please retry after 6 seconds.",
      6,
    ],
    [
      "Google",
      429,
      `${GOOGLE_QUOTA} Quota exceeded for metric: requests, limit: 10 Please retry in 12.3s.`,
      12.3,
    ],
    [
      "Google",
      429,
      `${GOOGLE_QUOTA} {"quotaId":"GenerateRequestsPerMinutePerProject"},{"retryDelay": "5s"}`,
      5,
    ],
    ["Google", 429, "No capacity available for model gemini-3.1-pro-preview on the server"],
    ["Bedrock", 429, "Too many tokens, please wait before trying again."],
    ["Anthropic", 529, "Overloaded"],
    ["Anthropic, in mid-stream", undefined, '{"type":"overloaded_error","message":"Overloaded"}'],
    ["llama.cpp", 500, "Context size has been exceeded."],
    ["llama.cpp", 503, "Loading model"],
    ["a header", 429, '{"retry-after":"30"}', 30],
    ["a header", 429, '{"retry-after-ms":"1500","retry-after":"2"}', 1.5],
    ["a header on a 502", 502, '{"retry-after":"7"}', 7],
    ["claude", undefined, "API Error: Request rejected (429) · Rate limited"],
    [
      "claude",
      undefined,
      "API Error: Server is temporarily limiting requests (not your usage limit)",
    ],
    ["codex", undefined, "exceeded retry limit, last status: 429 Too Many Requests"],
    ["codex", undefined, "Selected model is at capacity. Please try a different model."],
    [
      "codex",
      undefined,
      "We’re currently experiencing high demand, which may cause temporary errors.",
    ],
    ["gemini", undefined, `[API Error: ${GOOGLE_QUOTA} Please retry in 12s.]`, 12],
    [
      "gemini",
      undefined,
      "You have exhausted your capacity on this model. Your quota will reset after 2s.",
      2,
    ],
  ],
  usage_limit: [
    ["OpenAI", 429, "You exceeded your current quota, please check your plan and billing details."],
    [
      "Google",
      429,
      `${GOOGLE_QUOTA} Quota exceeded for metric: requests, limit: 0 Please retry in 12s.`,
      12,
    ],
    [
      "Google",
      429,
      `${GOOGLE_QUOTA} {"quotaId":"GenerateRequestsPerDayPerProjectPerModel-FreeTier"}`,
    ],
    ["Anthropic", 400, "Your credit balance is too low to access the Anthropic API."],
    ["OpenRouter", 402, "This request requires more credits, or fewer max_tokens."],
    ["OpenRouter", 429, "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock more."],
    ["a header", 429, '{"retry-after":"3600"}', 3600],
    ["claude", undefined, "You've hit your 5-hour limit · resets 10:47am (UTC)"],
    ["claude", undefined, "You're out of extra usage · resets 3pm"],
    ["claude", undefined, "Credit balance is too low"],
    ["codex", undefined, "You’ve hit your usage limit. Try again at 9:48 AM."],
    ["codex", undefined, "Your workspace is out of credits. Add credits to continue."],
    ["codex", undefined, "You hit your spend cap set in your workspace."],
    ["codex", undefined, "Quota exceeded. Check your plan and billing details."],
    ["gemini", undefined, "You have exhausted your daily quota on this model."],
    [
      "gemini",
      undefined,
      "You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.",
      7384,
    ],
  ],
  too_long: [
    ["OpenAI", 400, "Your input exceeds the context window of this model."],
    [
      "OpenAI",
      429,
      "Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 45000. Visit https://platform.openai.com/account/rate-limits to learn more.",
    ],
    ["Anthropic", 400, "prompt is too long: 213462 tokens > 200000 maximum"],
    [
      "Google",
      400,
      "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
    ],
    [
      "xAI",
      400,
      "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
    ],
    ["Groq", 400, "Please reduce the length of the messages or completion."],
    [
      "llama.cpp",
      400,
      "request (5012 tokens) exceeds the available context size (4096 tokens), try increasing it",
    ],
    ["a proxy", 413, "<html>Request Entity Too Large</html>"],
    ["codex", undefined, "Codex ran out of room in the model's context window."],
  ],
  fatal: [
    ["OpenAI", 401, "Incorrect API key provided"],
    ["Google", 400, "API key not valid. Please pass a valid API key."],
    ["OpenRouter", 400, "gpt-x is not a valid model ID"],
    ["Ollama", 404, 'model "qwen" not found, try pulling it first'],
    ["Deno", undefined, "client error (Connect): invalid peer certificate: UnknownIssuer"],
    ["claude", undefined, "Not logged in · Please run /login"],
    ["codex", undefined, "unexpected status 401 Unauthorized"],
    [
      "codex",
      undefined,
      "Your access token could not be refreshed. Please log out and sign in again.",
    ],
    [
      "codex",
      undefined,
      "The 'gpt-5.5' model is not supported when using Codex with a ChatGPT account.",
    ],
  ],
  transient: [
    ["OpenAI", 500, "The server had an error while processing your request."],
    ["a proxy", 502, "<html>Bad Gateway</html>"],
    ["codex", undefined, "stream disconnected before completion"],
    ["Node.js", undefined, "Error: connect ECONNREFUSED 127.0.0.1:1"],
  ],
  rejected: [
    ["OpenAI", 400, "Unsupported value: 'temperature' does not support 0 with this model."],
    ["OpenRouter", 403, 'This model requires moderation. Your input was flagged for "violence".'],
  ],
};

for (const [failure, rows] of Object.entries(WORDINGS)) {
  Deno.test(`the providers' wordings of ${failure} are known, with the wait that they ask for`, () => {
    for (const [who, status, text, seconds] of rows) {
      const { failure: found, retryAfterMs } = classify(text, status) ?? {};
      assert.deepEqual(
        [found, retryAfterMs],
        [failure, seconds && seconds * 1000],
        `${who}: ${text}`,
      );
    }
  });
}

Deno.test("a Retry-After date is a wait until then", () => {
  const date = new Date(Date.now() + 90_000).toUTCString();
  const { retryAfterMs } = classify(`{"retry-after":"${date}"}`, 429);
  assert.ok(retryAfterMs > 60_000 && retryAfterMs <= 90_000, `${retryAfterMs}`);
});

Deno.test("a crash that says nothing of a service has no known kind", () => {
  assert.equal(classify('File "x.py", line 401\nKeyError: 429'), undefined);
});

const ROWS = Object.values(WORDINGS).flat();
const asked = (text) => [{ role: "user", text }];

Deno.test("data that an error quotes never decides its kind", async () => {
  const items = fc.array(fc.constantFrom(...ROWS.map(([, , text]) => text)), { minLength: 1 });
  const quoting = fc.constantFrom(String, JSON.stringify);
  await fc.assert(
    fc.property(items, quoting, (items, quote) => {
      const prompt = `Label each of these lines as good or bad.\n${items.join("\n")}`;
      const crash = withoutEcho(`panic on ${quote(prompt)}`, asked(prompt), "printed");
      assert.equal(classify(crash), undefined);
      const refusal = withoutEcho(`Bad value ${quote(prompt)}`, asked(prompt), "reported");
      assert.equal(classify(refusal, 400).failure, "rejected");
    }),
    { seed: 7, numRuns: 100 },
  );
});

Deno.test("a service's own error keeps its kind when the data holds the same words", () => {
  const log = asked(ROWS.map(([, , text]) => `12:00 ERROR ${text}`).join("\n"));
  for (const [, status, text] of ROWS) {
    assert.deepEqual(classify(withoutEcho(text, log, "reported"), status), classify(text, status));
  }
});
