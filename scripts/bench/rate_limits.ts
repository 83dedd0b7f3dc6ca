/**
 * The two ways in which services count requests against a limit for a minute.
 * @module
 */

/** Admits a request that comes at `now` and gives 0, or gives the milliseconds to wait. */
export type RateLimit = (now: number) => number;

const MINUTE_MS = 60_000;

/** At most `count` requests in any minute. */
export function perMinute(count: number): RateLimit {
  const admitted: number[] = [];
  return (now) => {
    const wait = Math.max(0, (admitted.at(-count) ?? -Infinity) + MINUTE_MS - now);
    if (wait === 0) admitted.push(now);
    return wait;
  };
}

/** An allowance of `count` requests, which refills steadily over a minute. */
export function tokenBucket(count: number): RateLimit {
  const refillMs = MINUTE_MS / count;
  let fullAt = -Infinity;
  return (now) => {
    const wait = Math.max(0, fullAt + refillMs - MINUTE_MS - now);
    if (wait === 0) fullAt = Math.max(fullAt, now) + refillMs;
    return wait;
  };
}
