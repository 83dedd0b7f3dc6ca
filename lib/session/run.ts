/**
 * Makes a run part of a session: the root's REPL starts from the saved state, and saves it as it
 * goes. The loop knows nothing of this. A session that cannot be saved never costs the answer.
 * @module
 */

import { messageOf } from "../core/errors.ts";
import type { SourceFile } from "../core/input.ts";
import { parseExactly } from "../core/json.ts";
import { paragraphs, prompt } from "../core/prompts.ts";
import type { JsonText, Repl, Sandboxes, SavingRepl, SavingSandboxes } from "../core/repl.ts";
import { clip, listOf } from "../core/text.ts";
import { formatFingerprint, hasSameContent, parseFingerprint } from "../os/fingerprint.ts";
import { memorySchema, type SessionState, SessionStore } from "./store.ts";

export interface SessionQuery {
  id: string;
  query: string;
  isResumed: boolean;
  sources: SourceFile[];
  showCode: boolean;
  notify(text: string): void;
}

const QUERIES_SHOWN = 10;
const QUERY_LENGTH = 1500;
const CODE_LENGTH = 12_000;
/** A save that takes longer is made only as often as keeps it to a tenth of the run's time. */
const QUICK_SAVE_MS = 100;

export class RunSession implements Disposable {
  readonly #changed: string[];
  #step = 0;
  #nextSaveAt = 0;
  #isSaved = true;
  #hasFailed = false;

  private constructor(
    private readonly store: SessionStore,
    private state: SessionState,
    private readonly run: SessionQuery,
  ) {
    this.#changed = changedInputs(state.inputs, run.sources);
    if (this.#changed.length === 0) return;
    run.notify(
      `Since the session's last answer, the input has changed: ${listOf(this.#changed)}. ` +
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

  wrap(sandboxes: SavingSandboxes): Sandboxes {
    return {
      open: (setup, host) => {
        if (setup.context !== null) return sandboxes.open(setup, host);
        const saved = JSON.stringify(memorySchema.parse(this.state));
        return this.#remembering(sandboxes.open({ ...setup, saved }, host));
      },
    };
  }

  finish(answer: JsonText, logFile: string): Promise<void> {
    const { queries, pending_query: query, pending_run_id: run_id } = this.state;
    const changed_inputs = this.#changed.length > 0 ? listOf(this.#changed) : undefined;
    const final = parseExactly(answer);
    this.#recordInputs();
    return this.#write({
      queries: [...queries, { query: query!, final, log_file: logFile, run_id, changed_inputs }],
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
        return { ...look, text: paragraphs(this.#describePast(), look.text, prompt("session")) };
      },
      execute: async (code) => {
        isBusy = true;
        const execution = await repl.execute(code);
        const { queries, code_log } = this.state;
        code_log.push({ q: queries.length, step: ++this.#step, ok: !execution.failed, code });
        this.#isSaved = false;
        const isFinal = execution.final !== null;
        const loss = isFinal || performance.now() >= this.#nextSaveAt
          ? await this.#save(repl)
          : undefined;
        isBusy = false;
        if (!loss) return execution;
        // The answer does not depend on the save, so a warning must not hold it back.
        const output = paragraphs(execution.output.trimEnd(), loss);
        return { ...execution, output, failed: !isFinal, lost: "agent" };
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
    const { queries, code_log, dropped } = this.state;
    const changeNote = (names?: string): string =>
      names ? prompt("session_changed", { names }) : "";
    const exchanges = queries.slice(-QUERIES_SHOWN).flatMap(({ query, final, changed_inputs }) => [
      changeNote(changed_inputs),
      `Q: ${clip(query, QUERY_LENGTH)}\nA: ${clip(JSON.stringify(final ?? null), QUERY_LENGTH)}`,
    ]).filter(Boolean);
    const code = code_log.filter(({ ok }) => ok && this.run.showCode).map(({ code }) => code);
    const lost = Object.entries(dropped).map(([name, reason]) => `${name} (${reason})`).join(", ");
    return paragraphs(
      exchanges.length > 0 && prompt("session_queries", { exchanges: exchanges.join("\n") }),
      code.length > 0 && prompt("session_code", { code: clip(code.join("\n\n"), CODE_LENGTH) }),
      lost && prompt("session_dropped", { names: clip(lost, QUERY_LENGTH) }),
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
