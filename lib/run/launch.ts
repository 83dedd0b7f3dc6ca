/**
 * A whole run: opens a workspace, asks it one question, and closes it.
 * @module
 */

import { addAbortListener } from "node:events";
import { limitReached } from "../core/calls/budget.ts";
import { Stop } from "../core/errors.ts";
import { PipeCopies, type PipeRequest } from "./pipes.ts";
import { ask, type Outcome, type Question } from "./question.ts";
import { checkSameRun, holdInputsStill, recipeOf } from "./recipe.ts";
import { Recorder, type RecorderOptions } from "./recorder.ts";
import { Workspace, type WorkspaceRequest } from "./workspace.ts";

export interface RunRequest extends WorkspaceRequest, RecorderOptions, PipeRequest {
  query?: string;
  /** Asks the user whether work may pass the budget. Without it, such work is refused. */
  approve?: Question["approve"];
  /** Stops the run. A `Stop` as its reason gives the message. */
  signal?: AbortSignal;
}

/** Rejects only with what goes wrong before the first model call, when nothing has been spent. */
export async function launch(request: RunRequest): Promise<Outcome> {
  const { earlier } = request;
  const aborter = new AbortController();
  const { signal } = aborter;
  using _cancellation = request.signal && addAbortListener(request.signal, () => {
    const { reason } = request.signal!;
    aborter.abort(reason instanceof Stop ? reason : new Stop("The run was cancelled"));
  });
  using _deadline = startDeadline(request, aborter);
  using recorder = new Recorder(request, aborter);
  await using pipes = new PipeCopies(request, recorder, signal);
  await using workspace = await Workspace.open(request, {
    stdin: pipes.stdin,
    copyOfPipe: pipes.copyOfPipe,
    holdStill: (files, sources) => holdInputsStill(files, sources, earlier?.recipe),
    notify: recorder.notify,
    progress: (label, done, total) => recorder.emit({ event_type: "progress", label, done, total }),
    signal,
  });
  const recipe = recipeOf(request, workspace, { stdin: pipes.hasStdin });
  if (earlier) checkSameRun(earlier.recipe, recipe);

  const query = earlier ? recorder.mask.reveal(request.query ?? "") : request.query ?? "";
  const outcome = await ask(workspace, {
    query,
    recipe,
    recorder,
    aborter,
    approve: request.approve,
  });
  pipes.areNeeded = outcome.status !== "answered";
  return outcome;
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
