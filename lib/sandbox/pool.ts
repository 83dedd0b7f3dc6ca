/**
 * The sandbox processes of one run. It grows only while agents wait and none is being served, so
 * memory follows the work and not the size of a fan-out, and a waiting parent cannot deadlock it.
 * @module
 */

import { messageOf, SandboxError } from "../core/errors.ts";
import type { SavingSandboxes } from "../core/repl.ts";
import { SandboxProcess } from "./process.ts";
import { type ProcessPool, SandboxRepl, type SandboxRun } from "./repl.ts";

/**
 * How long agents wait with no sandbox coming free before more are started, as a share of the time
 * that a start takes. On a busy machine both take longer, and more processes would not help.
 */
const PATIENCE = 1 / 3;
const RETRIES = 2;

export class SandboxPool implements AsyncDisposable {
  readonly #processes = new Set<SandboxProcess>();
  readonly #idle = new Set<SandboxProcess>();
  readonly #waiting: PromiseWithResolvers<SandboxProcess>[] = [];
  #starting = 0;
  /** In a row. */
  #failedStarts = 0;
  #lastStartMs = 0;
  #growth: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  /** Starts the first process at once, so that it boots while the rest of the program loads. */
  constructor() {
    this.#start();
  }

  serve(run: SandboxRun): SavingSandboxes {
    const pool: ProcessPool = {
      take: () => this.#take(),
      giveBack: (process) => this.#recycle(process),
      isClosed: () => this.#closed,
    };
    return {
      open: (setup, host) => {
        // The root's sandbox will not come free, so the first child's boots during its first turn.
        if (setup.context !== null && this.#processes.size === 1 && !this.#closed) this.#start();
        return new SandboxRepl(pool, { run, setup, host });
      },
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    this.#cancelGrowth();
    const closed = new SandboxError("The sandbox has been closed");
    for (const waiter of this.#waiting.splice(0)) waiter.reject(closed);
    for (const process of this.#processes) process.kill();
    await Promise.all([...this.#processes].map((process) => process.ended));
  }

  #take(): Promise<SandboxProcess> {
    const waiter = Promise.withResolvers<SandboxProcess>();
    this.#waiting.push(waiter);
    this.#dispatch();
    return waiter.promise;
  }

  #dispatch(): void {
    for (const process of this.#idle) {
      const waiter = this.#waiting.shift();
      if (!waiter) break;
      this.#idle.delete(process);
      this.#cancelGrowth();
      waiter.resolve(process);
    }
    if (this.#waiting.length === 0 || this.#starting > 0) return;
    this.#growth ??= setTimeout(() => this.#grow(), PATIENCE * this.#lastStartMs);
  }

  /** Doubles the children's sandboxes, so that a slow model is soon kept busy. */
  #grow(): void {
    const count = Math.min(this.#waiting.length, Math.max(1, this.#processes.size - 1));
    for (let started = 0; started < count; started++) this.#start();
  }

  async #start(): Promise<void> {
    this.#cancelGrowth();
    this.#starting++;
    try {
      const began = performance.now();
      const process = new SandboxProcess();
      this.#processes.add(process);
      process.ended.then(() => {
        this.#processes.delete(process);
        this.#idle.delete(process);
      });
      await process.receive();
      this.#lastStartMs = performance.now() - began;
      this.#failedStarts = 0;
      this.#idle.add(process);
    } catch (error) {
      // One failure may be a passing lack of memory, and the others can wait for a running sandbox.
      const reason = `Cannot start the Python sandbox: ${messageOf(error)}`;
      if (++this.#failedStarts > RETRIES) this.#waiting.shift()?.reject(new SandboxError(reason));
    }
    this.#starting--;
    this.#dispatch();
  }

  /** A process that is not worth reusing answers a reset by exiting. */
  async #recycle(process: SandboxProcess): Promise<void> {
    process.send({ op: "reset" });
    const message = await process.receive().catch(() => null);
    if (message?.type === "ready") this.#idle.add(process);
    else process.kill();
    this.#dispatch();
  }

  #cancelGrowth(): void {
    clearTimeout(this.#growth);
    this.#growth = undefined;
  }
}
