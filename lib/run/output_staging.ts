/**
 * Holds the root agent's files in the temp folder until its run ends, so that the user gets each
 * one once, as it was last written.
 * @module
 */

import { closeSync, constants, ftruncateSync, openSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { MAX_OUTPUT, type OutputSink } from "../core/output.ts";

/** By each file's name: where it lies, or why it could not be kept. */
export type StagedFiles = Map<string, { path: string } | { failure: string }>;

const MAX_TEXT_BYTES = 50e6;

export class OutputStaging implements OutputSink {
  readonly #files = new Map<string, { path: string; size: number }>();
  #changed: StagedFiles = new Map();
  #bytes = 0;
  #latest?: string;

  constructor(private readonly folder: string) {}

  write(name: string, offset: number, bytes: Uint8Array): void {
    this.#latest = name;
    try {
      this.#changed.set(name, this.#store(name, offset, bytes));
    } catch (error) {
      this.#fail(name, messageOf(error));
    }
  }

  remove(name: string): void {
    const file = this.#files.get(name);
    if (file) rmSync(file.path, { force: true });
    this.#bytes -= file?.size ?? 0;
    this.#files.delete(name);
    this.#changed.delete(name);
  }

  finish(isWhole: boolean): void {
    if (!isWhole && this.#latest) this.#fail(this.#latest, "the sandbox ended while it was sent");
    this.#latest = undefined;
  }

  /** What the changed files say, but for any that is too large to be something that a person reads. */
  texts(): string[] {
    return [...this.#files].filter(([name, { size }]) =>
      this.#changed.has(name) && size <= MAX_TEXT_BYTES
    )
      .map(([, { path }]) => Deno.readTextFileSync(path));
  }

  /** The files that have changed since the last call. */
  take(): StagedFiles {
    const changed = this.#changed;
    this.#changed = new Map();
    return changed;
  }

  #store(name: string, offset: number, bytes: Uint8Array): { path: string } {
    const file = this.#files.get(name) ??
      { path: join(this.folder, `output-${crypto.randomUUID()}`), size: 0 };
    const size = offset + bytes.length;
    if (offset < 0 || offset > file.size) throw new Error("its start was lost");
    this.#files.set(name, { ...file, size });
    this.#bytes += size - file.size;
    if (this.#bytes > MAX_OUTPUT.bytes || this.#files.size > MAX_OUTPUT.files) {
      throw new Error(
        `a run may write ${MAX_OUTPUT.files} files of ${MAX_OUTPUT.bytes / 1e9} GB in all`,
      );
    }
    const descriptor = openSync(file.path, constants.O_WRONLY | constants.O_CREAT, 0o666);
    try {
      for (let done = 0; done < bytes.length;) {
        done += writeSync(descriptor, bytes, done, bytes.length - done, offset + done);
      }
      ftruncateSync(descriptor, size);
    } finally {
      closeSync(descriptor);
    }
    return file;
  }

  /** The first failure is the cause of those that follow. */
  #fail(name: string, failure: string): void {
    const before = this.#changed.get(name);
    this.remove(name);
    this.#changed.set(name, before && "failure" in before ? before : { failure });
  }
}
