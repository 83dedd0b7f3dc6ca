/**
 * A time limit that can be paused. It counts in short ticks, so that a machine which sleeps, or a
 * process that is stopped, loses one tick and not the whole limit.
 * @module
 */

const TICK_MS = 250;
/** A tick that took longer than this was not spent running. */
const LONGEST_TICK_MS = 1000;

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
    if (!this.#onExpiry) return;
    this.#running ??= {
      since: performance.now(),
      timer: setTimeout(() => (this.pause(), this.run()), Math.min(this.#leftMs, TICK_MS)),
    };
  }

  pause(): void {
    if (!this.#running) return;
    clearTimeout(this.#running.timer);
    this.#leftMs -= Math.min(performance.now() - this.#running.since, LONGEST_TICK_MS);
    this.#running = undefined;
    if (this.#leftMs > 0) return;
    const onExpiry = this.#onExpiry;
    this.#onExpiry = undefined;
    onExpiry?.();
  }
}
