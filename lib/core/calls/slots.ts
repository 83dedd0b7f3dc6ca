/**
 * A limit on work in flight, with a queue that a waiter can jump or leave.
 * @module
 */

export class Slots {
  #free: number;
  readonly #urgent = new Set<() => void>();
  readonly #ordinary = new Set<() => void>();

  constructor(count: number) {
    this.#free = count;
  }

  /** Rejects with the signal's reason if it aborts first. Disposing of the slot frees it. */
  async take(signal: AbortSignal, { urgent = false } = {}): Promise<Disposable> {
    signal.throwIfAborted();
    if (this.#free > 0) this.#free--;
    else await waitIn(urgent ? this.#urgent : this.#ordinary, signal);
    return { [Symbol.dispose]: () => this.#release() };
  }

  #release(): void {
    const [next] = this.#urgent.size > 0 ? this.#urgent : this.#ordinary;
    if (next) next();
    else this.#free++;
  }
}

/** Joins a queue, and leaves it when it is called or `signal` aborts. */
export function waitIn(queue: Set<() => void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const leave = (): void => {
      queue.delete(leave);
      signal.removeEventListener("abort", leave);
      if (signal.aborted) reject(signal.reason);
      else resolve();
    };
    queue.add(leave);
    signal.addEventListener("abort", leave);
  });
}
