/**
 * A series of queries, each of which finds what the earlier ones built.
 * @module
 */

import { rm } from "node:fs/promises";
import {
  readSession,
  type SessionState,
  SessionStore,
  stateFileOf,
} from "../state/session/store.ts";
import type { RunOptions } from "./options.ts";
import { run, type RunResult } from "./run.ts";

export class Session implements AsyncDisposable {
  readonly stateFile: string;
  readonly #defaults: RunOptions<unknown>;
  readonly #isTemporary: boolean;

  /** `defaults` go to every query. With no `session_dir`, the session ends when it is disposed. */
  constructor(defaults: RunOptions<unknown> = {}) {
    const session_dir = defaults.session_dir ??
      Deno.makeTempDirSync({ prefix: "fast-rlm-session-" });
    this.#defaults = { ...defaults, session_dir };
    this.#isTemporary = defaults.session_dir === undefined;
    this.stateFile = stateFileOf(session_dir, defaults.session_id);
  }

  query<Result = unknown>(
    query: string,
    options: RunOptions<Result> = {},
  ): Promise<RunResult<Result>> {
    return run({ ...this.#defaults as RunOptions<Result>, ...options, query });
  }

  /** Its `queries`, `variables`, `functions` and `dropped`. */
  state(): Promise<SessionState> {
    return readSession(this.stateFile);
  }

  async clear(): Promise<void> {
    using _hold = new SessionStore(this.stateFile);
    await rm(this.stateFile, { force: true });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#isTemporary) await rm(this.#defaults.session_dir!, { recursive: true, force: true });
  }
}
