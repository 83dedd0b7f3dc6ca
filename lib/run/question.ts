/**
 * One question asked of a workspace, from its `run_start` to its `run_end`.
 * @module
 */

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { type Ledger, readLedger } from "../core/calls/ledger.ts";
import type { Coverage } from "../core/coverage.ts";
import { UsageError } from "../core/errors.ts";
import { type Ending, type Findings, findingsOf, type RunRecipe } from "../core/events.ts";
import { type SourceFile, sourceFilesOf } from "../core/input.ts";
import type { Mask } from "../core/mask.ts";
import { paragraphs, prompt } from "../core/prompts.ts";
import type { Sandboxes, SavingSandboxes } from "../core/repl.ts";
import type { Assignment, RunParts } from "../core/run.ts";
import { type Citation, citedIn, sourceOf } from "../core/sources.ts";
import { clip, listOf } from "../core/text.ts";
import type { Totals } from "../core/usage.ts";
import type { Input } from "../files/input.ts";
import type { Job } from "../jobs/format.ts";
import { Shares } from "../jobs/shares.ts";
import { addDigests } from "../os/fingerprint.ts";
import { LOG_FORMAT_VERSION } from "../state/log/writer.ts";
import { SavedRun } from "../state/runs.ts";
import { RunSession } from "../state/session/run.ts";
import { stateFileOf } from "../state/session/store.ts";
import type { Keeping, KeepingRequest } from "./keeping.ts";
import type { Delivery } from "./output_delivery.ts";
import type { Recorder } from "./recorder.ts";
import { shownAnswer } from "./shown_answer.ts";
import type { WarmWorkspace } from "./warm_workspace.ts";
import type { Workspace } from "./workspace.ts";

export interface Question extends Pick<KeepingRequest, "after">, Pick<RunParts, "approve"> {
  warm?: WarmWorkspace;
  query: string;
  job?: Job;
  saving?: Saving;
  recipe: RunRecipe;
  recorder: Recorder;
  keeping: Keeping;
  aborter: AbortController;
}

export interface Saving {
  /** The recipe of the run that becomes a job. Its input must be as it was. */
  recipe: RunRecipe;
  /** Gives the writer's part, and puts in the ledger what that run has paid for. */
  begin(workspace: Workspace, ledger: Ledger, mask: Mask): Pick<Assignment, "task" | "prover">;
}

export interface Outcome extends Ending, Findings {
  /** Those of the notes that qualify the answer. */
  caveats?: string[];
  log_file: string | null;
  usage: Totals;
}

/** Past this length, a query that is also the context is shown in part. */
const WHOLE_QUERY_LENGTH = 16_384;
const FILES_SHOWN = 20;

/** Rejects only with what goes wrong before the first model call, when nothing has been spent. */
export async function ask(workspace: Workspace, question: Question): Promise<Outcome> {
  const { query, recipe, recorder, keeping, aborter, approve, warm, job, saving } = question;
  const { place, emit, notify, mask } = recorder;
  const { input, task: asked } = job ? inputOfJob(job, workspace) : taskOf(query, workspace);
  const task = recipe.ignoresStdin
    ? paragraphs(asked ?? prompt("task_in_context"), prompt("stdin_ignored"))
    : asked;
  workspace.output.restore(saving ? {} : keeping.outputsBefore);
  const ledger = readLedger(recorder.earlier?.events ?? [], mask);
  using session = await openSession(workspace, question);

  // The session's variables may hold the citation markers of earlier queries.
  ledger.citations.push(...session?.citations ?? []);
  ledger.lastMarker = Math.max(ledger.lastMarker, session?.lastMarker ?? 0);

  const log_file = recorder.journal.path;
  await keeping.begin(query);
  emit({
    event_type: "run_start",
    format_version: LOG_FORMAT_VERSION,
    query,
    log_file,
    earlier: recorder.usage,
    allow_run: workspace.plan.programs,
    recipe,
  });
  const shares = new Shares();
  const wrap = (plain: SavingSandboxes): Sandboxes => {
    const sandboxes = session?.wrap(warm?.wrap(plain) ?? plain) ?? plain;
    return job ? shares.watch(sandboxes) : sandboxes;
  };
  const root = { place, task, job, ...saving?.begin(workspace, ledger, mask) };
  const solved = await workspace.solve(root, {
    ledger,
    input,
    wrap,
    aborter,
    approve,
    observe: recorder.observe,
    notify,
    transcribe: recorder.transcribe,
  });
  for (const text of shares.risesSince(job?.header ?? {})) emit({ event_type: "caveat", text });
  const made = ledger.citations;
  const delivery = await deliverFiles(workspace, recorder, made);
  const files = Object.values(delivery.outputs).map(({ path }) => path).sort();
  const ending = withGapsOf(delivery, solved);

  const { status, answer, error, gaps, despite } = ending;
  const cited = new Set([...citedIn(answer ?? "null", made, recorder.code), ...delivery.cited]);
  const citations = [...cited].sort((a, b) => a.n - b.n);
  session?.doubtUnlessWhole(solved);
  await session?.finish(ending, {
    remarks: [...gaps, ...recorder.caveats],
    citations: made,
    logFile: log_file,
  });
  if (ending.note) {
    emit({ event_type: "caveat", text: `The ${job ? "job" : "model"} adds: ${ending.note}` });
  }
  if (despite) {
    const text = `The model says that its answer does not depend on what is missing: ${despite}`;
    emit({ event_type: "caveat", text });
  }
  // A job may make no call, and then its cost is known.
  const usage = recorder.usage.calls > 0 || !job ? recorder.usage : { ...recorder.usage, cost: 0 };
  const caveats = answer === null ? [] : [...session?.caveats ?? [], ...recorder.caveats];
  const findings = findingsOf({
    gaps,
    notes: [...recorder.notes, ...caveats],
    sources: citations.map(sourceOf),
    files,
    coverage: coverageOf(workspace, recorder),
  });
  emit({ event_type: "run_end", status, error, ...findings, caveats, citations, total: usage });
  const outputs = { ...keeping.outputsBefore, ...delivery.outputs };
  await keeping.end({ ...ending, usage }, outputs);
  const paths = Object.entries(outputs).map(([name, { path }]): [string, string] => [name, path]);
  const shown = answer && shownAnswer(answer, paths, recipe);
  return { ...ending, ...findings, answer: shown, caveats, log_file, usage };
}

