/**
 * The launcher's end of the model worker. It gives the loop models and tools that pass their calls on.
 * @module
 */

import { addAbortListener } from "node:events";
import type { BirpcReturn } from "birpc";
import type { Model } from "../core/model.ts";
import type { Tool } from "../core/run.ts";
import { connect, errorToData, startWorker } from "../os/threads.ts";
import type { LauncherApi, ModelFacts, WorkerApi } from "./model_worker.ts";
import type { Plan } from "./plan.ts";

export interface Connections {
  primary: Model;
  sub: Model;
  tools: [string, Tool][];
}

/** How long the worker may take to end a call that was cancelled, or to close. */
const PATIENCE_MS = 5000;

export class ModelThread implements AsyncDisposable {
  /** Set once the worker has crashed or stopped answering. */
  loss?: Error;
  readonly #thread: Worker;
  readonly #worker: BirpcReturn<WorkerApi, LauncherApi>;
  #connections?: Promise<Connections>;
  #lastId = 0;

  /** The worker is scoped as `--allow-run=PROGRAMS` would scope a process. */
  constructor(private readonly plan: Plan, launcher: LauncherApi) {
    const run = plan.programs.length > 0 && plan.programs;
    const permissions = { run, read: true, write: true, env: true, net: true, sys: true };
    this.#thread = startWorker(new URL("model_worker.ts", import.meta.url), permissions);
    this.#thread.onerror = (event) => {
      event.preventDefault();
      this.#giveUp(event.message);
    };
    this.#worker = connect<WorkerApi, LauncherApi>(this.#thread, launcher);
  }

  /** What the first question opens serves the later ones too. */
  open(folder: string, signal: AbortSignal): Promise<Connections> {
    return this.#connections ??= this.#open(folder, signal).catch((error) => {
      throw this.loss ??= error;
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // Whatever it leaves running is ended with its process group.
    await this.#patiently(this.#worker.close()).catch(() => {});
    this.#thread.terminate();
  }

  async #open(folder: string, signal: AbortSignal): Promise<Connections> {
    const opened = await this.#call(signal, (call) => this.#worker.open(call, this.plan, folder));
    const [primary, sub] = opened.models.map((facts, index) => this.#modelOf(facts, index));
    const tools = opened.tools.map(([name, summary]): [string, Tool] => [name, {
      summary,
      call: (input, signal) =>
        this.#call(signal, (call) => this.#worker.callTool(call, name, input)),
    }]);
    return { primary: primary!, sub: sub ?? primary!, tools };
  }

  #modelOf(facts: ModelFacts, index: number): Model {
    return {
      ...facts,
      open: (options) => {
        const chat = ++this.#lastId;
        this.#worker.openChat.asEvent(chat, index, options);
        return {
          reply: (history, signal) =>
            this.#call(signal, (call) => this.#worker.reply(call, chat, history)),
          [Symbol.asyncDispose]: async () => void (this.loss || await this.#worker.closeChat(chat)),
        };
      },
      [Symbol.asyncDispose]: () => Promise.resolve(),
    };
  }

  async #call<Result>(
    signal: AbortSignal,
    start: (call: number) => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted();
    if (this.loss) throw this.loss;
    const call = ++this.#lastId;
    const result = start(call);
    using _listener = addAbortListener(signal, () => {
      this.#worker.cancel.asEvent(call, errorToData(signal.reason));
      this.#patiently(result).catch(() => {});
    });
    return await result;
  }

  #patiently(work: Promise<unknown>): Promise<unknown> {
    const timer = setTimeout(() => this.#giveUp("The model's back end did not end"), PATIENCE_MS);
    return work.finally(() => clearTimeout(timer));
  }

  #giveUp(reason: string): void {
    this.loss = new Error(reason);
    this.#worker.$rejectPendingCalls(({ reject }) => reject(this.loss));
  }
}
