/**
 * Stdin and other pipes can be read only once, so a copy of each waits beside the log for a resume.
 * @module
 */

import { createWriteStream, existsSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { besideLog } from "../state/log/writer.ts";
import type { Recorder } from "./recorder.ts";

export interface PipeRequest {
  paths: string[];
  cwd: string;
  /** Read when `-` is named, or nothing is. */
  stdin?: ReadableStream<Uint8Array>;
}

const ANNOUNCE_WAIT_MS = 1000;

export class PipeCopies implements AsyncDisposable {
  hasStdin: boolean;
  /** While set, the copies outlive this object. */
  areNeeded: boolean;
  readonly #copies = new Set<string>();

  constructor(
    private readonly request: PipeRequest,
    private readonly recorder: Recorder,
    private readonly signal: AbortSignal,
  ) {
    this.hasStdin = recorder.earlier?.recipe.stdin ?? false;
    this.areNeeded = recorder.earlier !== undefined;
  }

  /** The copy's path, or null if stdin is empty. */
  readonly stdin = async (): Promise<string | null> => {
    const { stdin } = this.request;
    if (!this.hasStdin && stdin) this.hasStdin = await this.#spool(stdin);
    return this.hasStdin ? this.#beside("stdin") : null;
  };

  readonly copyOfPipe = (named: string): { path: string; exists: boolean } => {
    const { paths, cwd } = this.request;
    // Naming a copy opens the log, which a run on plain files should not do yet.
    if (!this.recorder.earlier && !isPipe(resolve(cwd, named))) return { path: "", exists: false };
    const path = join(this.#beside("pipes"), `${paths.indexOf(named)}`);
    return { path, exists: existsSync(path) };
  };

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.areNeeded) return;
    await Promise.allSettled([...this.#copies].map((path) => rm(path, { recursive: true })));
  }

  #beside(extension: string): string {
    const path = besideLog(this.recorder.journal.path, extension);
    this.#copies.add(path);
    return path;
  }

  /** False if the stream is empty. */
  async #spool(stream: ReadableStream<Uint8Array>): Promise<boolean> {
    const announcement = setTimeout(
      this.recorder.notify,
      ANNOUNCE_WAIT_MS,
      "Waiting for the end of stdin. If it is not the input, add </dev/null",
    );
    const options = { signal: this.signal, preventCancel: true };
    const chunks = stream.pipeThrough(new TransformStream(), options).values();
    try {
      const first = await chunks.next();
      if (first.done) return false;
      const file = createWriteStream(this.#beside("stdin"), { mode: 0o600 });
      file.write(first.value);
      await pipeline(Readable.from(chunks), file);
      return true;
    } finally {
      clearTimeout(announcement);
    }
  }
}

function isPipe(path: string): boolean {
  return existsSync(path) && statSync(path).isFIFO();
}
