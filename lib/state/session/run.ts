/**
 * Makes a run part of a session: the root's REPL starts from the saved state, and saves it as it
 * goes. The loop knows nothing of this. A session that cannot be saved never costs the answer.
 * @module
 */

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
import { memorySchema, type SessionState, SessionStore } from "./store.ts";

export interface SessionQuery {
  id: string;
  query: string;
  isResumed: boolean;
  sources: SourceFile[];
  showCode: boolean;
  /** The state file of the run that this one follows up on. */
  from?: string;
  /** The user asked for no session. It is saved only at the end, and a first query is not told of it. */
  isImplicit?: boolean;
  mask: Mask;
  notify(text: string): void;
}

const QUERIES_SHOWN = 10;
/** Stands for those that no longer fit, since their variables may still be in use. */
const OLDER_CAVEATS = "older results may be partial or estimated too";
const QUERY_LENGTH = 1500;
const OUTPUT_LENGTH = 400;
const CODE_LENGTH = 12_000;
/** A save that takes longer is made only as often as keeps it to a tenth of the run's time. */
const QUICK_SAVE_MS = 100;

export class RunSession implements Disposable {
  /** For the user, of the earlier queries whose variables this one has. */
  readonly caveats: string[];
  readonly #changed: string[];
  #step = 0;
  #nextSaveAt: number;
  #isSaved = true;
  #hasFailed = false;

  private constructor(
    private readonly store: SessionStore,
    private state: SessionState,
    private readonly run: SessionQuery,
  ) {
    this.caveats = (state.caveats ?? []).map((text) => `From an earlier question: ${text}`);
    this.#nextSaveAt = run.isImplicit ? Infinity : 0;
    this.#changed = changedInputs(state.inputs, run.sources);
    if (this.#changed.length === 0) return;
    run.notify(
      `Since the last answer, the input has changed: ${listOf(this.#changed)}. ` +
        "The model is told that its variables may be out of date",
    );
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

  /** Those of earlier queries, but for files that have changed since. */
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

  /** `remarks` say what the answer lacks or only estimates. */
  finish(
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
    if (status !== "answered") return this.#write({ pending_answer: final, caveats });
    const changed_inputs = this.#changed.length > 0 ? listOf(this.#changed) : undefined;
    this.#recordInputs();
    return this.#write({
      queries: [...queries, { query: query!, final, log_file: logFile, run_id, changed_inputs }],
      caveats,
      pending_query: null,
      pending_run_id: null,
    });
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
        return { ...look, text: paragraphs(this.#describePast(), look.text, advice) };
      },
      execute: async (code) => {
        isBusy = true;
        const execution = await repl.execute(code);
        const { queries, code_log } = this.state;
        const output = clip(execution.output.trimEnd(), OUTPUT_LENGTH) || undefined;
        const ok = !execution.failed;
        code_log.push({
          q: queries.length,
          step: ++this.#step,
          ok,
          code: this.run.mask.hide(code),
          output,
        });
        this.#isSaved = false;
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
        if (!this.#isSaved && !isBusy) await this.#save(repl);
        await repl[Symbol.asyncDispose]();
      },
    };
  }

  /** Gives what the model must be told, if the save has cost it its variables. */
  async #save(repl: SavingRepl): Promise<string | undefined> {
    const began = performance.now();
    const result = await repl.save().catch(() => undefined);
    this.#isSaved = true;
    if (!result) return;
    if ("loss" in result) {
      this.run.notify("Saving the session crashed Python, so its newest variables are lost");
      this.state.code_log.at(-1)!.ok = false;
      const name = `the last variables of query ${this.state.queries.length + 1}`;
      await this.#write({ dropped: { ...this.state.dropped, [name]: "saving crashed Python" } });
      return result.loss;
    }
    await this.#write(memorySchema.safeParse(JSON.parse(result.saved)).data);
    const ms = performance.now() - began;
    if (this.run.isImplicit) return;
    this.#nextSaveAt = ms < QUICK_SAVE_MS ? 0 : performance.now() + 10 * ms;
  }

  async #write(changes?: Partial<SessionState>): Promise<void> {
    this.state = { ...this.state, ...changes };
    try {
      await this.store.save(this.state);
    } catch (error) {
      if (!this.#hasFailed) this.run.notify(`The session was not saved: ${messageOf(error)}`);
      this.#hasFailed = true;
    }
  }

  #recordInputs(): void {
    if (this.run.sources.length === 0) return;
    const entries = this.run.sources.map((file) => [file.name, formatFingerprint(file)]);
    this.state.inputs = Object.fromEntries(entries);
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
      exchanges.length > 0 && prompt("session_queries", { exchanges: exchanges.join("\n") }),
      code.length > 0 && prompt("session_code", { code: clip(code.join("\n\n"), CODE_LENGTH) }),
      caveats.length > 0 && prompt("session_gaps", { gaps: caveats.join(". ") }),
      changeNote(listOf(this.#changed)),
    );
  }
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
