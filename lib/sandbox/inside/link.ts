/**
 * The interpreter's blocking calls to the keeper. It posts what it wants and sleeps on shared
 * memory, so Python can wait without returning to JavaScript's event loop.
 * @module
 */

/** The host's next bytes, or part of a granted file. */
export type Wanted = { length: number } | { length: number; file: number; position: number };

export interface SharedMemory {
  /** Holds a signal number for Python. */
  interrupt: Int32Array;
  /** Holds the number of bytes in `data`, or a negative status. */
  status: Int32Array;
  data: Uint8Array;
}

export const FAILED = -1;
const PENDING = -2;
const DATA_BYTES = 2 ** 20;

export class KeeperLink {
  readonly interrupt = new Int32Array(new SharedArrayBuffer(4));
  readonly #status = new Int32Array(new SharedArrayBuffer(4));
  readonly #data = new Uint8Array(new SharedArrayBuffer(DATA_BYTES));
  // Named permissions are a copy, which outlasts this thread's. `run` lets it kill the process.
  readonly #worker = new Worker(new URL("./keeper.ts", import.meta.url), {
    type: "module",
    deno: { permissions: { read: true, run: true } },
  });

  constructor() {
    const shared: SharedMemory = {
      interrupt: this.interrupt,
      status: this.#status,
      data: this.#data,
    };
    this.#worker.postMessage(shared);
  }

  /** Up to `length` bytes, valid until the next call, or null if a file cannot be read. */
  fetch(wanted: Wanted): Uint8Array | null {
    Atomics.store(this.#status, 0, PENDING);
    this.#worker.postMessage(wanted);
    let size;
    while ((size = Atomics.load(this.#status, 0)) === PENDING) {
      Atomics.wait(this.#status, 0, PENDING);
    }
    return size === FAILED ? null : this.#data.subarray(0, size);
  }

  /** The keeper never hands over parts of two lines at once. */
  readLine(): string {
    const decoder = new TextDecoder();
    let line = "";
    while (!line.endsWith("\n")) {
      line += decoder.decode(this.fetch({ length: DATA_BYTES })?.slice(), { stream: true });
    }
    return line;
  }

  /** Writes to the host. */
  write(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) done += Deno.stdout.writeSync(bytes.subarray(done));
  }

  announceReady(): void {
    this.write(new TextEncoder().encode('{"type":"ready"}\n'));
  }
}
