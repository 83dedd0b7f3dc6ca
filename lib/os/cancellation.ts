/**
 * Carries abort signals from one thread to another, by giving each call a number.
 * @module
 */

/** The calling end. Calls that are cancelled together arrive together. */
export class CancellableCalls {
  #count = 0;
  #cancelled: number[] = [];

  constructor(private readonly sendCancel: (ids: number[]) => void) {}

  async make<Result>(signal: AbortSignal, call: (id: number) => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    const id = this.#count++;
    const cancel = (): void => {
      if (this.#cancelled.push(id) > 1) return;
      queueMicrotask(() => this.sendCancel(this.#cancelled.splice(0)));
    };
    signal.addEventListener("abort", cancel);
    return await call(id).finally(() => signal.removeEventListener("abort", cancel));
  }
}

/** The end that does the work. */
export class CancellableWork {
  readonly #running = new Map<number, AbortController>();

  async run<Result>(id: number, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const aborter = new AbortController();
    this.#running.set(id, aborter);
    return await work(aborter.signal).finally(() => this.#running.delete(id));
  }

  /** With no ids, it cancels all. */
  cancel(ids: Iterable<number> = this.#running.keys()): void {
    const reason = new Error("The call was cancelled");
    for (const id of ids) this.#running.get(id)?.abort(reason);
  }
}
