/**
 * The launcher's end of the converter worker. The worker parses files that anyone may have written,
 * so it can write only to its own folder, and has no network and no subprocess. It lives only while
 * there is work, and a run of plain files never starts it.
 * @module
 */

import { join } from "node:path";
import { connect, startWorker } from "../os/threads.ts";
import type { Job, Jobs, Outcome, Supervisor, WorkerApi } from "./convert/worker.ts";
import { diskFull, LimitError } from "./limits.ts";
import type { InputRequest } from "./select.ts";

/** Long enough for a loop over documents to keep one worker. */
const IDLE_MS = 1000;

interface RunningWorker extends WorkerApi {
  stop(reason: unknown): void;
}

export class Converter {
  /** Holds all that the worker writes. */
  readonly folder: string;
  readonly #request: InputRequest;
  #worker: RunningWorker | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #idle: ReturnType<typeof setTimeout> | undefined;

  constructor(request: InputRequest) {
    this.#request = request;
    this.folder = join(request.folder, "converted");
  }

  /** Runs one job at a time, so that only one document is in memory. */
  run<Kind extends keyof Jobs>(
    kind: Kind,
    job: Parameters<Jobs[Kind]>[0],
  ): Promise<Awaited<ReturnType<Jobs[Kind]>>> {
    const done = this.#queue.then(() => this.#runNow(kind, job));
    this.#queue = done.catch(() => {});
    return done.then((outcome) => {
      if ("value" in outcome) return outcome.value as Awaited<ReturnType<Jobs[Kind]>>;
      if (outcome.diskFull) throw diskFull(job.name, this.folder);
      throw new (outcome.overLimit ? LimitError : Error)(outcome.problem);
    });
  }

  async #runNow(kind: keyof Jobs, job: Job): Promise<Outcome> {
    this.#request.signal.throwIfAborted();
    clearTimeout(this.#idle);
    const worker = this.#worker ?? this.#start();
    try {
      return await worker.run(kind, job, this.folder);
    } finally {
      if (this.#worker === worker) this.#idle = setTimeout(worker.stop, IDLE_MS, null);
    }
  }

  #start(): RunningWorker {
    const { progress, signal } = this.#request;
    Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const url = new URL("convert/worker.ts", import.meta.url);
    const thread = startWorker(url, { read: true, write: [this.folder] });
    const remote = connect<WorkerApi, Supervisor>(thread, { progress });
    const abort = (): void => stop(signal.reason);
    const stop = (reason: unknown): void => {
      this.#worker = undefined;
      clearTimeout(this.#idle);
      signal.removeEventListener("abort", abort);
      remote.$rejectPendingCalls(({ reject }) => reject(reason));
      thread.terminate();
    };
    signal.addEventListener("abort", abort);
    thread.onerror = (event) => {
      event.preventDefault();
      stop(new Error(`its converter crashed (${event.message})`));
    };
    return this.#worker = { run: remote.run, stop };
  }
}
