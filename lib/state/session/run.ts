/**
 * Makes a run part of a session: the root's REPL starts from the saved state, and saves it as it
 * goes. The loop knows nothing of this. A session that cannot be saved never costs the answer.
 * @module
 */

import { hash } from "node:crypto";
import { messageOf } from "../../core/errors.ts";
import type { Ending } from "../../core/events.ts";
import type { SourceFile } from "../../core/input.ts";
import { isJson, parseExactly } from "../../core/json.ts";
import type { Mask } from "../../core/mask.ts";
import { paragraphs, prompt } from "../../core/prompts.ts";
import type { Repl, Sandboxes, SavingRepl, SavingSandboxes } from "../../core/repl.ts";
import type { Citation } from "../../core/sources.ts";
import { clip, listOf } from "../../core/text.ts";
import { formatFingerprint, hasSameContent, parseFingerprint } from "../../os/fingerprint.ts";
import { Doubts } from "./doubts.ts";
import { memorySchema, type SessionState, SessionStore } from "./store.ts";

export interface SessionQuery {
  id: string;
  query: string;
  isResumed: boolean;
  isFollowUp: boolean;
  sources: SourceFile[];
  /** As the user named them, but absolute. */
  paths: string[];
  /** For the model, on the files of earlier queries. */
  filesNote: string;
  showCode: boolean;
  /** The state file of the run that this one follows up on. */
  from?: string;
  /** The user asked for no session. It is saved only at the end, and a first query is not told of it. */
  isImplicit?: boolean;
  /** Later questions are shown a job's code even if it fails, since they may have to repair it. */
  isJob?: boolean;
  mask: Mask;
  notify(text: string): void;
}

const QUERIES_SHOWN = 10;
/** Stands for the older caveats that no longer fit, since their variables may still be in use. */
const OLDER_CAVEATS = "older results may be partial or estimated too";
const QUERY_LENGTH = 1500;
const OUTPUT_LENGTH = 400;
const CODE_LENGTH = 12_000;
/** A save that takes longer is made only as often as keeps it to a tenth of the run's time. */
const QUICK_SAVE_MS = 100;

export class RunSession implements Disposable {
  /** What the user must read with the answer, on the earlier queries and on saving this one. */
  readonly caveats: string[];
  readonly #changed: string[];
  /** Their list, which tells an edited file from one that has come or gone. */
  readonly #changes: string;
  readonly #doubts: Doubts;
  /** It follows up on a run whose state has gone. */
  readonly #isLost: boolean;
  #step = 0;
  #nextSaveAt: number;
  /** How many blocks have run since the variables were last saved. */
  #unsaved = 0;
  /** Why the latest write failed, if it did. */
  #failure?: string;

