/**
 * Wires the parts into one run: the plan, the input, the log, the sandboxes and the loop.
 * @module
 */

import { addAbortListener } from "node:events";
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { limitReached } from "../core/calls/budget.ts";
import { Stop } from "../core/errors.ts";
import { emitterFor, type Ending } from "../core/events.ts";
import { recall } from "../core/calls/replay.ts";
import type { Totals } from "../core/usage.ts";
import { Reaper } from "../os/reaper.ts";
import { SandboxPool } from "../sandbox/pool.ts";
import { runLoop } from "./loop_thread.ts";
import { type PlanRequest, planRun } from "./plan.ts";
import { briefOf, type Question, spool } from "./question.ts";
import { checkSameRun, recipeOf } from "./recipe.ts";
import { type Audience, Recorder } from "./recorder.ts";
import type { RunSession } from "../session/run.ts";

export interface RunRequest extends Question, PlanRequest, Audience {
  /** Read when `-` is named, or nothing is. */
  stdin?: ReadableStream<Uint8Array>;
  /** The folders that every input must lie in. */
  within?: string[];
  /** One that has been starting already. The run closes it. */
  pool?: SandboxPool;
  /** Stops the run. A `Stop` as its reason gives the message. */
  signal?: AbortSignal;
}

export interface Outcome extends Ending {
  log_file: string | null;
  usage: Totals;
}

/** Rejects only with what goes wrong before the first model call, when nothing has been spent. */
export async function launch(request: RunRequest): Promise<Outcome> {
  const { query = "", settings, earlier, functions = {} } = request;
  await using pool = request.pool ?? new SandboxPool();
  const aborter = new AbortController();
  const { signal } = aborter;
  using _cancellation = request.signal && addAbortListener(request.signal, () => {
    const { reason } = request.signal!;
    aborter.abort(reason instanceof Stop ? reason : new Stop("The run was cancelled"));
  });
  using _deadline = startDeadline(request, aborter);
  await using reaper = new Reaper();
  using recorder = new Recorder(request, aborter);
  const place = { run_id: earlier?.id ?? crypto.randomUUID(), depth: 0 };
  const emit = emitterFor(place, recorder.observe);
  const notify = (text: string): void => emit({ event_type: "notice", text });

  const plan = await planRun(request, notify);
  let stdinCopy = earlier?.recipe.stdin ? recorder.journal.stdinPath : undefined;
  const { input, task } = await briefOf(request, {
    ...request,
    folder: reaper.folder,
    notify,
    progress: (label, done, total) => emit({ event_type: "progress", label, done, total }),
    signal,
    async stdin() {
      const pathOf = (): string => recorder.journal.stdinPath;
      stdinCopy ??= request.stdin && await spool(request.stdin, { pathOf, notify, signal }) ||
        undefined;
      return stdinCopy ?? null;
    },
  });
  const recipe = recipeOf(request, { input, kit: plan.kit, stdin: stdinCopy !== undefined });
  if (earlier) checkSameRun(earlier.recipe, recipe);
  using session = await openSession(request, place.run_id);

  const { journal, observe } = recorder;
  const log_file = journal.path;
  emit({
    event_type: "run_start",
    query,
    log_file,
    earlier: recorder.usage,
    allow_run: plan.programs,
    recipe,
  });
  const sandboxes = pool.serve({
    input,
    kit: plan.kit,
    limits: {
      execTimeoutMs: settings.exec_timeout_ms,
      maxMemoryMb: settings.max_memory_mb,
      truncateLen: settings.truncate_len,
    },
  });
  const replay = earlier?.replay ?? recall([]);
  const ending = await runLoop(
    { plan, place, task, replay, folder: reaper.folder },
    {
      sandboxes: session?.wrap(sandboxes, { showCode: settings.session_code }) ?? sandboxes,
      groups: reaper,
      functions,
      transcribe: (name, text) => journal.transcribe(`${name}.jsonl`, text),
      observe,
      signal,
    },
  );

  if (ending.status === "answered") await session?.finish(ending.answer!, log_file);
  emit({
    event_type: "run_end",
    status: ending.status,
    error: ending.error,
    total: recorder.usage,
  });
  if (ending.status === "answered" && stdinCopy) rmSync(stdinCopy);
  return { ...ending, log_file, usage: recorder.usage };
}

async function openSession(request: RunRequest, id: string): Promise<RunSession | undefined> {
  const { settings: { session_dir, session_id }, cwd, query = "", earlier } = request;
  if (session_dir === undefined) return;
  const { stateFileOf } = await import("../session/store.ts");
  const { RunSession } = await import("../session/run.ts");
  const stateFile = stateFileOf(resolve(cwd, session_dir), session_id);
  return RunSession.open(stateFile, { id, query, isResumed: earlier !== undefined });
}

function startDeadline(
  { settings: { run_timeout_ms: ms }, earlier }: RunRequest,
  aborter: AbortController,
): Disposable | undefined {
  if (ms === undefined) return;
  const stop = limitReached("run_timeout_ms", `${ms} ms`);
  const timer = setTimeout(() => aborter.abort(stop), Math.max(0, ms - (earlier?.elapsedMs ?? 0)));
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
