/**
 * One question asked of a workspace, from its `run_start` to its `run_end`.
 * @module
 */

import { resolve } from "node:path";
import { readLedger } from "../core/calls/ledger.ts";
import { UsageError } from "../core/errors.ts";
import { type Ending, type Findings, findingsOf, type RunRecipe } from "../core/events.ts";
import { sourceFilesOf } from "../core/input.ts";
import { paragraphs } from "../core/prompts.ts";
import type { RunParts } from "../core/run.ts";
import { citedIn, sourceOf } from "../core/sources.ts";
import { clip } from "../core/text.ts";
import type { Totals } from "../core/usage.ts";
import type { Input } from "../files/input.ts";
import { LOG_FORMAT_VERSION } from "../state/log/writer.ts";
import { SavedRun } from "../state/runs.ts";
import { RunSession } from "../state/session/run.ts";
import { stateFileOf } from "../state/session/store.ts";
import type { Keeping, KeepingRequest } from "./keeping.ts";
import type { Recorder } from "./recorder.ts";
import type { WarmWorkspace } from "./warm_workspace.ts";
import type { Workspace } from "./workspace.ts";

export interface Question extends Pick<KeepingRequest, "after">, Pick<RunParts, "approve"> {
  warm?: WarmWorkspace;
  query: string;
  recipe: RunRecipe;
  recorder: Recorder;
  keeping: Keeping;
  aborter: AbortController;
}

export interface Outcome extends Ending, Findings {
  /** Those of the notes that qualify the answer. */
  caveats?: string[];
  log_file: string | null;
  usage: Totals;
}

/** Past this length, a query that is also the context is shown in part. */
const WHOLE_QUERY_LENGTH = 16_384;

/** Rejects only with what goes wrong before the first model call, when nothing has been spent. */
export async function ask(workspace: Workspace, question: Question): Promise<Outcome> {
  const { query, recipe, recorder, keeping, aborter, approve, warm } = question;
  const { place, emit, notify, mask } = recorder;
  const { input, task } = taskOf(query, workspace);
  const ledger = readLedger(recorder.earlier?.events ?? [], mask);
  using session = await openSession(workspace, question);

  // Its variables may hold the markers of earlier queries.
  ledger.citations.push(...session?.citations ?? []);
  ledger.lastMarker = Math.max(ledger.lastMarker, session?.lastMarker ?? 0);

  const log_file = recorder.journal.path;
  await keeping.begin();
  emit({
    event_type: "run_start",
    format_version: LOG_FORMAT_VERSION,
    query,
    log_file,
    earlier: recorder.usage,
    allow_run: workspace.plan.programs,
    recipe,
  });
  const solved = await workspace.solve({ place, task }, {
    ledger,
    input,
    wrap: session && ((sandboxes) => session.wrap(warm?.wrap(sandboxes) ?? sandboxes)),
    aborter,
    approve,
    observe: recorder.observe,
    notify,
    transcribe: recorder.transcribe,
  });
  const { ending, files } = await withFiles(solved, workspace, recorder);

  const { status, answer, error, gaps, despite } = ending;
  const made = ledger.citations;
  const citations = citedIn(answer ?? "null", made, recorder.code);
  await session?.finish(ending, {
    remarks: [...gaps, ...recorder.caveats],
    citations: made,
    logFile: log_file,
  });
  if (despite) {
    const text = `The model says that its answer does not depend on what is missing: ${despite}`;
    emit({ event_type: "caveat", text });
  }
  const { usage } = recorder;
  const caveats = answer === null ? [] : [...session?.caveats ?? [], ...recorder.caveats];
  const findings = findingsOf({
    gaps,
    notes: [...recorder.notes, ...caveats],
    sources: citations.map(sourceOf),
    files,
  });
  emit({ event_type: "run_end", status, error, ...findings, caveats, citations, total: usage });
  await keeping.saved.save({ isAnswered: status === "answered" });
  return { ...ending, ...findings, caveats, log_file, usage };
}

/** An answer may speak of its files, so it is not whole without them. */
async function withFiles(
  ending: Ending,
  { output, plan: { settings, cwd } }: Workspace,
  recorder: Recorder,
): Promise<{ ending: Ending; files: string[] }> {
  const staged = output.take();
  if (staged.size === 0) return { ending, files: [] };
  const { deliver } = await import("./output_delivery.ts");
  const folder = settings.output_dir && resolve(cwd, settings.output_dir);
  const { files, gaps } = await deliver(staged, folder, recorder);
  const stop: Partial<Ending> = gaps.length > 0 && ending.status === "answered"
    ? { status: "stopped", error: `${gaps[0]}. To try another folder, resume with --output-dir.` }
    : {};
  return { ending: { ...ending, ...stop, gaps: [...ending.gaps, ...gaps] }, files };
}

/** The task is null when the input is the task. With no input, the query is both. */
function taskOf(query: string, { input, plan }: Workspace): { input: Input; task: string | null } {
  const { instruction } = plan.settings;
  if (input) return { input, task: paragraphs(query.trim() && query, instruction) || null };
  if (!query.trim()) {
    throw new UsageError('There is no query and no input. Try: fast-rlm "QUERY" FILE');
  }
  return {
    input: { kind: "value", json: JSON.stringify(query) },
    task: paragraphs(clip(query, WHOLE_QUERY_LENGTH), instruction),
  };
}

async function openSession(
  { plan: { settings, cwd }, input }: Workspace,
  { query, recorder, keeping, after }: Question,
): Promise<RunSession | undefined> {
  const { session_dir, session_id } = settings;
  const isImplicit = session_dir === undefined;
  if (isImplicit && !keeping.isForFollowUps) return;
  const stateFile = isImplicit
    ? keeping.saved.stateFile
    : stateFileOf(resolve(cwd, session_dir), session_id);
  const from = isImplicit && after ? SavedRun.of(cwd, after.id).stateFile : undefined;
  const opening = RunSession.open(stateFile, {
    id: recorder.place.run_id,
    query: recorder.mask.hide(query),
    isResumed: recorder.earlier !== undefined,
    sources: sourceFilesOf(input),
    showCode: settings.session_code,
    from,
    isImplicit,
    mask: recorder.mask,
    notify: recorder.notify,
  });
  // A run that has asked for no earlier variables must not fail for lack of a place to keep its own.
  return await (isImplicit && !from ? opening.catch(() => undefined) : opening);
}
