/**
 * The files that a job writes. They count against the run's limit, and are removed when the job
 * ends, unless it keeps them.
 * @module
 */

import { Buffer } from "node:buffer";
import { closeSync, openSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { checkSize, maxUnpackedBytes } from "../limits.ts";
import type { FileBytes, JobContext } from "./job.ts";

/** One file takes either bytes or text. */
export type Write = (content: Uint8Array | string) => void;

export class Output implements Disposable {
  readonly #context: JobContext;
  readonly #limit: number;
  /** The bytes in each file or folder. */
  readonly #sizes = new Map<string, number>();

  /** All that is written comes out of `source`. */
  constructor(source: FileBytes, context: JobContext) {
    this.#context = context;
    this.#limit = maxUnpackedBytes(source.size);
  }

  /** A fresh path, for a file or a folder. */
  newPath(): string {
    const path = join(this.#context.folder, crypto.randomUUID());
    this.#sizes.set(path, 0);
    return path;
  }

  async newFile(fill: (write: Write) => unknown): Promise<FileBytes> {
    const path = this.newPath();
    await this.write(path, path, fill);
    return { path, size: this.#sizes.get(path)! };
  }

  /** Writes the file at `path`, which is `root` or lies in it. `root` comes from `newPath`. */
  async write(root: string, path: string, fill: (write: Write) => unknown): Promise<void> {
    this.#context.space.checkOpen();
    const descriptor = openSync(path, "w", 0o600);
    // A write for each paragraph or row would be slow, so small texts are gathered.
    let pending = "";
    const flush = (content: Uint8Array | string): void => {
      const bytes = typeof content === "string" ? Buffer.from(content) : content;
      const size = this.#sizes.get(root)! + bytes.length;
      checkSize("unpacks to", size, this.#limit);
      this.#context.space.take(bytes.length);
      this.#sizes.set(root, size);
      for (let done = 0; done < bytes.length;) done += writeSync(descriptor, bytes, done);
    };
    try {
      await fill((content) => {
        if (typeof content !== "string") return flush(content);
        if ((pending += content).length < 2 ** 16) return;
        flush(pending);
        pending = "";
      });
      flush(pending);
    } finally {
      closeSync(descriptor);
    }
  }

  keep(path: string, movedTo?: string): void {
    this.#context.space.checkOpen();
    if (movedTo) Deno.renameSync(path, movedTo);
    this.#sizes.delete(path);
  }

  [Symbol.dispose](): void {
    for (const [path, size] of this.#sizes) {
      rmSync(path, { recursive: true, force: true });
      this.#context.space.giveBack(size);
    }
  }
}
