/**
 * One sandbox process, as the host sees it.
 * @module
 */

import { messageOf, SandboxError } from "../core/errors.ts";
import { readLines } from "../os/lines.ts";
import { killNow, SANDBOX_ROLE, spawnSelf } from "../os/self.ts";
import {
  type Access,
  LEAVE,
  MAX_MESSAGE_BYTES,
  type Message,
  type Order,
  parseMessage,
  type ProcessOrder,
  type Wake,
} from "./protocol.ts";

const STDERR_KEPT = 1000;

export class SandboxProcess {
  readonly #process = spawnSelf(SANDBOX_ROLE, new URL("./inside/main.ts", import.meta.url));
  readonly #stdin = this.#process.stdin.getWriter();
  readonly #lines = readLines(this.#process.stdout, MAX_MESSAGE_BYTES);
  readonly #stderr = tailOf(this.#process.stderr);
  #hasAccess = false;
  #killed = false;

  /** Resolves when the process has gone and its pipes are closed. */
  readonly ended: Promise<void> = this.#process.status.then(async () => {
    this.#killed = true;
    await Promise.allSettled([this.#stdin.abort(), this.#stderr, this.#drain()]);
  });

  /** Only the first call counts. */
  allow(access: Access): void {
    if (!this.#hasAccess) this.sendLine(JSON.stringify(access));
    this.#hasAccess = true;
  }

  send(message: Order | Wake): void {
    this.sendLine(JSON.stringify(message));
  }

  direct(order: ProcessOrder): void {
    this.sendLine(`${LEAVE}\n${JSON.stringify(order)}`);
  }

  sendLine(line: string): void {
    // The reader is the one to report a process that has died.
    this.#stdin.write(new TextEncoder().encode(line + "\n")).catch(() => {});
  }

  /** Rejects, with the process ended, if it dies or sends anything but a message. */
  async receive(): Promise<Message> {
    let reason: string;
    try {
      const { done, value } = await this.#lines.next();
      if (!done) return parseMessage(value.toString());
      reason = (await this.#stderr).trim() || "its process ended";
    } catch (error) {
      reason = messageOf(error);
    }
    this.kill();
    throw new SandboxError(reason);
  }

  kill(): void {
    if (this.#killed) return;
    this.#killed = true;
    killNow(this.#process);
  }

  async #drain(): Promise<void> {
    for await (const _ of this.#lines);
  }
}

async function tailOf(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  let tail = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) {
    tail = (tail + text).slice(-STDERR_KEPT);
  }
  return tail;
}
