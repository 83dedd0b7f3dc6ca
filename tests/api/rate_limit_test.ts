// Limits that last minutes run on a clock of the test's own, through the real path of a call.
import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { Calls } from "../../lib/core/calls/calls.ts";
import { Stop } from "../../lib/core/errors.ts";
import { Mask } from "../../lib/core/mask.ts";
import { ModelError } from "../../lib/core/model.ts";
import { usageOf } from "../../lib/core/usage.ts";
import { perMinute, tokenBucket } from "../../scripts/bench/rate_limits.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  mapping,
  repl,
} from "../support/mod.ts";

/** Runs `work` while time jumps from each timer to the next. */
async function onFakeClock(work) {
  const real = { setTimeout, clearTimeout };
  const timers = new Set();
  let [now, isDone] = [0, false];
  performance.now = () => now;
  globalThis.setTimeout = (run, ms) => {
    const timer = { run, at: now + ms };
    return timers.add(timer), timer;
  };
  globalThis.clearTimeout = (timer) => timers.delete(timer);
  const result = work().finally(() => isDone = true);
  result.catch(() => {});
  while (await settle(), !isDone) {
    const next = [...timers].reduce((first, timer) => timer.at < first.at ? timer : first);
    timers.delete(next);
    now = next.at;
    next.run();
  }
  Object.assign(globalThis, real);
  delete performance.now;
  return await result;
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `waitFor(now)` admits a request with 0, or gives the wait. One call for each of `services`. */
function callAll(services, waitFor, { tellsWait = true, latencyMs = 1000 } = {}) {
  return onFakeClock(async () => {
    const limits = { max_concurrency: 8, api_max_retries: 1, api_timeout_ms: 600_000 };
    const budget = { max_money_spent: 2, max_completion_tokens: 1e9 };
    const calls = new Calls({ ...limits, ...budget }, new Mask(), []);
    const requests = [];
    const reply = (service) => async () => {
      const request = { service, at: performance.now(), wait: waitFor(performance.now(), service) };
      requests.push(request);
      await sleep(request.wait ? 50 : latencyMs);
      if (!request.wait) return { text: "ok", usage: usageOf() };
      const retryAfterMs = tellsWait ? Math.ceil(request.wait / 1000) * 1000 : undefined;
      throw new ModelError("rate_limit", "Slow down", { retryAfterMs });
    };
    const results = await Promise.allSettled(services.map((service) =>
      calls.make({
        kind: "map",
        model: { name: service, service },
        chat: { reply: reply(service) },
        history: [{ role: "user", text: "x" }],
        promptTokens: 1,
        emit() {},
        signal: new AbortController().signal,
      })
    ));
    const errors = results.flatMap(({ reason }) => reason ?? []);
    return { requests, errors, ms: performance.now() };
  });
}

/** The time that the calls take when each is sent at the first moment that the limit allows. */
function idealMs(count, waitFor, latencyMs) {
  const starts = [];
  for (let now = 0; starts.length < count;) {
    now = Math.max(now, (starts.at(-8) ?? -latencyMs) + latencyMs);
    const wait = waitFor(now);
    if (wait) now += wait;
    else starts.push(now);
  }
  return starts.at(-1) + latencyMs;
}

const LIMITS = { "a window": () => perMinute(60), "a bucket": () => tokenBucket(60) };

for (const [kind, limit] of Object.entries(LIMITS)) {
  for (const tellsWait of [true, false]) {
    Deno.test(`calls keep close to the limit of ${kind}, ${tellsWait ? "with" : "without"} Retry-After`, async () => {
      for (const [count, latencyMs] of [[100, 1000], [300, 1000], [300, 5000]]) {
        const { requests, errors, ms } = await callAll(Array(count).fill("a"), limit(), {
          tellsWait,
          latencyMs,
        });
        const slowdown = ms / idealMs(count, limit(), latencyMs);
        const refused = 1 - count / requests.length;
        assert.deepEqual(errors, []);
        assert.ok(slowdown <= 1.15 && refused < 0.1, `${count} calls: ${slowdown}, ${refused}`);
      }
    });
  }
}

Deno.test("a pause holds every call to its service, and none to another", async () => {
  const waitFor = (now, service) =>
    service === "a" && now >= 1000 && now < 21_000 ? 21_000 - now : 0;
  const { requests, errors } = await callAll([..."aaaa", ..."b".repeat(40)], waitFor);
  const during = requests.filter(({ at }) => at > 1050 && at < 21_000);
  assert.deepEqual([errors, [...new Set(during.map(({ service }) => service))]], [[], ["b"]]);
});

Deno.test("after an outage, the calls are soon as many at once as before", async () => {
  const waitFor = (now) => now > 3000 && now < 40_000 ? 1 : 0;
  const { requests, errors } = await callAll(Array(100).fill("a"), waitFor, { tellsWait: false });
  assert.deepEqual(errors, []);
  assert.ok(requests.at(-1).at - requests.at(-8).at <= 1000);
});

Deno.test("a service that refuses everything stops the run, but only after some minutes", async () => {
  const { requests, errors, ms } = await callAll(Array(20).fill("a"), () => 1, {
    tellsWait: false,
  });
  assert.ok(errors.length === 20 && errors.every((error) => error instanceof Stop));
  assertMentions(errors[0].message, "minutes", "Slow down");
  assert.ok(ms >= 300_000 && ms < 400_000 && requests.length < 15, `${ms} ms, ${requests.length}`);
});

const saying = (message) => ({ status: 429, body: { error: { message } } });

Deno.test("a map outlasts more refusals than api_max_retries, and the user is told of the wait", async () => {
  let refusals = 5;
  const answer = mapping(() => 1);
  const run = await fastRlm(["q"], {
    model: repl(`FINAL(sum(await llm_map(list(map(str, range(900))), "x", {"type": "integer"})))`),
    ask: (request) => refusals-- > 0 ? saying("Please try again in 100ms.") : answer(request),
  });
  assertAnswer(run, 900);
  assertMentions(run.stderr, /Waiting .* for 127\.0\.0\.1:\d+.*try again in 100ms/);
});

Deno.test("a wait of an hour stops the run at once, ready to resume", async () => {
  const run = await fastRlm(["q"], { model: saying("Please try again in 1h2m.") });
  assertExit(run, 3);
  assertMentions(run.stderr, "It resets at", "resume");
});
