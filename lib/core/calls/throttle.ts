/**
 * Keeps the calls to one service within its rate limit. When the service refuses one, all of them
 * pause. They start again one at a time, and speed up for as long as they succeed.
 * @module
 */

import { waitIn } from "./slots.ts";

/** Permission for one attempt. Disposing of it makes room for the next. */
export interface Permit extends Disposable {
  succeeded(): void;
  /** Gives the length of the pause, if this refusal has started one. */
  refused(retryAfterMs?: number): number | undefined;
}

/** For a service that does not say how long to wait. */
const BACKOFF = { firstMs: 1000, factor: 3 };
const MINUTE_MS = 60_000;
/** A service that asks for no wait at all must not be asked in a tight loop. */
const SHORTEST_PAUSE_MS = 250;
/** Fewer successes than this between pauses, several times over, show a steady rate to keep to. */
const SHORT_ROUND = { successes: 10, times: 2 };
/** The spacing starts a little above the rate that was seen, and is gone after this many calls. */
const SPACING = { margin: 1.05, calls: 60 };

export class Throttle {
  readonly #urgent = new Set<() => void>();
  readonly #ordinary = new Set<() => void>();
  #timer?: ReturnType<typeof setTimeout>;
  #inFlight = 0;
  #concurrency = Infinity;
  /** Up to here, each success adds one to the concurrency. Beyond it, growth is slower. */
  #safeConcurrency = Infinity;
  /** No attempt starts before this time. */
  #nextStart = 0;
  #spacingMs = 0;
  /** The current round: the time from the end of one pause to the start of the next. */
  #round = { start: 0, successes: 0 };
  #shortRounds = 0;
  /** When the current minute's first successful attempt was answered. */
  #minuteStart = -Infinity;
  /** The pauses since the last success. */
  #streak = { since: 0, pauses: 0 };

  /** How long the service has refused every call. */
  get refusedForMs(): number {
    return this.#streak.pauses > 0 ? performance.now() - this.#streak.since : 0;
  }

  /** Rejects with the signal's reason if it aborts first. */
  async admit(signal: AbortSignal, { urgent = false } = {}): Promise<Permit> {
    const admitted = waitIn(urgent ? this.#urgent : this.#ordinary, signal);
    this.#startWaiting();
    await admitted.catch((reason) => {
      this.#startWaiting();
      throw reason;
    });
    return this.#permit(this.#round);
  }

  /** An attempt from before the last pause says nothing about how the service is now. */
  #permit(round: object): Permit {
    return {
      succeeded: () => void (round === this.#round && this.#speedUp()),
      refused: (retryAfterMs) => {
        if (round === this.#round) return this.#pause(retryAfterMs);
        this.#nextStart = Math.max(this.#nextStart, performance.now() + (retryAfterMs ?? 0));
      },
      [Symbol.dispose]: () => {
        this.#inFlight--;
        this.#startWaiting();
      },
    };
  }

  #startWaiting(): void {
    clearTimeout(this.#timer);
    while (this.#inFlight + 1 <= this.#concurrency) {
      const [start] = this.#urgent.size > 0 ? this.#urgent : this.#ordinary;
      if (!start) return;
      const now = performance.now();
      if (now < this.#nextStart) {
        this.#timer = setTimeout(() => this.#startWaiting(), Math.ceil(this.#nextStart - now));
        return;
      }
      const share = SPACING.margin - (this.#round.successes / SPACING.calls) ** 2;
      if (share <= 0) this.#spacingMs = 0;
      this.#nextStart = now + this.#spacingMs * share;
      this.#inFlight++;
      start();
    }
  }

  #speedUp(): void {
    const now = performance.now();
    if (now >= this.#minuteStart + MINUTE_MS) this.#minuteStart = now;
    this.#round.successes++;
    this.#streak.pauses = 0;
    this.#concurrency += this.#concurrency < this.#safeConcurrency ? 1 : 1 / this.#concurrency;
  }

  #pause(retryAfterMs?: number): number {
    const now = performance.now();
    if (this.#streak.pauses === 0) this.#streak.since = now;
    const pauseMs = Math.max(SHORTEST_PAUSE_MS, retryAfterMs ?? this.#backoff(now));
    this.#streak.pauses++;

    const { start, successes } = this.#round;
    if (successes > 0) {
      this.#shortRounds = successes < SHORT_ROUND.successes ? this.#shortRounds + 1 : 0;
    }
    if (successes > 0 && this.#shortRounds >= SHORT_ROUND.times) {
      const seen = (now + pauseMs - start) / successes;
      // The cap keeps refusals that come at random, as in an overload, from slowing us without end.
      this.#spacingMs = Math.min(seen, Math.max(pauseMs, this.#spacingMs));
    }
    if (successes > 0 || this.#concurrency === Infinity) this.#safeConcurrency = this.#inFlight - 1;
    this.#concurrency = 1;
    this.#nextStart = now + pauseMs;
    this.#round = { start: this.#nextStart, successes: 0 };
    return pauseMs;
  }

  /** Most limits are for a minute, so no pause runs past the end of one. */
  #backoff(now: number): number {
    const restOfMinute = this.#minuteStart + MINUTE_MS - now;
    const growing = BACKOFF.firstMs * BACKOFF.factor ** this.#streak.pauses;
    return Math.min(growing, restOfMinute > 0 ? restOfMinute : MINUTE_MS);
  }
}
