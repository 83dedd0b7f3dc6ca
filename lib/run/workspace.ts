/**
 * A workspace is all that can outlive a question: the input, the sandboxes, and the run worker with
 * its models and tools.
 * @module
 */

import { statSync } from "node:fs";
import type { Settings } from "../config/settings.ts";
import type { Ending } from "../core/events.ts";
import type { Input } from "../core/input.ts";
import type { JsonText, Sandboxes, SavingSandboxes } from "../core/repl.ts";
import { traitsOfInput } from "../core/traits.ts";
import { type InputRequest, selectInput } from "../input/select.ts";
import { Reaper } from "../os/reaper.ts";
import { SandboxPool } from "../sandbox/pool.ts";
import type { Job } from "./bridge.ts";
import { cacheOptionsOf } from "./cache_options.ts";
import { fileServicesOf } from "./file_services.ts";
import { type LoopServices, LoopThread } from "./loop_thread.ts";
import { OutputStaging } from "./output_staging.ts";
import { type Plan, type PlanRequest, planRun } from "./plan.ts";

export interface WorkspaceRequest extends PlanRequest {
  /** Files, folders, globs and `-`. */
  paths: string[];
  /** A context that a program gives as a value. */
  value?: JsonText;
  /** The folders that every input must lie in. */
  within?: string[];
  /** One that has been starting already. The workspace closes it. */
  pool?: SandboxPool;
}

export type InputOptions = Omit<InputRequest, keyof WorkspaceRequest | "folder">;

export interface QuestionServices
  extends Pick<LoopServices, "observe" | "notify" | "transcribe" | "approve"> {
  /** The workspace's own, or the question's text where it has none. */
  input: Input;
  /** Lets a session take part in what the root's REPL does. */
  wrap?(sandboxes: SavingSandboxes): Sandboxes;
  aborter: AbortController;
}

export class Workspace implements AsyncDisposable {
  readonly output: OutputStaging;
  #loop?: LoopThread;

  private constructor(
    readonly plan: Plan,
    /** Null when nothing was named or piped. */
    readonly input: Input | null,
    private readonly request: WorkspaceRequest,
    private readonly parts: { pool: SandboxPool; reaper: Reaper; opened: AsyncDisposableStack },
  ) {
    this.output = new OutputStaging(parts.reaper.folder);
  }

  /** Rejects with the user's mistakes. Nothing is spent here. */
  static async open(request: WorkspaceRequest, options: InputOptions): Promise<Workspace> {
    await using opened = new AsyncDisposableStack();
    const pool = opened.use(request.pool ?? new SandboxPool());
    const reaper = opened.use(new Reaper());
    const plan = await planRun(request, options.notify);
    const input: Input | null = request.value === undefined
      ? await selectInput({ ...request, ...options, folder: reaper.folder })
      : { kind: "value", json: request.value };
    if (input && input.kind !== "value") opened.defer(() => input.close());
    return new Workspace(plan, input, request, { pool, reaper, opened: opened.move() });
  }

  /** False once a file has changed, grown or been added, or the run worker has been lost. */
  async isCurrent(): Promise<boolean> {
    const { input } = this;
    if (this.#loop?.isLost) return false;
    if (!input || input.kind === "value") return true;
    const areUnchanged = input.sources.every(({ path, size, mtimeMs }) => {
      const now = statSync(path, { throwIfNoEntry: false });
      return now?.size === size && Math.floor(now.mtimeMs) === Math.floor(mtimeMs);
    });
    return areUnchanged && !await input.hasNewFiles();
  }

  /** Takes one question at a time. */
  async solve(
    job: Omit<Job, "plan" | "folder" | "traits">,
    services: QuestionServices,
  ): Promise<Ending> {
    const { plan, parts: { pool, reaper, opened } } = this;
    const { input, wrap, aborter } = services;
    const [limits, { folder }] = [limitsOf(plan.settings), reaper];
    const sandboxes = pool.serve({ input, userTools: plan.userTools, limits, output: this.output });
    const fail = (error: unknown): void => aborter.abort(error);
    await using files = fileServicesOf(input, { folder, groups: reaper, limits, fail });
    const cache = plan.settings.cache ? cacheOptionsOf(plan, this.request, input) : undefined;
    this.#loop ??= opened.use(new LoopThread(plan.programs));
    return await this.#loop.solve({ ...job, plan, folder, cache, traits: traitsOfInput(input) }, {
      ...services,
      sandboxes: wrap?.(sandboxes) ?? sandboxes,
      files,
      groups: reaper,
      functions: this.request.functions ?? {},
    }, aborter.signal);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.parts.opened.disposeAsync();
  }
}

function limitsOf(settings: Settings): Parameters<SandboxPool["serve"]>[0]["limits"] {
  return {
    execTimeoutMs: settings.exec_timeout_ms,
    maxMemoryMb: settings.max_memory_mb,
    truncateLen: settings.truncate_len,
  };
}
