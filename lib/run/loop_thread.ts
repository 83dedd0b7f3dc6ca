/**
 * The launcher's end of the run worker.
 * @module
 */

import { UsageError } from "../core/errors.ts";
import { type Ending, endingOf } from "../core/events.ts";
import type { Repl, Sandboxes } from "../core/repl.ts";
import type { Groups } from "../os/reaper.ts";
import { connect, startWorker } from "../os/threads.ts";
import type { Job, LauncherApi, WorkerApi } from "./bridge.ts";
import type { HostFunction } from "./kit.ts";

export interface LoopServices extends Pick<LauncherApi, "observe" | "transcribe"> {
  sandboxes: Sandboxes;
  groups: Groups;
  functions: Record<string, HostFunction>;
  signal: AbortSignal;
}

/** The loop can be stuck, as in a schema's pattern that backtracks without end. */
const ABORT_PATIENCE_MS = 5000;

/** As `--allow-run=PROGRAMS` would scope a process. */
export function loopPermissions(programs: string[]): Deno.PermissionOptionsObject {
  const run = programs.length > 0 && programs;
  return { run, read: true, write: true, env: true, net: true, sys: true };
}

/** Rejects only with a mistake of the user's that the sandbox finds, such as a broken tool. */
export async function runLoop(job: Job, services: LoopServices): Promise<Ending> {
  const { sandboxes, groups, functions, observe, transcribe, signal } = services;
  const repls = new Map<number, Repl>();
  const replOf = (id: number): Repl => {
    signal.throwIfAborted();
    return repls.get(id)!;
  };
  const closeRepl = async (id: number): Promise<void> => {
    const repl = repls.get(id);
    repls.delete(id);
    await repl?.[Symbol.asyncDispose]();
  };
  // An error loses its type on the way through the worker.
  let mistake: UsageError | undefined;

  const permissions = loopPermissions(job.plan.programs);
  const thread = startWorker(new URL("worker.ts", import.meta.url), permissions);
  const worker = connect<WorkerApi, LauncherApi>(thread, {
    observe,
    transcribe,
    callFunction: (name, input) => functions[name]!.call(input),
    watchGroup: (pid) => groups.watch(pid),
    endGroup: (pid) => groups.end(pid),
    openRepl(id, setup) {
      repls.set(id, sandboxes.open(setup, (request): Promise<string> => worker.host(id, request)));
    },
    look: (id) =>
      replOf(id).look().catch((error) => {
        if (error instanceof UsageError) mistake = error;
        throw error;
      }),
    execute: (id, code) => replOf(id).execute(code),
    closeRepl,
  });
  const giveUp = (reason: string): unknown =>
    worker.$rejectPendingCalls(({ reject }) => reject(new Error(reason)));
  thread.onerror = (event) => {
    event.preventDefault();
    giveUp(event.message);
  };
  let patience: ReturnType<typeof setTimeout> | undefined;
  const abort = (): void => {
    patience = setTimeout(() => giveUp("The loop did not end"), ABORT_PATIENCE_MS);
    worker.abort.asEvent();
    for (const id of repls.keys()) closeRepl(id);
  };

  signal.addEventListener("abort", abort);
  if (signal.aborted) abort();
  const ending = await worker.run(job).catch(endingOf);
  signal.removeEventListener("abort", abort);
  clearTimeout(patience);
  thread.terminate();
  if (mistake) throw mistake;
  return ending.status === "failed" && signal.aborted ? endingOf(signal.reason) : ending;
}
