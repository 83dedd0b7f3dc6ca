/**
 * Wires the parts into one run: the plan, the input, the log, the sandboxes and the loop.
 * @module
 */

import { limitReached } from "../core/budget.ts";
import { messageOf } from "../core/errors.ts";
import { emitterFor, type Ending, type RunEvent } from "../core/events.ts";
import type { Input } from "../core/input.ts";
import { addCall, noTotals, type Totals } from "../core/usage.ts";
import { selectFile } from "../input/select.ts";
import { Journal } from "../journal/writer.ts";
import { Reaper } from "../os/reaper.ts";
import type { SandboxPool } from "../sandbox/pool.ts";
import { runLoop } from "./loop_thread.ts";
import { planRun, type Question } from "./plan.ts";

export interface RunRequest extends Question {
  pool: SandboxPool;
  observe: (event: RunEvent) => void;
  /** Its reason should be a `Stop`. */
  signal: AbortSignal;
}

export interface Outcome extends Ending {
  log_file: string | null;
  usage: Totals;
}

/** Rejects only with what goes wrong before the run starts, when nothing has been spent. */
export async function launch(request: RunRequest): Promise<Outcome> {
  const { query = "", inputFile, settings, pool } = request;
  const aborter = new AbortController();
  using _deadline = startDeadline(settings.run_timeout_ms, aborter);
  await using reaper = new Reaper();

  const place = { run_id: crypto.randomUUID(), depth: 0 };
  const notify = (text: string): void =>
    emitterFor(place, request.observe)({ event_type: "notice", text });
  const plan = await planRun(request, notify);
  const input: Input = inputFile === undefined
    ? { kind: "value", json: JSON.stringify(query) }
    : { kind: "file", file: await selectFile(inputFile, reaper.folder) };

  using journal = Journal.create(settings.log_dir, settings.prefix);
  let usage = noTotals();
  const observe = (event: RunEvent): void => {
    if (event.event_type === "model_call" && event.spent) usage = addCall(usage, event.spent);
    try {
      journal.write(event);
    } catch (error) {
      // Nothing more is spent off the record.
      aborter.abort(new Error(`Cannot write the log ${journal.path}: ${messageOf(error)}`));
    }
    request.observe(event);
  };
  const emit = emitterFor(place, observe);

  emit({
    event_type: "run_start",
    query,
    log_file: journal.path,
    earlier: usage,
    allow_run: plan.programs,
  });
  if (input.kind === "file" && input.file.problem) {
    const text = `${input.file.name} is given to the model as a path: ${input.file.problem}`;
    emit({ event_type: "notice", text });
  }
  const sandboxes = pool.serve({
    input,
    kit: { files: {}, functions: {}, servers: [], hosts: [], env: {}, structured: true, inheritTools: false, inheritMcp: false },
    limits: {
      execTimeoutMs: settings.exec_timeout_ms,
      maxMemoryMb: settings.max_memory_mb,
      truncateLen: settings.truncate_len,
    },
    warn: (text) => emit({ event_type: "notice", text }),
  });
  const signal = AbortSignal.any([request.signal, aborter.signal]);
  const ending = await runLoop(plan, { place, sandboxes, reaper, observe, signal });
  emit({ event_type: "run_end", status: ending.status, error: ending.error, total: usage });
  return { ...ending, log_file: journal.path, usage };
}

function startDeadline(ms: number | undefined, aborter: AbortController): Disposable | undefined {
  if (ms === undefined) return;
  const timer = setTimeout(() => aborter.abort(limitReached("run_timeout_ms", `${ms} ms`)), ms);
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
