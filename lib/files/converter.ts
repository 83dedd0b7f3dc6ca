/**
 * Runs the converter's jobs, one on each core. Its workers live only while there is work, and a run
 * of plain files starts none.
 * @module
 */

import { basename, join } from "node:path";
import type { ConverterJob } from "./readers/job.ts";
import type { Jobs } from "./readers/worker.ts";
import { ConverterThread } from "./converter_thread.ts";
import { diskFull, isDiskFull, LimitError, TempSpace } from "./limits.ts";
import type { InputRequest } from "./select/request.ts";

/** A worker can hold a few hundred MB. */
export const MAX_WORKERS: number = Math.min(navigator.hardwareConcurrency, 8);
/** Long enough for a loop over documents to keep its workers. */
const IDLE_MS = 1000;
/** Deno keeps these folders from a worker that lacks any permission. */
const OUT_OF_REACH = /^\/(dev|proc|sys)\//;

type ConverterRequest = Pick<InputRequest, "folder" | "progress" | "signal">;

export type Finished<Kind extends keyof Jobs> = Awaited<ReturnType<Jobs[Kind]>>;

/** Whether anyone waits for a job, which may change while the job is queued. */
export interface Urgency {
  isAwaited: boolean;
}

interface Waiting extends PromiseWithResolvers<ConverterThread> {
  urgency: Urgency;
}

export class Converter {
  /** Holds all that the workers write. */
  readonly folder: string;
  readonly space: TempSpace = new TempSpace();
  readonly #request: ConverterRequest;
  readonly #threads = new Set<ConverterThread>();
  readonly #idle = new Map<ConverterThread, ReturnType<typeof setTimeout>>();
  readonly #waiting = new Set<Waiting>();
  #hasFolder = false;
  #closed: { reason: unknown } | undefined;

  constructor(request: ConverterRequest) {
    this.#request = request;
    this.folder = join(request.folder, "converted");
    request.signal.addEventListener("abort", () => this.close(request.signal.reason));
  }

  /** A job that someone waits for goes ahead of the others. */
  async run<Kind extends keyof Jobs>(
    kind: Kind,
    job: Parameters<Jobs[Kind]>[0],
    urgency: Urgency = { isAwaited: true },
  ): Promise<Finished<Kind>> {
    return await this.#runOnThread(kind, job, urgency).catch((error) => {
      if (isDiskFull(error)) throw diskFull(job.name, this.#request.folder);
      throw error.name === LimitError.name ? new LimitError(error.message) : error;
    }) as Finished<Kind>;
  }

  /** Must come before anything is written to `folder`. */
  prepare(): void {
    this.#request.signal.throwIfAborted();
    if (this.#closed) throw this.#closed.reason;
    if (!this.#hasFolder) Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    this.#hasFolder = true;
  }

  close(reason: unknown = new Error("the run has ended")): void {
    this.#closed ??= { reason };
    this.space.close();
    for (const { reject } of this.#waiting) reject(reason);
    this.#waiting.clear();
    for (const thread of this.#threads) this.#stop(thread, reason);
  }

  async #runOnThread(kind: keyof Jobs, job: ConverterJob, urgency: Urgency): Promise<unknown> {
    this.prepare();
    if (OUT_OF_REACH.test(this.folder)) {
      throw new Error(
        `nothing can be converted in ${this.#request.folder}; set TMPDIR to another folder`,
      );
    }
    const waiting = { ...Promise.withResolvers<ConverterThread>(), urgency };
    this.#waiting.add(waiting);
    this.#handOut();
    const thread = await waiting.promise;
    const label = `Reading ${basename(job.name)}`;
    let shownTotal = 0;
    try {
      const path = await this.#withinReach(kind, job.path);
      this.prepare();
      const place = { folder: this.folder, space: this.space.memory };
      return await thread.run([kind, { ...job, path }, place], (done, total) => {
        if (!urgency.isAwaited || done >= total) return;
        this.#request.progress(label, done, shownTotal = total);
      });
    } finally {
      if (shownTotal) this.#request.progress(label, shownTotal, shownTotal);
      if (thread.isStopped) this.#threads.delete(thread);
      else this.#idle.set(thread, setTimeout(() => this.#stop(thread), IDLE_MS));
      this.#handOut();
    }
  }

  async #withinReach(kind: keyof Jobs, path: string): Promise<string> {
    if (!OUT_OF_REACH.test(path)) return path;
    const copy = join(this.folder, crypto.randomUUID());
    await Deno.copyFile(path, copy);
    if (kind === "mergeDatabase") await Deno.copyFile(`${path}-wal`, `${copy}-wal`);
    return copy;
  }

  #handOut(): void {
    while (this.#waiting.size > 0 && (this.#idle.size > 0 || this.#threads.size < MAX_WORKERS)) {
      const [oldest] = this.#waiting;
      const next = this.#waiting.values().find(({ urgency }) => urgency.isAwaited) ?? oldest!;
      // A library can crash its thread with an error that comes after its job.
      for (const thread of this.#idle.keys()) if (thread.isStopped) this.#stop(thread);
      const [thread = new ConverterThread(this.folder)] = this.#idle.keys();
      this.#wake(thread);
      this.#threads.add(thread);
      this.#waiting.delete(next);
      next.resolve(thread);
    }
  }

  #wake(thread: ConverterThread): void {
    clearTimeout(this.#idle.get(thread));
    this.#idle.delete(thread);
  }

  #stop(thread: ConverterThread, reason?: unknown): void {
    this.#wake(thread);
    this.#threads.delete(thread);
    thread.stop(reason);
  }
}
