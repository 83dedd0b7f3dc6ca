/**
 * The launcher's end of the run worker.
 * @module
 */

import { addAbortListener } from "node:events";
import type { BirpcReturn } from "birpc";
import { UsageError } from "../core/errors.ts";
import { type Ending, endingOf } from "../core/events.ts";
import type { Repl, ReplSetup, Sandboxes } from "../core/repl.ts";
import type { FileServices } from "../core/run.ts";
import { CancellableCalls, CancellableWork } from "../os/cancellation.ts";
import type { Groups } from "../os/reaper.ts";
import { connect, startWorker } from "../os/threads.ts";
import type { Job, LauncherApi, WorkerApi } from "./bridge.ts";
import type { HostFunction } from "./user_tools.ts";

export interface LoopServices extends Pick<LauncherApi, "observe" | "notify" | "transcribe"> {
  approve?: LauncherApi["approve"];
  sandboxes: Sandboxes;
  files: FileServices;
  groups: Groups;
  functions: Record<string, HostFunction>;
}

/** The loop can be stuck, as in a schema's pattern that backtracks without end. */
const PATIENCE_MS = 5000;

export class LoopThread implements AsyncDisposable {
  readonly #thread: Worker;
  readonly #worker: BirpcReturn<WorkerApi, LauncherApi>;
  readonly #repls = new Map<number, Repl>();
  readonly #fileWork = new CancellableWork();
  /** Of the latest job. */
  #services!: LoopServices;
  isLost = false;

  /** The worker is scoped as `--allow-run=PROGRAMS` would scope a process. */
  constructor(programs: string[]) {
    const run = programs.length > 0 && programs;
    const permissions = { run, read: true, write: true, env: true, net: true, sys: true };
    this.#thread = startWorker(new URL("worker.ts", import.meta.url), permissions);
    this.#thread.onerror = (event) => {
      event.preventDefault();
      this.#giveUp(event.message);
    };
    this.#worker = connect<WorkerApi, LauncherApi>(this.#thread, {
      observe: (event) => this.#services.observe(event),
      notify: (text) => this.#services.notify(text),
      approve: async (proposal) => await this.#services.approve?.(proposal) ?? false,
      transcribe: (name, text) => this.#services.transcribe(name, text),
      callFunction: (name, input) => this.#services.functions[name]!.call(input),
      useFiles: (call, service, request) =>
        this.#fileWork.run<unknown>(
          call,
          (signal) => this.#services.files[service](request as never, signal),
        ),
      cancelFileCalls: (calls) => this.#fileWork.cancel(calls),
      watchGroup: (pid) => this.#services.groups.watch(pid),
      endGroup: (pid) => this.#services.groups.end(pid),
      openRepl: (id, setup) => this.#openRepl(id, setup),
      look: (id) => this.#replOf(id).look(),
      execute: (id, code) => this.#replOf(id).execute(code),
      closeRepl: (id) => this.#closeRepl(id),
    });
  }

  /** Rejects only with a mistake of the user's that the sandbox finds, such as a broken tool. */
  async solve(job: Job, services: LoopServices, signal: AbortSignal): Promise<Ending> {
    this.#services = services;
    using timers = new DisposableStack();
    const solved = this.#worker.solve(job);
    using _listener = addAbortListener(signal, () => {
      timers.use(this.#startPatience());
      this.#worker.abort.asEvent();
    });
    const ending = await solved.catch((error) => {
      if (error instanceof UsageError) throw error;
      return endingOf(error);
    });
    if (!signal.aborted || ending.status === "answered") return ending;
    // The worker knows only that it was ended, and not why.
    const { answer, gaps } = ending;
    return {
      ...endingOf(signal.reason),
      ...answer !== null && { status: "stopped" },
      answer,
      gaps,
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    using _patience = this.#startPatience();
    // Whatever it leaves running is ended with its process group.
    if (!this.isLost) await this.#worker.close().catch(() => {});
    this.#fileWork.cancel();
    this.#thread.terminate();
  }

  #openRepl(id: number, setup: ReplSetup): void {
    const requests = new CancellableCalls((calls) => {
      this.#worker.cancelRequests.asEvent(id, calls);
    });
    const repl = this.#services.sandboxes.open(
      setup,
      (request, signal) => requests.make(signal, (call) => this.#worker.host(id, call, request)),
    );
    this.#repls.set(id, repl);
  }

  #replOf(id: number): Repl {
    const repl = this.#repls.get(id);
    if (!repl) throw new Error("The agent ended");
    return repl;
  }

  async #closeRepl(id: number): Promise<void> {
    const repl = this.#repls.get(id);
    this.#repls.delete(id);
    await repl?.[Symbol.asyncDispose]();
  }

  #startPatience(): Disposable {
    const timer = setTimeout(() => this.#giveUp("The loop did not end"), PATIENCE_MS);
    return { [Symbol.dispose]: () => clearTimeout(timer) };
  }

  #giveUp(reason: string): void {
    this.isLost = true;
    this.#worker.$rejectPendingCalls(({ reject }) => reject(new Error(reason)));
  }
}
