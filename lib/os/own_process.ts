/**
 * A process that runs a part of this program, such as a sandbox, and speaks in lines. Killing it is
 * the one sure way to stop its work.
 * @module
 */

import { readLines } from "./lines.ts";
import { spawnSelf } from "./self.ts";

const STDERR_KEPT = 1000;

export class OwnProcess {
  isAlive = true;
  /** Resolves when the process has gone and its pipes are closed. */
  readonly ended: Promise<void>;
  readonly #process: Deno.ChildProcess;
  readonly #stdin: WritableStreamDefaultWriter<Uint8Array>;
  readonly #lines: ReturnType<typeof readLines>;
  readonly #stderr: Promise<string>;

  /** `role` is the folder in `lib/` that holds its `main.ts`. */
  constructor(role: string, maxLineBytes?: number) {
    this.#process = spawnSelf(role);
    this.#stdin = this.#process.stdin.getWriter();
    this.#lines = readLines(this.#process.stdout, maxLineBytes);
    this.#stderr = tailOf(this.#process.stderr);
    this.ended = this.#process.status.then(async () => {
      this.isAlive = false;
      await Promise.allSettled([this.#stdin.abort(), this.#stderr, Array.fromAsync(this.#lines)]);
    });
  }

  sendLine(line: string): void {
    // `receiveLine` is the one to report a process that has died.
    this.#stdin.write(new TextEncoder().encode(line + "\n")).catch(() => {});
  }

  /** If the process has died, it rejects with the end of its stderr. */
  async receiveLine(): Promise<string> {
    const { done, value } = await this.#lines.next();
    if (!done) return value.toString("utf8", 0, value.length - 1);
    this.isAlive = false;
    throw new Error((await this.#stderr).trim() || "its process ended");
  }

  kill(): void {
    this.isAlive = false;
    try {
      this.#process.kill("SIGKILL");
    } catch {
      // Deno throws for one that has exited.
    }
  }
}

async function tailOf(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  let tail = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) {
    tail = (tail + text).slice(-STDERR_KEPT);
  }
  return tail;
}
