/**
 * The launcher's end of the model worker. It gives the loop models and tools that pass their calls on.
 * @module
 */

import { addAbortListener } from "node:events";
import type { BirpcReturn } from "birpc";
import type { Model } from "../core/model.ts";
import type { Tool } from "../core/run.ts";
import { connect, errorToData, startWorker } from "../os/threads.ts";
import type { Connections, ConnectionServices } from "./connections.ts";
import type { ModelFacts, WorkerApi } from "./model_worker.ts";
import type { Plan } from "./plan.ts";

/** How long the worker may take to end a call that was cancelled, or to close. */
const PATIENCE_MS = 5000;

export class ModelThread implements Connections {
  models: Model[] = [];
  tools = new Map<string, Tool>();
  /** Set once the worker has crashed or stopped answering. */
  loss?: Error;
  readonly #thread: Worker;
  readonly #worker: BirpcReturn<WorkerApi, ConnectionServices>;
  #lastId = 0;

  /** The worker is scoped as `--allow-run=PROGRAMS` would scope a process. */
  constructor(private readonly plan: Plan, launcher: ConnectionServices) {
    const run = plan.programs.length > 0 && plan.programs;
    const permissions = { run, read: true, write: true, env: true, net: true, sys: true };
    this.#thread = startWorker(new URL("model_worker.ts", import.meta.url), permissions);
    this.#thread.onerror = (event) => {
      event.preventDefault();
      this.#giveUp(event.message);
    };
    this.#worker = connect<WorkerApi, ConnectionServices>(this.#thread, launcher);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // Whatever it leaves running is ended with its process group.
    await this.#patiently(this.#worker.close()).catch(() => {});
    this.#thread.terminate();
  }

  async open(folder: string, signal: AbortSignal): Promise<void> {
    const opened = await this.#call(signal, (call) => this.#worker.open(call, this.plan, folder));
    this.models = opened.models.map((facts, index) => this.#modelOf(facts, index));
    this.tools = new Map(opened.tools.map(([name, summary]): [string, Tool] => [name, {
      summary,
      call: (input, signal) =>
        this.#call(signal, (call) => this.#worker.callTool(call, name, input)),
    }]));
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
