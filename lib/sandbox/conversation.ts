/**
 * One agent's exchange with one process: gives it orders, serves its requests, and stops a step
 * that runs too long. The clock is kept here, where the model's code cannot reach it.
 * @module
 */

import { messageOf, SandboxError } from "../core/errors.ts";
import type { Host } from "../core/repl.ts";
import type { SandboxProcess } from "./process.ts";
import { Clock, timerDelay } from "./clock.ts";
import { INTERRUPT, type Message, type Order, type Wake, WITHDRAW_INTERRUPT } from "./protocol.ts";

type Done = Extract<Message, { type: "done" }>;
type Wait = Extract<Message, { type: "wait" }>;

/** Python ignores an interrupt that comes at a delicate moment, so it is repeated. */
const INTERRUPT_EVERY_MS = 100;
const INTERRUPTS_BEFORE_KILL = 15;
const MAX_OPEN_REQUESTS = 1_000_000;

export class Conversation {
  readonly child: SandboxProcess;
  /** An order is under way. */
  busy = false;
  /** The last order ran out of time. */
  overran = false;
  readonly #host: Host;
  readonly #maxText: number;
  readonly #replies = new Map<number, Promise<Wake>>();
  /** Set while Python is blocked in a wait. */
  #wake: ((wake: Wake) => void) | undefined;
  #waitTimer: ReturnType<typeof setTimeout> | undefined;
  #interrupter: ReturnType<typeof setInterval> | undefined;

  constructor(child: SandboxProcess, host: Host, maxText: number) {
    this.child = child;
    this.#host = host;
    this.#maxText = maxText;
  }

  /** Rejects, with the process ended, if it crashes, breaks the protocol or has to be killed. */
  async order(order: Order, timeoutMs = Infinity): Promise<Done> {
    const clock = new Clock(timeoutMs, () => this.#stopStep());
    this.busy = true;
    this.overran = false;
    this.child.send(order);
    try {
      while (true) {
        const message = await this.child.receive();
        this.#endWait();
        clock.run();
        if (message.type === "done") {
          return { ...message, text: message.text.slice(0, this.#maxText) };
        }
        if (message.type === "request") this.#startRequest(message.id, message.request);
        else if (message.type === "wait") this.#startWait(message, clock);
        else throw new SandboxError("it sent a message out of turn");
      }
    } catch (error) {
      this.child.kill();
      throw error;
    } finally {
      this.busy = false;
      this.#endWait();
      clock.pause();
      clearInterval(this.#interrupter);
      if (this.overran) this.child.sendLine(WITHDRAW_INTERRUPT);
    }
  }

  #startRequest(id: number, request: unknown): void {
    if (this.#replies.size >= MAX_OPEN_REQUESTS) {
      throw new SandboxError(`it had more than ${MAX_OPEN_REQUESTS} calls open at once`);
    }
    const reply = Promise.try(this.#host, request).then(
      (json): Wake => ({ why: "reply", json }),
      (error): Wake => ({ why: "error", message: messageOf(error) }),
    );
    this.#replies.set(id, reply);
  }

  #startWait({ id, seconds }: Wait, clock: Clock): void {
    const wake = (reason: Wake): void => {
      if (this.#wake !== wake) return;
      this.#endWait();
      if (id !== null && (reason.why === "reply" || reason.why === "error")) {
        this.#replies.delete(id);
      }
      clock.run();
      this.child.send(reason);
    };
    this.#wake = wake;
    if (this.overran) return wake({ why: "expired" });
    if (seconds !== null) {
      this.#waitTimer = setTimeout(() => wake({ why: "timer" }), timerDelay(seconds * 1000));
    }
    const reply = id === null ? undefined : this.#replies.get(id);
    if (reply) clock.pause();
    reply?.then(wake);
  }

  #endWait(): void {
    this.#wake = undefined;
    clearTimeout(this.#waitTimer);
  }

  #stopStep(): void {
    this.overran = true;
    let sent = 0;
    const interrupt = (): void => {
      if (sent++ < INTERRUPTS_BEFORE_KILL) this.child.sendLine(INTERRUPT);
      else this.child.kill();
    };
    this.#interrupter = setInterval(interrupt, INTERRUPT_EVERY_MS);
    if (this.#wake) this.#wake({ why: "expired" });
    else interrupt();
  }
}
