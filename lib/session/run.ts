/**
 * Makes a run part of a session: the root's REPL starts from the saved state, and saves it after
 * each block. The loop knows nothing of this.
 * @module
 */

import { parseExactly } from "../core/json.ts";
import { paragraphs, prompt } from "../core/prompts.ts";
import type { JsonText, Repl, Sandboxes } from "../core/repl.ts";
import { clip } from "../core/text.ts";
import { memorySchema, type SessionState, SessionStore } from "./store.ts";

const QUERIES_SHOWN = 10;
const QUERY_LENGTH = 1500;
const CODE_LENGTH = 12_000;

export class RunSession implements Disposable {
  #step = 0;

  private constructor(private readonly store: SessionStore, private state: SessionState) {}

  static async open(
    stateFile: string,
    run: { id: string; query: string; isResumed: boolean },
  ): Promise<RunSession> {
    using cleanup = new DisposableStack();
    const store = cleanup.use(new SessionStore(stateFile));
    const session = new RunSession(store, await store.begin(run));
    cleanup.move();
    return session;
  }

  wrap(sandboxes: Sandboxes, { showCode }: { showCode: boolean }): Sandboxes {
    return {
      open: (setup, host) => {
        if (setup.context !== null) return sandboxes.open(setup, host);
        const session = JSON.stringify(memorySchema.parse(this.state));
        return this.#remembering(sandboxes.open({ ...setup, session }, host), showCode);
      },
    };
  }

  finish(answer: JsonText, logFile: string): Promise<void> {
    const { queries, pending_query: query, pending_run_id: run_id } = this.state;
    return this.store.save({
      ...this.state,
      queries: [...queries, {
        query: query!,
        final: parseExactly(answer),
        log_file: logFile,
        run_id,
      }],
      pending_query: null,
      pending_run_id: null,
    });
  }

  [Symbol.dispose](): void {
    this.store[Symbol.dispose]();
  }

  #remembering(repl: Repl, showCode: boolean): Repl {
    return {
      look: async () =>
        paragraphs(this.#describePast(showCode), await repl.look(), prompt("session")),
      execute: async (code) => {
        const execution = await repl.execute(code);
        const { queries, code_log } = this.state;
        const entry = { q: queries.length, step: ++this.#step, ok: !execution.failed, code };
        const memory = memorySchema.safeParse(JSON.parse(await repl.save?.() ?? "null")).data;
        this.state = { ...this.state, ...memory, code_log: [...code_log, entry] };
        await this.store.save(this.state);
        return execution;
      },
      [Symbol.asyncDispose]: () => repl[Symbol.asyncDispose](),
    };
  }

  #describePast(showCode: boolean): string {
    const { queries, code_log, dropped } = this.state;
    const exchanges = queries.slice(-QUERIES_SHOWN).map(({ query, final }) =>
      `Q: ${clip(query, QUERY_LENGTH)}\nA: ${clip(JSON.stringify(final ?? null), QUERY_LENGTH)}`
    );
    const code = code_log.filter(({ ok }) => ok && showCode).map(({ code }) => code).join("\n\n");
    const lost = Object.entries(dropped).map(([name, reason]) => `${name} (${reason})`).join(", ");
    return paragraphs(
      exchanges.length > 0 && prompt("session_queries", { exchanges: exchanges.join("\n") }),
      code && prompt("session_code", { code: clip(code, CODE_LENGTH) }),
      lost && prompt("session_dropped", { names: clip(lost, QUERY_LENGTH) }),
    );
  }
}
