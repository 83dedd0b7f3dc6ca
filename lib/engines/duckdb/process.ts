/**
 * The launcher's end of the SQL process. It starts with the first query, is killed to stop one, and
 * ends when no query has come for a while.
 * @module
 */

import pLimit from "p-limit";
import { byLine } from "../../os/lines.ts";
import { killNow, spawnSelf, SQL_ROLE } from "../../os/self.ts";
import { type EngineSetup, withinTime } from "../job.ts";
import type { Order, Report } from "./protocol.ts";

export interface Result {
  json: string;
  notes: string[];
}

/** Longer than most turns of a model. */
const IDLE_MS = 30_000;

export class SqlProcess implements AsyncDisposable {
  readonly #setup: EngineSetup;
  /** One query uses every core, and may use all the memory that is allowed. */
  readonly #inTurn = pLimit(1);
  #started: Started | undefined;
  #idle: ReturnType<typeof setTimeout> | undefined;

  constructor(setup: EngineSetup) {
    this.#setup = setup;
  }

  ask(order: Order, signal: AbortSignal): Promise<Result> {
    return this.#inTurn(() =>
      withinTime(this.#setup, signal, async (signal) => {
        signal.throwIfAborted();
        clearTimeout(this.#idle);
        if (!this.#started?.isAlive) this.#started = new Started();
        const started = this.#started;
        const kill = (): void => started.kill();
        signal.addEventListener("abort", kill);
        try {
          return await started.ask(order);
        } finally {
          signal.removeEventListener("abort", kill);
          if (started.isAlive) this.#idle = setTimeout(kill, IDLE_MS);
          signal.throwIfAborted();
        }
      })
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearTimeout(this.#idle);
    this.#started?.kill();
    await this.#started?.ended;
  }
}

class Started {
  isAlive = true;
  readonly #process = spawnSelf(SQL_ROLE, new URL("./main.ts", import.meta.url), { cwd: "/" });
  readonly #stdin = this.#process.stdin.getWriter();
  #onLine: (line: string) => void = () => {};
  #onEnd: (stderr: string) => void = () => {};

  readonly ended: Promise<void> = Promise.all([
    new Response(this.#process.stderr).text(),
    this.#process.stdout.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: byLine((line) => this.#onLine(line)) })),
    this.#process.status,
  ]).then(async ([stderr]) => {
    this.isAlive = false;
    await this.#stdin.abort().catch(() => {});
    this.#onEnd(stderr.trim());
  });

  ask(order: Order): Promise<Result> {
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    this.#onEnd = (stderr) => reject(new Error(stderr.slice(0, 1000) || "DuckDB crashed."));
    this.#onLine = (line) => {
      const report: Report = JSON.parse(line);
      this.#onLine = (json) =>
        "error" in report ? reject(new Error(report.error)) : resolve({ json, ...report });
    };
    // A process that has died is reported through its stderr.
    this.#stdin.write(new TextEncoder().encode(JSON.stringify(order) + "\n")).catch(() => {});
    return promise;
  }

  kill(): void {
    this.isAlive = false;
    killNow(this.#process);
  }
}
