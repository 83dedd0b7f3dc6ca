/**
 * The launcher's end of one converter worker. The worker parses files that anyone may have written,
 * so it can write only to its own folder, and has no network and no subprocess.
 * @module
 */

import { connect, startWorker } from "../os/threads.ts";
import type { ReportProgress } from "./readers/job.ts";
import type { Supervisor, WorkerApi } from "./readers/worker.ts";
import { LimitError, MAX_STALL_SECONDS } from "./limits.ts";

export class ConverterThread {
  isStopped = false;
  readonly #worker: Worker;
  readonly #remote: ReturnType<typeof connect<WorkerApi, Supervisor>>;
  #progress: ReportProgress = () => {};

  constructor(folder: string) {
    const url = new URL("./readers/worker.ts", import.meta.url);
    this.#worker = startWorker(url, { read: true, write: [folder] });
    this.#remote = connect<WorkerApi, Supervisor>(this.#worker, {
      progress: (done, total) => this.#progress(done, total),
    });
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.stop(new Error(`its converter crashed (${event.message})`));
    };
  }

  /** One job at a time. A job that stalls stops the thread. */
  async run(request: Parameters<WorkerApi["run"]>, progress: ReportProgress): Promise<unknown> {
    // Ticks are counted, rather than time, so that a machine's sleep is no stall.
    let quietSeconds = 0;
    const watch = setInterval(() => {
      if (++quietSeconds < MAX_STALL_SECONDS) return;
      this.stop(new LimitError(`reading it stalled for the limit of ${MAX_STALL_SECONDS} s`));
    }, 1000);
    this.#progress = (done, total) => {
      quietSeconds = 0;
      progress(done, total);
    };
    try {
      return await this.#remote.run(...request);
    } finally {
      clearInterval(watch);
    }
  }

  stop(reason?: unknown): void {
    this.isStopped = true;
    this.#remote.$rejectPendingCalls(({ reject }) => reject(reason));
    this.#worker.terminate();
  }
}
