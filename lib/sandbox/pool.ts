/**
 * The sandbox processes of one workspace. It grows only while agents wait and none is being served,
 * and ends those that stay idle, so memory follows the work and not the size of a fan-out.
 * @module
 */

import { totalmem } from "node:os";
import { constrainedMemory } from "node:process";
import { messageOf, SandboxError } from "../core/errors.ts";
import type { SavingSandboxes } from "../core/repl.ts";
import { SandboxProcess } from "./process.ts";
import { type ProcessPool, SandboxRepl, type SandboxRun } from "./repl.ts";

export interface PoolLimits {
  maxProcesses?: number;
  idleMs?: number;
}

interface Waiter extends PromiseWithResolvers<SandboxProcess> {
  depth: number;
}

/**
 * How long agents wait with no sandbox coming free before more are started, as a share of the time
 * that a start takes. On a busy machine both take longer, and more processes would not help.
 */
const PATIENCE = 1 / 3;
const RETRIES = 2;
const IDLE_MS = 5000;
/** The last idle process is kept longer: a waiting agent needs it once its model has replied. */
const LAST_IDLE_FACTOR = 12;
/**
 * The memory of a process with no data, and the share of the machine's that all such processes may
 * take.
 */
const PROCESS_BYTES = 170 * 2 ** 20;
const MEMORY_SHARE = 1 / 4;

export class SandboxPool implements AsyncDisposable {
  readonly #limits: PoolLimits;
  readonly #processes = new Set<SandboxProcess>();
  /** Each with the timer that ends it. The one that came free last is last. */
  readonly #idle = new Map<SandboxProcess, ReturnType<typeof setTimeout> | undefined>();
  /** Each with the depth of the agent that has it. */
  readonly #taken = new Map<SandboxProcess, number>();
  /** The deepest first, since the others may be waiting for them. */
  readonly #waiting: Waiter[] = [];
  #starting = 0;
  /** How many starts in a row have failed. */
  #failedStarts = 0;
  #lastStartMs = 0;
  #growth: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  /** Starts the first process at once, so that it boots while the rest of the program loads. */
  constructor(limits: PoolLimits = {}) {
    this.#limits = { ...limits };
    this.#start();
  }

  serve(run: SandboxRun): SavingSandboxes {
    const pool: ProcessPool = {
      take: (depth) => this.#take(depth),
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

  #take(depth: number): Promise<SandboxProcess> {
    const waiter = { ...Promise.withResolvers<SandboxProcess>(), depth };
    this.#waiting.splice(
      this.#waiting.findLastIndex((other) => other.depth >= depth) + 1,
      0,
      waiter,
    );
    this.#dispatch();
    return waiter.promise;
  }

  #dispatch(): void {
    while (this.#idle.size > 0 && this.#room() > 0) {
      const [waiter, process] = [this.#waiting.shift()!, [...this.#idle.keys()].at(-1)!];
      this.#endIdleness(process);
      this.#taken.set(process, waiter.depth);
      this.#cancelGrowth();
      waiter.resolve(process);
    }
    if (this.#room() === 0 || this.#starting > 0) return;
    this.#growth ??= setTimeout(() => this.#grow(), PATIENCE * this.#lastStartMs);
  }

  /** How many of the waiting agents may have a process now. */
  #room(): number {
    const [first] = this.#waiting;
    if (!first) return 0;
    // Agents that all wait for deeper ones would never give a process back.
    const mayDeadlock = this.#taken.values().every((depth) => depth < first.depth);
    const free = (this.#limits.maxProcesses ??= roomInMemory()) - this.#taken.size;
    return Math.min(this.#waiting.length, Math.max(free, mayDeadlock ? 1 : 0));
  }

  /** Doubles the children's sandboxes, so that a slow model is soon kept busy. */
  #grow(): void {
    this.#cancelGrowth();
    const count = Math.min(this.#room(), Math.max(1, this.#processes.size - 1));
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
        this.#taken.delete(process);
        this.#endIdleness(process);
        this.#dispatch();
      });
      await process.receive();
      this.#lastStartMs = performance.now() - began;
      this.#failedStarts = 0;
      this.#beginIdleness(process);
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
    process.direct({ op: "reset" });
    const message = await process.receive().catch(() => null);
    if (message?.type === "ready") {
      this.#taken.delete(process);
      this.#beginIdleness(process);
    } else process.kill();
    this.#dispatch();
  }

  #beginIdleness(process: SandboxProcess): void {
    const { idleMs = IDLE_MS } = this.#limits;
    const end = (): void => {
      this.#endIdleness(process);
      process.kill();
    };
    const endUnlessLast = (): void => {
      if (this.#idle.size > 1) end();
      else this.#idle.set(process, setTimeout(end, idleMs * LAST_IDLE_FACTOR));
    };
    // The only process waits for the root, however long the input takes to select.
    const mayEnd = this.#processes.size > 1;
    this.#idle.set(process, mayEnd ? setTimeout(endUnlessLast, idleMs) : undefined);
  }

  #endIdleness(process: SandboxProcess): void {
    clearTimeout(this.#idle.get(process));
    this.#idle.delete(process);
  }

  #cancelGrowth(): void {
    clearTimeout(this.#growth);
    this.#growth = undefined;
  }
}

/** A container may be allowed less than the machine has. */
function roomInMemory(): number {
  const bytes = Math.min(totalmem(), constrainedMemory() || Infinity);
  return Math.floor(bytes * MEMORY_SHARE / PROCESS_BYTES);
}
