/**
 * A whole run: opens a workspace, asks it one question, and closes it.
 * @module
 */

import { addAbortListener } from "node:events";
import { limitReached } from "../core/calls/budget.ts";
import { Stop } from "../core/errors.ts";
import type { Proposal } from "../core/run.ts";
import { openProgress, type Progress } from "../views/progress.ts";
import { Keeping, type KeepingRequest } from "./keeping.ts";
import { ask, type Outcome, type Saving } from "./question.ts";
import { checkSameRun, holdInputsStill, recipeOf } from "./recipe.ts";
import { Recorder, type RecorderOptions } from "./recorder.ts";
import type { WarmWorkspace } from "./warm_workspace.ts";
import { type InputOptions, Workspace, type WorkspaceRequest } from "./workspace.ts";

export interface RunRequest extends WorkspaceRequest, RecorderOptions, KeepingRequest {
  query?: string;
  /** Makes the run write a job, and not answer a question. */
  saving?: Saving;
  /** Something is piped to stdin, but is not among the inputs. */
  ignoresStdin?: boolean;
  /** Called with the query if there turns out to be no input. It may throw a `UsageError`. */
  onNoInput?(query: string): void;
  /** On stderr, as far as `verbosity` allows. */
  showsProgress?: boolean;
  /** Asks the user whether work may pass the budget. Without it, such work is refused. */
  approve?(proposal: Proposal, progress?: Progress): Promise<boolean | string>;
  /** Takes the place of a workspace of the run's own. */
  warm?: WarmWorkspace;
  /** Stops the run. A `Stop` as its reason gives the message. */
  signal?: AbortSignal;
}

/** Rejects only with what goes wrong before the first model call, when nothing has been spent. */
export async function launch(request: RunRequest): Promise<Outcome> {
  const { earlier, saving, job } = request;
  const aborter = new AbortController();
  const { signal } = aborter;
  using _cancellation = request.signal && addAbortListener(request.signal, () => {
    const { reason } = request.signal!;
    aborter.abort(reason instanceof Stop ? reason : new Stop("The run was cancelled"));
  });
  using _deadline = startDeadline(request, aborter);
  using progress = request.showsProgress ? await openProgress(request.settings) : undefined;
  using recorder = new Recorder(request, aborter, progress);
  using keeping = new Keeping(request, recorder);
  if (request.ignoresStdin) {
    recorder.notify("What is piped to stdin is not read. To read it too, add - to the paths");
  }
  const options: InputOptions = {
    stdin: () => keeping.stdin(signal),
    copyOfPipe: keeping.copyOfPipe,
    holdStill: (files, sources) => holdInputsStill(files, sources, (earlier ?? saving)?.recipe),
    notify: recorder.notify,
    progress: (label, done, total) => recorder.emit({ event_type: "progress", label, done, total }),
    signal,
  };
  await using own = request.warm ? undefined : await Workspace.open(request, options);
  const workspace = own ?? await request.warm!.get(request, options);
  if (!workspace.input) request.onNoInput?.(request.query ?? "");
  const recipe = recipeOf(request, workspace, {
    stdin: keeping.hasStdin,
    ignoresStdin: earlier?.recipe.ignoresStdin || request.ignoresStdin || undefined,
    isFollowUp: earlier?.recipe.isFollowUp || (request.after && true),
    isSaving: saving && true,
  });
  if (earlier) checkSameRun(earlier.recipe, recipe);

  const reveal = (text: string): string => earlier ? recorder.mask.reveal(text) : text;
  const query = reveal(request.query ?? (job ? job.header?.question ?? job.name : ""));
  const approve = request.approve && (async (proposal: Proposal) => {
    const isAgreed = await request.approve!(proposal, progress);
    if (isAgreed) await keeping.raise(proposal.limits);
    return isAgreed;
  });
  return await ask(workspace, {
    ...request,
    query,
    job: job && { ...job, code: reveal(job.code) },
    recipe,
    recorder,
    keeping,
    aborter,
    approve,
  });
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
