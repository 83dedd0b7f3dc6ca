/**
 * A map against a service that allows 60 requests a minute.
 * @module
 */

import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { ModelRequest, Respond } from "../../lib/loopback/exchange.ts";
import { refusalOf } from "../../tests/support/refusals.ts";
import type { RateLimit } from "./rate_limits.ts";
import { isRoot } from "./model.ts";
import type { Workload } from "./workloads.ts";

const ITEMS = 10_000;
const LATENCY_MS = 1000;

/** The items are long enough to go in 100 calls, of a second each. */
export function limitedMap(title: string, newLimit: () => RateLimit): Workload {
  const code = `items = [f"{n} " + "some words " * 6 for n in range(${ITEMS})]
value = sum(await llm_map(items, "Give its number.", {"type": "integer"}))`;
  return {
    title,
    inputName: "empty.txt",
    prepare: (path) => (writeFileSync(path, "-"), ITEMS * (ITEMS - 1) / 2),
    script: { root: () => [code], around: (root) => limitedModel(root, newLimit()) },
  };
}

function limitedModel(root: Respond, waitFor: RateLimit): Respond {
  return async (request, signal) => {
    const waitMs = waitFor(performance.now());
    if (waitMs > 0) {
      return refusalOf(
        { failure: "rate_limit", retryAfterSeconds: Math.ceil(waitMs / 1000) },
        request,
      );
    }
    if (isRoot(request)) return await root(request, signal);
    await sleep(LATENCY_MS, null, { signal });
    return request.messages.at(-1)!.text.match(/^\d{3}\|\d+/gm)!.join("\n");
  };
}

/** A request that was refused is sent again as it was. */
export function percentRefused(requests: ModelRequest[]): number {
  return 100 * (1 - new Set(requests.map(({ body }) => body)).size / requests.length);
}
