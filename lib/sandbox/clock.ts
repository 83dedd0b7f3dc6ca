/**
 * A time limit that can be paused.
 * @module
 */

/** A longer delay makes a timer fire at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export function timerDelay(ms: number): number {
  return Math.min(Math.max(Math.ceil(ms), 0), LONGEST_DELAY_MS);
}

export class Clock {
  #leftMs: number;
  #onExpiry: (() => void) | undefined;
  #running: { since: number; timer: ReturnType<typeof setTimeout> } | undefined;

  /** Starts running. `onExpiry` is called once at most. */
  constructor(limitMs: number, onExpiry: () => void) {
    this.#leftMs = limitMs;
    this.#onExpiry = onExpiry;
    this.run();
  }

  run(): void {
    this.#running ??= {
      since: performance.now(),
      timer: setTimeout(() => this.#expire(), timerDelay(this.#leftMs)),
    };
  }

  pause(): void {
    if (!this.#running) return;
    clearTimeout(this.#running.timer);
    this.#leftMs -= performance.now() - this.#running.since;
    this.#running = undefined;
    // Many short runs can use the time up without a timer ever firing.
    if (this.#leftMs <= 0) this.#expire();
  }

  #expire(): void {
    const onExpiry = this.#onExpiry;
    this.#onExpiry = undefined;
    onExpiry?.();
  }
}
