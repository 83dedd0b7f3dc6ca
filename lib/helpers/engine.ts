/**
 * Runs a helper's heavy library, such as DuckDB, in a process of its own. It starts with the first
 * order, is killed to stop one, and ends when none has come for a while.
 * @module
 */

import { Slots } from "../core/calls/slots.ts";
import type { JsonText } from "../core/repl.ts";
import { OwnProcess } from "../os/own_process.ts";
import { type HelperSetup, withinTime } from "./setup.ts";

/** Longer than most turns of a model. */
const IDLE_MS = 30_000;

/** The process answers through `serveOrders` in engine_process.ts. */
export class Engine<Order, Facts = object> {
  /** One order uses every core, and may use all the memory that is allowed. */
  readonly #turns = new Slots(1);
  #process?: OwnProcess;
  #idle?: ReturnType<typeof setTimeout>;

  constructor(private readonly role: string, private readonly setup: HelperSetup) {
    setup.opened.defer(() => {
      clearTimeout(this.#idle);
      this.#process?.kill();
      return this.#process?.ended;
    });
  }

  async ask(order: Order, signal: AbortSignal): Promise<Facts & { json: JsonText }> {
    using _turn = await this.#turns.take(signal);
    clearTimeout(this.#idle);
    if (!this.#process?.isAlive) this.#process = new OwnProcess(this.role);
    const process = this.#process;
    const kill = (): void => process.kill();
    return await withinTime(this.setup, signal, async (signal) => {
      signal.addEventListener("abort", kill);
      try {
        process.sendLine(JSON.stringify({ ...order, maxMemoryMb: this.setup.limits.maxMemoryMb }));
        const { error, ...facts } = JSON.parse(await process.receiveLine());
        if (error !== undefined) throw new Error(error);
        return { ...facts, json: await process.receiveLine() };
      } finally {
        signal.removeEventListener("abort", kill);
        if (process.isAlive) this.#idle = setTimeout(kill, IDLE_MS);
        signal.throwIfAborted();
      }
    });
  }
}
