/**
 * One agent's exchange with its Python: gives it orders, serves its requests, and stops a step
 * that runs too long. The clock is kept here, where the model's code cannot reach it.
 * @module
 */

import { messageOf, SandboxError } from "../core/errors.ts";
import type { OutputSink } from "../core/output.ts";
import type { Host } from "../core/repl.ts";
import type { SandboxProcess } from "./process.ts";
import { Clock } from "./clock.ts";
import {
  type Done,
  INTERRUPT,
  type Message,
  type Order,
  type Wake,
  WITHDRAW_INTERRUPT,
} from "./protocol.ts";

type Wait = Extract<Message, { type: "wait" }>;

/** A longer delay makes a timer fire at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;
/** Python ignores an interrupt that comes at a delicate moment, so it is repeated. */
const INTERRUPT_EVERY_MS = 100;
const INTERRUPTS_BEFORE_KILL = 15;
const MAX_OPEN_REQUESTS = 1_000_000;
const OUT_OF_TURN = "it sent a message out of turn";

export class Conversation {
  /** Between orders, the agent may move to another process. */
  process: SandboxProcess;
  /** An order is under way. */
  busy = false;
  /** The last order ran out of time. */
  overran = false;
  readonly #host: Host;
  readonly #maxText: number;
  /** Takes the files that are written for the user. Only the root agent has one. */
  readonly #sink?: OutputSink;
  readonly #requests = new Map<
    number,
    { reply: Promise<Wake>; work: AbortController; isTimed(): boolean }
  >();
  /** Set while Python is blocked in a wait. */
  #wake: ((wake: Wake) => void) | undefined;
  #hasNewFiles = false;
  #waitTimer: ReturnType<typeof setTimeout> | undefined;
  #interrupter: ReturnType<typeof setInterval> | undefined;

  constructor(process: SandboxProcess, host: Host, maxText: number, sink?: OutputSink) {
    this.process = process;
    this.#host = host;
    this.#maxText = maxText;
    this.#sink = sink;
  }

  /** Rejects, with the process ended, if it crashes, breaks the protocol or has to be killed. */
  async order(order: Order, timeoutMs: number): Promise<Done> {
    const clock = new Clock(timeoutMs, () => this.#stopStep());
    this.busy = true;
    this.overran = false;
    this.process.send(order);
    try {
      while (true) {
        const message = await this.process.receive();
        this.#endWait();
        clock.run();
        if (message.type === "done") {
          return { ...message, text: message.text.slice(0, this.#maxText) };
        }
        if (message.type === "request") this.#startRequest(message.id, message.request, clock);
        else if (message.type === "wait") this.#startWait(message, clock);
        else if (message.type === "cancel") this.cancel(message.ids);
        else if (message.type === "reads") await this.#passOn(message, order);
        else this.#serveFiles(message);
      }
    } catch (error) {
      this.process.kill();
      this.cancel();
      throw error;
    } finally {
      this.busy = false;
      this.#endWait();
      clock.pause();
      clearInterval(this.#interrupter);
      if (this.overran) this.process.sendLine(WITHDRAW_INTERRUPT);
    }
  }

  /** Commits what has been written for the user since the last call. Rejects as `order` does. */
  async collectFiles(isFinal: boolean, timeoutMs: number): Promise<void> {
    if (!this.#hasNewFiles) return;
    const clock = new Clock(timeoutMs, () => this.process.kill());
    this.busy = true;
    this.process.direct({ op: "send_files", isFinal });
    try {
      clock.run();
      while (true) {
        const message = await this.process.receive();
        if (message.type === "sent") {
          this.#hasNewFiles = message.isOpen;
          return this.#sink!.commit(message.names);
        }
        this.#serveFiles(message);
      }
    } catch (error) {
      this.process.kill();
      throw error;
    } finally {
      this.busy = false;
      clock.pause();
    }
  }

  /** Stops the work of these requests, or of all. */
  cancel(ids: Iterable<number> = this.#requests.keys()): void {
    const reason = new Error("The call was cancelled");
    for (const id of ids) {
      this.#requests.get(id)?.work.abort(reason);
      this.#requests.delete(id);
    }
  }

  /** Tells the catalogue which files were read, before Python's next request is served. */
  #passOn(reads: Message, { op }: Order): Promise<unknown> {
    // What the first look reads is not the code's doing.
    const request = { ...reads, type: "context.reads", ...op !== "execute" && { used: [] } };
    return this.#host(request, new AbortController().signal, () => {});
  }

  #serveFiles(message: Message): void {
    const sink = this.#sink;
    if (!sink) throw new SandboxError(OUT_OF_TURN);
    switch (message.type) {
      case "wrote":
        return void (this.#hasNewFiles = true);
      case "piece":
        return sink.write(message.id, message.offset, Uint8Array.fromBase64(message.data));
      case "resize":
        return sink.resize(message.id, message.size);
      case "kept":
        return sink.keepOnly(message.ids);
      case "read": {
        const bytes = sink.read(message.id, message.offset, message.length);
        return this.process.sendLine(JSON.stringify(bytes?.toBase64() ?? null));
      }
      default:
        throw new SandboxError(OUT_OF_TURN);
    }
  }

  #startRequest(id: number, request: unknown, clock: Clock): void {
    if (this.#requests.size >= MAX_OPEN_REQUESTS) {
      throw new SandboxError(`it had more than ${MAX_OPEN_REQUESTS} calls open at once`);
    }
    const work = new AbortController();
    let isTimed = false;
    const countTime = (): void => {
      isTimed = true;
      if (this.busy) clock.run();
    };
    const reply = Promise.try(this.#host, request, work.signal, countTime).then(
      (json): Wake => ({ why: "reply", json }),
      (error): Wake => ({ why: "error", message: messageOf(error) }),
    );
    this.#requests.set(id, { reply, work, isTimed: () => isTimed });
  }

  #startWait({ id, seconds }: Wait, clock: Clock): void {
    const wake = (reason: Wake): void => {
      if (this.#wake !== wake) return;
      this.#endWait();
      if (id !== null && (reason.why === "reply" || reason.why === "error")) {
        this.#requests.delete(id);
      }
      clock.run();
      this.process.send(reason);
    };
    this.#wake = wake;
    if (this.overran) return wake({ why: "expired" });
    if (seconds !== null) {
      this.#waitTimer = setTimeout(
        () => wake({ why: "timer" }),
        Math.min(seconds * 1000, LONGEST_DELAY_MS),
      );
    }
    const request = id === null ? undefined : this.#requests.get(id);
    if (request && !request.isTimed()) clock.pause();
    request?.reply.then(wake);
  }

  #endWait(): void {
    this.#wake = undefined;
    clearTimeout(this.#waitTimer);
  }

  #stopStep(): void {
    this.overran = true;
    let sent = 0;
    const interrupt = (): void => {
      if (sent++ < INTERRUPTS_BEFORE_KILL) this.process.sendLine(INTERRUPT);
      else this.process.kill();
    };
    this.#interrupter = setInterval(interrupt, INTERRUPT_EVERY_MS);
    if (this.#wake) this.#wake({ why: "expired" });
    else interrupt();
  }
}
