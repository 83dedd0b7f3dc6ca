/**
 * The sandbox processes of one run. It grows only while agents wait and none is being served, so
 * memory follows the work and not the size of a fan-out, and a waiting parent cannot deadlock it.
 * @module
 */

import { messageOf, SandboxError } from "../core/errors.ts";
import type { Sandboxes } from "../core/repl.ts";
import { SandboxProcess } from "./process.ts";
import { type Lender, SandboxRepl, type SandboxRun } from "./repl.ts";

/**
 * How long agents wait with no sandbox coming free before more are started, as a share of the time
 * that a start takes. On a busy machine both take longer, and more processes would not help.
 */
const PATIENCE = 1 / 3;

export class SandboxPool implements AsyncDisposable {
  readonly #children = new Set<SandboxProcess>();
  readonly #idle = new Set<SandboxProcess>();
  readonly #waiting: PromiseWithResolvers<SandboxProcess>[] = [];
  #starting = 0;
  #lastStartMs = 0;
  #growth: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  /** Starts the first process at once, so that it boots while the rest of the program loads. */
  constructor() {
    this.#start();
  }

  serve(run: SandboxRun): Sandboxes {
    const lender: Lender = {
      take: () => this.#take(),
      giveBack: (child) => this.#recycle(child),
      isClosed: () => this.#closed,
    };
    return {
      open: (setup, host) => {
        // The root's sandbox will not come free, so the first child's boots during its first turn.
        if (setup.context !== null && this.#children.size === 1 && !this.#closed) this.#start();
        return new SandboxRepl(lender, { run, setup, host });
      },
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    this.#refuseWaiting("The sandbox has been closed");
    for (const child of this.#children) child.kill();
    await Promise.all([...this.#children].map((child) => child.ended));
  }

  #take(): Promise<SandboxProcess> {
    const waiter = Promise.withResolvers<SandboxProcess>();
    this.#waiting.push(waiter);
    this.#dispatch();
    return waiter.promise;
  }

  #dispatch(): void {
    for (const child of this.#idle) {
      const waiter = this.#waiting.shift();
      if (!waiter) break;
      this.#idle.delete(child);
      this.#cancelGrowth();
      waiter.resolve(child);
    }
    if (this.#waiting.length === 0 || this.#starting > 0) return;
    this.#growth ??= setTimeout(() => this.#grow(), PATIENCE * this.#lastStartMs);
  }

  /** Doubles the children's sandboxes, so that a slow model is soon kept busy. */
  #grow(): void {
    const count = Math.min(this.#waiting.length, Math.max(1, this.#children.size - 1));
    for (let started = 0; started < count; started++) this.#start();
  }

  async #start(): Promise<void> {
    this.#cancelGrowth();
    this.#starting++;
    try {
      const began = performance.now();
      const child = new SandboxProcess();
      this.#children.add(child);
      child.ended.then(() => {
        this.#children.delete(child);
        this.#idle.delete(child);
      });
      await child.receive();
      this.#lastStartMs = performance.now() - began;
      this.#idle.add(child);
    } catch (error) {
      this.#refuseWaiting(`Cannot start the Python sandbox: ${messageOf(error)}`);
    }
    this.#starting--;
    this.#dispatch();
  }

  /** A process that is not worth reusing answers a reset by exiting. */
  async #recycle(child: SandboxProcess): Promise<void> {
    child.send({ op: "reset" });
    const message = await child.receive().catch(() => null);
    if (message?.type === "ready") this.#idle.add(child);
    else child.kill();
    this.#dispatch();
  }

  #refuseWaiting(reason: string): void {
    this.#cancelGrowth();
    for (const waiter of this.#waiting.splice(0)) waiter.reject(new SandboxError(reason));
  }

  #cancelGrowth(): void {
    clearTimeout(this.#growth);
    this.#growth = undefined;
  }
}