function coverageOf(
  { input, catalog }: Workspace,
  { shownBytes, earlier }: Recorder,
): Coverage | null {
  if (!input || !catalog) return null;
  // A resume does not run a child again, so what the children read is known only from the log.
  const before = earlier?.events.findLast((event) => event.event_type === "run_end")?.coverage;
  if (before && before.untouched.length === before.untouched_count) {
    catalog.noteUsed(
      catalog.files.flatMap(({ name }, file) => before.untouched.includes(name) ? [] : file),
    );
  }
  return catalog.coverage(shownBytes);
}

async function deliverFiles(
  { output, plan: { settings, cwd } }: Workspace,
  recorder: Recorder,
  citations: Citation[],
): Promise<Delivery> {
  const staged = output.take();
  if (staged.length === 0) return { outputs: {}, cited: [], gaps: [] };
  const { deliver } = await import("./output_delivery.ts");
  const folder = settings.output_dir && resolve(cwd, settings.output_dir);
  return await deliver(staged, recorder, { folder, citations });
}

/** An answer may speak of its files, so it is not whole without them. */
function withGapsOf({ gaps }: Delivery, ending: Ending): Ending {
  const stop: Partial<Ending> = gaps.length > 0 && ending.status === "answered"
    ? { status: "stopped", error: `${gaps[0]}. To try another folder, resume with --output-dir.` }
    : {};
  return { ...ending, ...stop, gaps: [...ending.gaps, ...gaps] };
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

/** A job that is only given tools needs no input. */
function inputOfJob(
  { name, code, header }: Job,
  { input }: Workspace,
): { input: Input; task: null } {
  if (!input && (header || /\bcontext\b/.test(code))) {
    throw new UsageError(`The job has no input. Name one: fast-rlm run ${name} PATH`);
  }
  return { input: input ?? { kind: "value", json: "null" }, task: null };
}

async function openSession(
  { plan: { settings, cwd }, input, output }: Workspace,
  { query, recipe, recorder, keeping, after, job }: Question,
): Promise<RunSession | undefined> {
  const { session_dir, session_id } = settings;
  const isImplicit = session_dir === undefined;
  if (isImplicit && !keeping.isForFollowUps) return;
  const stateFile = isImplicit
    ? keeping.saved.stateFile
    : stateFileOf(resolve(cwd, session_dir), session_id);
  const from = isImplicit && after ? SavedRun.of(cwd, after.id).stateFile : undefined;
  const here = output.names;
  const gone = Object.keys(keeping.outputsBefore).filter((name) => !here.includes(name));
  const opening = RunSession.open(stateFile, {
    id: recorder.place.run_id,
    query: recorder.mask.hide(query),
    isResumed: recorder.earlier !== undefined,
    isFollowUp: recipe.isFollowUp ?? false,
    sources: [...sourceFilesOf(input), ...pipedSources(keeping)],
    paths: recipe.paths.filter((path) => path !== "-").map((path) => resolve(cwd, path)),
    filesNote: paragraphs(
      here.length > 0 && prompt("session_files", { names: listOf(here, FILES_SHOWN) }),
      gone.length > 0 && prompt("session_files_gone", { names: listOf(gone, FILES_SHOWN) }),
    ),
    showCode: settings.session_code,
    from,
    isImplicit,
    isJob: job !== undefined,
    mask: recorder.mask,
    notify: recorder.notify,
  });
  // A run that has asked for no earlier variables must not fail for lack of a place to keep its own.
  return await (isImplicit && !from ? opening.catch(() => undefined) : opening);
}

/** Input that is piped again may have changed, as a file may. */
function pipedSources({ hasStdin, saved }: Keeping): SourceFile[] {
  if (!hasStdin) return [];
  const { size, mtimeMs } = statSync(saved.pipe());
  return addDigests([{ name: "stdin", path: saved.pipe(), size, mtimeMs }]);
}
