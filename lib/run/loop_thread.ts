/**
 * The launcher's end of the run worker.
 * @module
 */

import { messageOf, Stop } from "../core/errors.ts";
import type { AgentPlace, Ending, RunEvent } from "../core/events.ts";
import type { Repl, Sandboxes } from "../core/repl.ts";
import type { Reaper } from "../os/reaper.ts";
import { connect, startWorker } from "../os/threads.ts";
import type { LauncherApi, WorkerApi } from "./bridge.ts";
import type { Plan } from "./plan.ts";

export interface LoopServices {
  place: AgentPlace;
  sandboxes: Sandboxes;
  reaper: Reaper;
  observe: (event: RunEvent) => void;
  signal: AbortSignal;
}

/** As `--allow-run=PROGRAMS` would scope a process. */
export function loopPermissions(programs: string[]): Deno.PermissionOptionsObject {
  const run = programs.length > 0 && programs;
  return { run, read: true, write: true, env: true, net: true, sys: true };
}

export async function runLoop(plan: Plan, services: LoopServices): Promise<Ending> {
  const { place, sandboxes, reaper, observe, signal } = services;
  const repls = new Map<number, Repl>();
  const openRepl = (id: number): Repl => {
    signal.throwIfAborted();
    return repls.get(id)!;
  };
  const closeRepl = async (id: number): Promise<void> => {
    const repl = repls.get(id);
    repls.delete(id);
    await repl?.[Symbol.asyncDispose]();
  };

  const thread = startWorker(new URL("worker.ts", import.meta.url), loopPermissions(plan.programs));
  const worker = connect<WorkerApi, LauncherApi>(thread, {
    observe,
    watchGroup: (pid) => reaper.watch(pid),
    endGroup: (pid) => reaper.end(pid),
    openRepl(id, setup) {
      repls.set(id, sandboxes.open(setup, (request): Promise<string> => worker.host(id, request)));
    },
    look: (id) => openRepl(id).look(),
    execute: (id, code) => openRepl(id).execute(code),
    closeRepl,
  });
  thread.onerror = (event) => {
    event.preventDefault();
    worker.$rejectPendingCalls(({ reject }) => reject(new Error(event.message)));
  };
  const abort = (): void => {
    const status = signal.reason instanceof Stop ? "stopped" : "failed";
    worker.abort.asEvent({ status, error: messageOf(signal.reason) });
    for (const id of repls.keys()) closeRepl(id);
  };

  signal.addEventListener("abort", abort);
  if (signal.aborted) abort();
  try {
    return await worker.run(plan, place, reaper.folder);
  } catch (error) {
    return { status: "failed", answer: null, error: messageOf(error) };
  } finally {
    signal.removeEventListener("abort", abort);
    thread.terminate();
  }
}
