/**
 * The converter worker. Each job's library loads when the job first comes up.
 * @module
 */

import { basename } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { connect, parentPort } from "../../os/threads.ts";
import { isDiskFull, LimitError } from "../limits.ts";
import { convertFile } from "./file.ts";

export interface Job {
  name: string;
  path: string;
}

export type Progress = (done: number, total: number) => void;

export interface Bench {
  /** The one folder that can be written to. */
  folder: string;
  progress: Progress;
}

const JOBS = {
  convert: convertFile,
  unzip: async (job: Job, bench: Bench) => (await import("./unzip.ts")).unzip(job.path, bench),
  mergeDatabase: async (job: Job, bench: Bench) =>
    (await import("./sqlite.ts")).mergeDatabase(job.path, bench.folder),
};
export type Jobs = typeof JOBS;

export type Outcome = { value: unknown } | {
  problem: string;
  overLimit: boolean;
  diskFull: boolean;
};

export interface WorkerApi {
  run(kind: keyof Jobs, job: Job, folder: string): Promise<Outcome>;
}

export interface Supervisor {
  progress(label: string, done: number, total: number): void;
}

/** A job that ends sooner than this shows no progress. */
const PROGRESS_EVERY_MS = 200;

const supervisor = connect<Supervisor, WorkerApi>(parentPort(), {
  async run(kind, job, folder) {
    const label = `Reading ${basename(job.name)}`;
    let shownAt = performance.now();
    let shownTotal = 0;
    function progress(done: number, total: number): void {
      if (done >= total || performance.now() - shownAt < PROGRESS_EVERY_MS) return;
      [shownAt, shownTotal] = [performance.now(), total];
      supervisor.progress.asEvent(label, done, total);
    }
    try {
      return { value: await JOBS[kind](job as never, { folder, progress }) };
    } catch (error) {
      return {
        problem: messageOf(error),
        overLimit: error instanceof LimitError,
        diskFull: isDiskFull(error),
      };
    } finally {
      if (shownTotal) supervisor.progress.asEvent(label, shownTotal, shownTotal);
    }
  },
});
