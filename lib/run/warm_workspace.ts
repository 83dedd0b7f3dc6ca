/**
 * Keeps a workspace, and the root agent's interpreter, from one question of a chat to the next.
 * @module
 */

import { addAbortListener } from "node:events";
import type { Host, SavingRepl, SavingSandboxes } from "../core/repl.ts";
import { holdInputsStill } from "./recipe.ts";
import { type InputOptions, Workspace, type WorkspaceRequest } from "./workspace.ts";

export class WarmWorkspace implements AsyncDisposable {
  #workspace?: Workspace;
  /** The input options of the question that is running now. */
  #options!: InputOptions;
  #host!: Host;
  #root?: SavingRepl;

  /** Opens the workspace before the first question. */
  async prepare(request: WorkspaceRequest, options: InputOptions): Promise<void> {
    await this.get(request, { ...options, holdStill: holdInputsStill });
  }

  /** Selects the input anew if a file has changed or been added since the last question. */
  async get(request: WorkspaceRequest, options: InputOptions): Promise<Workspace> {
    this.#options = options;
    if (this.#workspace && await this.#workspace.isCurrent()) return this.#workspace;
    await this[Symbol.asyncDispose]();
    // The input outlives this question, so the question can abort only its selection.
    const selecting = new AbortController();
    using _listener = addAbortListener(
      options.signal,
      () => selecting.abort(options.signal.reason),
    );
    return this.#workspace = await Workspace.open(request, {
      holdStill: options.holdStill,
      notify: (text) => this.#options.notify(text),
      progress: (...bar) => this.#options.progress(...bar),
      signal: selecting.signal,
    });
  }

  /** With no input, each question is its own `context`, and needs an interpreter of its own. */
  wrap(sandboxes: SavingSandboxes): SavingSandboxes {
    return {
      open: (setup, host) => {
        if (setup.context !== null || !this.#workspace?.input) return sandboxes.open(setup, host);
        this.#host = host;
        return this.#lend(this.#root ??= sandboxes.open(setup, (...call) => this.#host(...call)));
      },
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const workspace = this.#workspace;
    this.#workspace = this.#root = undefined;
    await workspace?.[Symbol.asyncDispose]();
  }

  /** Closing it ends the interpreter only if it is busy, since nothing else stops a block. */
  #lend(root: SavingRepl): SavingRepl {
    let busy = 0;
    const track = <Result>(work: Promise<Result>): Promise<Result> => {
      busy++;
      return work.finally(() => busy--);
    };
    return {
      look: () => track(root.look()),
      execute: (...block) => track(root.execute(...block)),
      save: () => track(root.save()),
      [Symbol.asyncDispose]: async () => {
        if (busy === 0) return;
        this.#root = undefined;
        await root[Symbol.asyncDispose]();
      },
    };
  }
}
