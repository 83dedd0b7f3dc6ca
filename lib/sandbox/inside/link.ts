/**
 * The interpreter's blocking calls to the keeper. It posts what it wants and sleeps on shared
 * memory, so Python can wait without returning to JavaScript's event loop.
 * @module
 */

import type { Message } from "../protocol.ts";

/** Part of a file. A file's number is its place among the inputs; its conversion's comes after them all. */
export interface FileRange {
  file: number;
  position: number;
  length: number;
}

/** The host's next bytes, parts of files, or a file's size. */
export type Wanted = { length: number } | { spans: FileRange[] } | { sizeOf: number };

export interface SharedMemory {
  /** Holds a signal number for Python. */
  interrupt: Int32Array;
  /** Is PENDING until the keeper has answered. */
  status: Int32Array;
  /** The number of bytes in each part of the answer, or FAILED. */
  sizes: Float64Array;
  /** The host's bytes. */
  lines: Uint8Array;
  /** The spans, each with all the room that it asked for. */
  data: Uint8Array;
}

export const FAILED = -1;
export const DATA_BYTES = 2 ** 20;
export const MAX_SPANS = 256;
const PENDING = 1;

export class KeeperLink {
  readonly #shared: SharedMemory = {
    interrupt: new Int32Array(new SharedArrayBuffer(4)),
    status: new Int32Array(new SharedArrayBuffer(4)),
    sizes: new Float64Array(new SharedArrayBuffer(8 * MAX_SPANS)),
    lines: new Uint8Array(new SharedArrayBuffer(DATA_BYTES)),
    data: new Uint8Array(new SharedArrayBuffer(DATA_BYTES)),
  };
  readonly interrupt: Int32Array = this.#shared.interrupt;
  // Named permissions are a copy, which outlasts this thread's. `run` lets it kill the process.
  readonly #worker = new Worker(new URL("./keeper.ts", import.meta.url), {
    type: "module",
    deno: { permissions: { read: true, run: true } },
  });

  constructor() {
    this.#worker.postMessage(this.#shared);
  }

  /** Gives the size of the answer's first part. */
  #ask(wanted: Wanted): number {
    const { status, sizes } = this.#shared;
    Atomics.store(status, 0, PENDING);
    this.#worker.postMessage(wanted);
    while (Atomics.load(status, 0) === PENDING) Atomics.wait(status, 0, PENDING);
    return sizes[0]!;
  }

  /** Up to `length` of the host's bytes, valid until the next call. */
  read(length: number): Uint8Array {
    return this.#shared.lines.subarray(0, this.#ask({ length }));
  }

  /** The bytes of each span, valid until the next call, or null if its file cannot be read. */
  readSpans(spans: FileRange[]): (Int8Array | null)[] {
    const { sizes, data } = this.#shared;
    this.#ask({ spans });
    let end = 0;
    return spans.map(({ length }, index) => {
      end += length;
      return sizes[index] === FAILED
        ? null
        : new Int8Array(data.buffer, end - length, sizes[index]);
    });
  }

  sizeOf(file: number): number | null {
    const size = this.#ask({ sizeOf: file });
    return size === FAILED ? null : size;
  }

  /** The keeper never hands over parts of two lines at once. */
  readLine(): string {
    const decoder = new TextDecoder();
    let line = "";
    while (!line.endsWith("\n")) {
      line += decoder.decode(this.read(DATA_BYTES).slice(), { stream: true });
    }
    return line;
  }

  /** Writes to the host. */
  write(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) done += Deno.stdout.writeSync(bytes.subarray(done));
  }

  tell(message: Message): void {
    this.write(new TextEncoder().encode(JSON.stringify(message) + "\n"));
  }
}