  private constructor(
    private readonly store: SessionStore,
    private state: SessionState,
    private readonly run: SessionQuery,
  ) {
    this.caveats = (state.caveats ?? []).map((text) => `From an earlier question: ${text}`);
    this.#nextSaveAt = run.isImplicit ? Infinity : 0;
    this.#changed = changedInputs(state.inputs, run.sources);
    this.#changes = describeChanges(this.#changed, state.inputs, run.sources);
    this.#doubts = new Doubts(state);
    this.#isLost = run.isFollowUp && state.queries.length + state.code_log.length === 0;
    if (this.#isLost) {
      this.caveats.push("The earlier question's answer and variables are no longer kept");
    }
    if (this.#changed.length === 0) return;
    const names = this.#changes;
    this.caveats.push(`Since the last answer, the input has changed: ${names}`);
    // A user who names other files means to compare them with what the variables hold.
    const isSameInput = (state.input_paths ?? hashOf(run.paths)) === hashOf(run.paths);
    const isEdited = run.sources.some(({ name }) =>
      this.#changed.includes(name) && state.inputs?.[name]
    );
    const all = Object.keys({ ...state.variables, ...state.dropped });
    if (isSameInput || isEdited) this.#doubts.add(all, `the input has changed since (${names})`);
  }

  static async open(stateFile: string, run: SessionQuery): Promise<RunSession> {
    using cleanup = new DisposableStack();
    const store = cleanup.use(new SessionStore(stateFile));
    const state = await store.begin(run);
    const session = new RunSession(store, state, run);
    // The first query's variables are saved before it answers, and need their inputs on record.
    if (!state.inputs) session.#recordInputs();
    cleanup.move();
    return session;
  }

  /** The citations of earlier queries, except those in files that have changed since. */
  get citations(): Citation[] {
    return this.state.citations?.filter(({ file }) => !this.#changed.includes(file)) ?? [];
  }

  get lastMarker(): number {
    return this.state.last_marker ?? 0;
  }

  wrap(sandboxes: SavingSandboxes): Sandboxes {
    return {
      open: (setup, host) => {
        if (setup.context !== null) return sandboxes.open(setup, host);
        const saved = JSON.stringify(memorySchema.parse(this.state));
        return this.#remembering(sandboxes.open({ ...setup, saved }, host));
      },
    };
  }

  /**
   * Marks the new variables as doubtful unless the code's answer is whole. A failed delivery does
   * not count.
   */
  doubtUnlessWhole({ status, gaps }: Ending): void {
    if (this.#unsaved > 0) this.#noteLoss("it was stopped before they were saved");
    if (status === "answered" && gaps.length === 0) return;
    const { code_log } = this.state;
    const code = code_log.slice(code_log.length - this.#step).map(({ code }) => code).join("\n");
    const reason = gaps[0]
      ? `that question lacked work (${gaps[0]})`
      : "that question was cut short";
    this.#doubts.addChanged(this.state, code, this.run.mask.hide(reason));
  }

  /** `remarks` say what the answer lacks or only estimates. */
  async finish(
    { status, answer }: Ending,
    { remarks, citations, logFile }: { remarks: string[]; citations: Citation[]; logFile: string },
  ): Promise<void> {
    const { queries, pending_query: query, pending_run_id: run_id } = this.state;
    const shown = this.run.mask.hide(answer ?? "null");
    const final = isJson(shown) ? parseExactly(shown) : shown;
    const all = [...new Set([...this.state.caveats ?? [], ...remarks])];
    const caveats = all.length > QUERIES_SHOWN
      ? [OLDER_CAVEATS, ...all.slice(1 - QUERIES_SHOWN)]
      : all;
    const last_marker = citations.reduce((most, { n }) => Math.max(most, n), this.lastMarker);
    Object.assign(this.state, last_marker > 0 && { citations, last_marker });
    const changed_inputs = this.#changes || undefined;
    if (status === "answered") this.#recordInputs();
    await this.#write(
      status !== "answered" ? { pending_answer: final, caveats } : {
        queries: [...queries, { query: query!, final, log_file: logFile, run_id, changed_inputs }],
        caveats,
        pending_query: null,
        pending_run_id: null,
      },
    );
    if (!this.#failure) return;
    const problem = `${
      this.run.isImplicit ? "The run's variables were" : "The session was"
    } not saved: ${this.#failure}`;
    // Caveats come only with an answer.
    if (answer === null) this.run.notify(problem);
    else this.caveats.push(problem);
  }

  [Symbol.dispose](): void {
    this.store[Symbol.dispose]();
  }

  #remembering(repl: SavingRepl): Repl {
    let isBusy = false;
    return {
      look: async () => {
        const look = await repl.look();
        const advice = !this.run.isImplicit && prompt("session");
        return {
          ...look,
          text: paragraphs(
            this.#describePast(),
            look.text,
            this.#doubts.describe(),
            this.run.filesNote,
            advice,
          ),
        };
      },
      execute: async (code) => {
        isBusy = true;
        const ran = await repl.execute(code, this.#doubts.names);
        const execution = { ...ran, doubts: this.#doubts.follow(ran) };
        if (ran.lost === "agent") this.#doubts.goBackToSave();
        const { queries, code_log } = this.state;
        const output = clip(execution.output.trimEnd(), OUTPUT_LENGTH) || undefined;
        const ok = !execution.failed || !!this.run.isJob;
        code_log.push({
          q: queries.length,
          step: ++this.#step,
          ok,
          code: this.run.mask.hide(code),
          output,
        });
        this.#unsaved++;
        const isFinal = execution.final !== null;
        const loss = isFinal || performance.now() >= this.#nextSaveAt
          ? await this.#save(repl)
          : undefined;
        isBusy = false;
        if (!loss) return execution;
        // The answer does not depend on the save, so a warning must not hold it back.
        return {
          ...execution,
          output: paragraphs(execution.output.trimEnd(), loss),
          failed: !isFinal,
          lost: "agent",
        };
      },
      [Symbol.asyncDispose]: async () => {
        if (this.#unsaved > 0 && !isBusy) await this.#save(repl);
        await repl[Symbol.asyncDispose]();
      },
    };
  }

  /** Gives what the model must be told, if the save has cost it its variables. */
  async #save(repl: SavingRepl): Promise<string | undefined> {
    const began = performance.now();
    const result = await repl.save().catch(() => undefined);
    // The REPL has been closed. `finish` notes the loss.
    if (!result) return;
    const memory = "saved" in result && memorySchema.safeParse(JSON.parse(result.saved)).data;
    if (!memory) {
      this.#noteLoss("saving crashed Python");
      this.caveats.push("Saving the session crashed Python, so its newest variables are lost");
      await this.#write();
      return "loss" in result ? result.loss : undefined;
    }
    this.#unsaved = 0;
    this.#doubts.noteSave();
    await this.#write(memory);
    const ms = performance.now() - began;
    if (this.run.isImplicit) return;
    this.#nextSaveAt = ms < QUICK_SAVE_MS ? 0 : performance.now() + 10 * ms;
  }

  /** The next query must not take the unsaved blocks for ones whose variables it has. */
  #noteLoss(reason: string): void {
    const { code_log, queries, dropped } = this.state;
    for (const block of code_log.slice(-this.#unsaved)) block.ok = false;
    this.state.dropped = {
      ...dropped,
      [`the last variables of query ${queries.length + 1}`]: reason,
    };
    this.#unsaved = 0;
    this.#doubts.goBackToSave();
  }

  async #write(changes?: Partial<SessionState>): Promise<void> {
    this.state = { ...this.state, ...changes, doubts: this.#doubts.toRecord() };
    this.#failure = await this.store.save(this.state).then(() => undefined, messageOf);
  }

  #recordInputs(): void {
    if (this.run.sources.length === 0) return;
    const entries = this.run.sources.map((file) => [file.name, formatFingerprint(file)]);
    this.state.inputs = Object.fromEntries(entries);
    this.state.input_paths = hashOf(this.run.paths);
  }

  #describePast(): string {
    const { queries, code_log, caveats = [] } = this.state;
    const changeNote = (names?: string): string =>
      names ? prompt("session_changed", { names }) : "";
    const exchanges = queries.slice(-QUERIES_SHOWN).flatMap((
      { query, final, changed_inputs, is_partial },
    ) => [
      changeNote(changed_inputs),
      `Q: ${clip(query, QUERY_LENGTH)}\nA${is_partial ? " (not whole)" : ""}: ${
        clip(JSON.stringify(final ?? null), QUERY_LENGTH)
      }`,
    ]).filter(Boolean);
    const code = code_log.filter(({ ok }) => ok && this.run.showCode)
      .map(({ code, output }) => output ? `${code}\n${output.replace(/^/gm, "#> ")}` : code);
    return paragraphs(
      this.#isLost && prompt("session_lost"),
      exchanges.length > 0 && prompt("session_queries", { exchanges: exchanges.join("\n") }),
      code.length > 0 && prompt("session_code", { code: clip(code.join("\n\n"), CODE_LENGTH) }),
      caveats.length > 0 && prompt("session_gaps", { gaps: caveats.join(". ") }),
      changeNote(this.#changes),
    );
  }
}

function hashOf(paths: string[]): string {
  return hash("sha256", paths.toSorted().join("\0")).slice(0, 16);
}

/** The names that are new, gone or different. A query with no files changes nothing. */
function changedInputs(before: SessionState["inputs"], sources: SourceFile[]): string[] {
  if (!before || sources.length === 0) return [];
  const gone = new Map(Object.entries(before));
  const changed = sources.filter((source) => {
    const recorded = gone.get(source.name);
    gone.delete(source.name);
    return !recorded || !hasSameContent(source, parseFingerprint(recorded));
  });
  return [...changed.map(({ name }) => name), ...gone.keys()];
}

function describeChanges(
  names: string[],
  before: SessionState["inputs"],
  now: SourceFile[],
): string {
  const present = new Set(now.map(({ name }) => name));
  return listOf(
    names.map((name) =>
      !before?.[name]
        ? `${name} (added)`
        : present.has(name)
        ? name
        : `${name} (no longer included)`
    ),
  );
}
