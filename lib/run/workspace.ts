/**
 * A workspace is all that can outlive a question: the input, the sandboxes, and the model worker with
 * its models and tools.
 * @module
 */

import { addAbortListener } from "node:events";
import { statSync } from "node:fs";
import { hasTools } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import { type Ending, endingOf } from "../core/events.ts";
import { solve } from "../core/loop/tree.ts";
import type { Model } from "../core/model.ts";
import type { JsonText, Sandboxes, SavingSandboxes } from "../core/repl.ts";
import type { Assignment, RunParts } from "../core/run.ts";
import { Catalog } from "../files/catalog.ts";
import type { Input } from "../files/input.ts";
import { type InputRequest, selectInput } from "../files/select/select.ts";
import { traitsOfInput } from "../files/traits.ts";
import { refuseWordless } from "../files/unusable.ts";
import { openHelpers } from "../helpers/mod.ts";
import { Reaper } from "../os/reaper.ts";
import { SandboxPool } from "../sandbox/pool.ts";
import { ItemStore } from "../state/items.ts";
import { cacheOptionsOf } from "./cache_options.ts";
import { type Connections, openConnections } from "./connections.ts";
import { OutputStaging } from "./output_staging.ts";
import { type Plan, type PlanRequest, planRun } from "./plan.ts";

export interface WorkspaceRequest extends PlanRequest {
  /** Files, folders, globs and `-`. */
  paths: string[];
  /** A context that a program gives as a value. */
  value?: JsonText;
  /** The folders that every input must lie in. */
  within?: string[];
  /** A pool that is already starting. The workspace closes it. */
  pool?: SandboxPool;
}

type Root = Pick<Assignment, "place" | "task" | "job" | "prover">;

export type InputOptions = Omit<InputRequest, keyof WorkspaceRequest | "folder">;

export interface QuestionServices extends Pick<RunParts, "ledger" | "observe" | "approve"> {
  notify(text: string): void;
  transcribe(name: string, text: string): void;
  /** The workspace's own, or the question's text where it has none. */
  input: Input;
  /** Lets a session take part in what the root's REPL does. */
  wrap?(sandboxes: SavingSandboxes): Sandboxes;
  aborter: AbortController;
}

export class Workspace implements AsyncDisposable {
  readonly output: OutputStaging;
  /** Belongs to the latest question. */
  catalog?: Catalog;
  /** What the first question opens serves the later ones too. */
  #connections?: Connections & { loss?: Error };
  /** Belongs to the latest question. */
  #services?: QuestionServices;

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
    if (input && input.kind !== "value") opened.defer(() => input.conversions.converter.close());
    return new Workspace(plan, input, request, { pool, reaper, opened: opened.move() });
  }

  /** False once a file has changed, grown or been added, or the model worker has been lost. */
  async isCurrent(): Promise<boolean> {
    const { input } = this;
    if (this.#connections?.loss) return false;
    if (!input || input.kind === "value") return true;
    const areUnchanged = input.sources.every(({ path, size, mtimeMs }) => {
      const now = statSync(path, { throwIfNoEntry: false });
      return now?.size === size && Math.floor(now.mtimeMs) === Math.floor(mtimeMs);
    });
    return areUnchanged && !await input.hasNewFiles();
  }

  /** Takes one question at a time. Rejects only with the user's mistakes, such as a broken tool. */
  async solve(
    root: Root,
    services: QuestionServices,
  ): Promise<Ending> {
    const { signal } = (this.#services = services).aborter;
    const ending = await this.#solve(root, services).catch((error) => {
      if (error instanceof UsageError) throw error;
      return endingOf(error);
    });
    if (!signal.aborted || ending.status === "answered") return ending;
    // The loop knows only that it was ended, and not why.
    const { answer, gaps } = ending;
    return {
      ...endingOf(signal.reason),
      ...answer !== null && { status: "stopped" },
      answer,
      gaps,
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.parts.opened.disposeAsync();
  }

  /** Whatever might start a program is kept in a worker that may start only the planned ones. */
  async #connect(signal: AbortSignal): Promise<Connections> {
    const { plan, parts: { reaper, opened } } = this;
    const services = {
      notify: (text: string) => this.#services!.notify(text),
      transcribe: (name: string, text: string) => this.#services!.transcribe(name, text),
      watch: (pid: number) => reaper.watch(pid),
      end: (pid: number) => reaper.end(pid),
    };
    // Google's library may look for credentials by running a program.
    if (plan.programs.length === 0 && ![plan.primary.kind, plan.sub?.kind].includes("vertex")) {
      return opened.use(
        await openConnections(plan, { ...services, folder: reaper.folder, signal }),
      );
    }
    const { ModelThread } = await import("./model_thread.ts");
    const thread = opened.use(new ModelThread(plan, services));
    await thread.open(reaper.folder, signal);
    return thread;
  }

  async #solve(
    root: Root,
    { input, wrap, aborter, ledger, observe, approve }: QuestionServices,
  ): Promise<Ending> {
    const { plan, output, parts: { pool, reaper } } = this;
    const { settings, schema, userTools } = plan;
    const { folder } = reaper;
    const limits = {
      execTimeoutMs: settings.exec_timeout_ms,
      maxMemoryMb: settings.max_memory_mb,
      truncateLen: settings.truncate_len,
    };
    await using opened = new AsyncDisposableStack();
    // A `Stop` as its reason would have the loop ask the model for a best effort.
    const ended = new AbortController();
    const { signal } = ended;
    opened.use(addAbortListener(aborter.signal, () => ended.abort(new Error("The run was ended"))));
    const catalog = this.catalog = opened.use(
      new Catalog(input, folder, (error) => aborter.abort(error)),
    );
    const sandboxes = pool.serve({ input, userTools, limits, output });
    const connections = this.#connections ??= await this.#connect(signal);
    const [primary, sub = primary] = connections.models as [Model, Model?];
    // A tool of the user's may read what we cannot.
    if (!hasTools(settings) && !Object.keys(userTools.functions).length) {
      await refuseWordless(catalog, sub);
    }
    const tools = new Map(connections.tools);
    for (const name of Object.keys(userTools.functions)) {
      tools.set(`function:${name}`, {
        call: (input) => this.request.functions![name]!.call(input),
      });
    }
    return await solve({ ...root, schema, tools, traits: traitsOfInput(input), signal }, {
      settings,
      primary,
      sub,
      sandboxes: wrap?.(sandboxes) ?? sandboxes,
      ...openHelpers({
        catalog,
        folder,
        groups: reaper,
        limits,
        opened,
        outputTexts: () => output.texts(),
      }),
      ledger,
      cache: settings.cache
        ? opened.use(new ItemStore(cacheOptionsOf(plan, this.request, input)))
        : undefined,
      approve,
      observe,
    });
  }
}
