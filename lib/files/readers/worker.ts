/**
 * A converter worker. Each job's library loads when the job first comes up.
 * @module
 */

import { connect, parentPort } from "../../os/threads.ts";
import { TempSpace } from "../limits.ts";
import { convertFile } from "./file.ts";
import type { ImageJob } from "./image.ts";
import type { ConverterJob, JobContext } from "./job.ts";

const JOBS = {
  convert: convertFile,
  unpack: async (job: ConverterJob, context: JobContext) =>
    (await import("./archives/unpack.ts")).unpack(job, context),
  image: async (job: ImageJob) => (await import("./image.ts")).imageOf(job),
  htmlText: async (job: ConverterJob & { html: string }) =>
    (await import("./html.ts")).htmlText(job.html),
  htmlTables: async (job: ConverterJob & { html: string }) =>
    (await import("./html.ts")).htmlTables(job.html),
  yamlToJson: async (job: ConverterJob & { yaml: string }) =>
    (await import("./yaml.ts")).yamlToJson(job.yaml),
  mergeDatabase: async (job: ConverterJob, context: JobContext) =>
    (await import("./sqlite.ts")).mergeDatabase(job.path, context.folder),
};
export type Jobs = typeof JOBS;

export interface WorkerApi {
  run(
    kind: keyof Jobs,
    job: ConverterJob,
    place: { folder: string; space: SharedArrayBuffer },
  ): Promise<unknown>;
}

export interface Supervisor {
  progress(done: number, total: number): void;
}

/** A job that ends sooner than this shows no progress. */
const PROGRESS_EVERY_MS = 200;

// Some libraries print warnings, and stdout must hold the answer alone.
console.log =
  console.info =
  console.warn =
  console.error =
    () => {};

const supervisor = connect<Supervisor, WorkerApi>(parentPort(), {
  async run(kind, job, { folder, space }) {
    const lacks = new Set<string>();
    let shownAt = performance.now();
    return await JOBS[kind](job as never, {
      folder,
      space: new TempSpace(space),
      lacks,
      missing: (what) => lacks.add(what),
      progress(done, total) {
        if (performance.now() - shownAt < PROGRESS_EVERY_MS) return;
        shownAt = performance.now();
        supervisor.progress.asEvent(done, total);
      },
    });
  },
});
