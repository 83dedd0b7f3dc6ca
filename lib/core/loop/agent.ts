/**
 * The loop: ask the model, run its code, show the result, check the limits.
 * @module
 */

import { limitReached } from "../calls/budget.ts";
import { messageOf } from "../errors.ts";
import { type CallFields, type Emit, emitterFor, now } from "../events.ts";
import { History } from "./history.ts";
import { type Chat, type Model, ModelError, type Reply } from "../model.ts";
import { paragraphs, prompt, systemPrompt } from "../prompts.ts";
import type { JsonText, Repl } from "../repl.ts";
import { parseReply } from "./reply.ts";
import type { Assignment, Run } from "../run.ts";
import { type Check, checkFor } from "../schema.ts";
import { runStep } from "./step.ts";
import { SubCalls } from "../sub_calls.ts";
import { countOf, excerpt, formatCount } from "../text.ts";
import { addUsage, usageOf } from "../usage.ts";

const WARN_AT_TURNS_LEFT = 3;
const SHRINK_AT_SHARE = 0.9;
const TASK_EXCERPT_LENGTH = 300;

export class Agent implements AsyncDisposable {
  /** The last value accepted from FINAL. A best effort if `solve` threw. */
  answer: JsonText | null = null;
  readonly #emit: Emit;
  readonly #model: Model;
  readonly #chat: Chat;
  readonly #history: History;
  readonly #subCalls: SubCalls;
  readonly #repl: Repl;
  /** Cancels the sub-calls that the code left behind. */
  readonly #ended = new AbortController();
  #check?: Check;
  #step = 0;
  #failure?: string;

  constructor(private readonly run: Run, private readonly assignment: Assignment) {
    const { place, handover } = assignment;
    const signal = AbortSignal.any([assignment.signal, this.#ended.signal]);
    const canDelegate = place.depth < run.settings.max_depth;
    const system = systemPrompt(run.settings, { canDelegate });
    this.#emit = emitterFor(place, run.observe);
    this.#model = handover ? run.sub : run.primary;
    this.#chat = this.#model.open({ system, role: handover ? "child" : "root" });
    this.#history = new History(system);
    this.#subCalls = new SubCalls(run, { ...assignment, signal }, this.#emit);
    this.#repl = run.sandboxes.open(
      { context: handover?.context ?? null, grant: handover?.grant, seed: place.run_id },
      (request) => this.#subCalls.serve(request),
    );
  }

  async solve(): Promise<JsonText> {
    const turns = this.run.settings.max_calls_per_subagent;
    try {
      await this.#begin();
      while (this.#step < turns) {
        await this.#takeTurn("turn");
        // An answer built on refused sub-calls is not a whole one.
        if (this.#subCalls.refusal) throw this.#subCalls.refusal;
        if (this.answer !== null) return this.answer;
        this.#history.add("user", this.#warning(turns - this.#step));
      }
      throw this.#ownLimit("max_calls_per_subagent", countOf(turns, "turn"), "max-calls");
    } catch (error) {
      this.#failure = messageOf(error);
      throw error;
    }
  }

  /** Asks once for a best-effort answer. */
  async close(): Promise<void> {
    this.#history.add("user", prompt("closing"));
    await this.#takeTurn("closing");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#ended.abort(new Error("The agent that made this call has ended"));
    this.#emit({ event_type: "agent_end", error: this.#failure });
    await Promise.all([this.#repl[Symbol.asyncDispose](), this.#chat[Symbol.asyncDispose]()]);
  }

  async #begin(): Promise<void> {
    const { task, schema, tools, handover } = this.assignment;
    const summary = excerpt(task ?? handover?.look ?? "", TASK_EXCERPT_LENGTH);
    this.#emit({ event_type: "agent_start", model: this.#model.name, task: summary });
    if (schema !== null) this.#check = await checkFor(schema);
    const execution_start = now();
    const servers = [...tools.values()].flatMap(({ summary }) => summary ?? []).join("\n");
    const look = paragraphs(
      handover?.look ?? await this.#repl.look(),
      servers && prompt("mcp", { servers }),
    );
    this.#history.add("user", look);
    if (schema !== null) this.#history.add("user", prompt("schema", { schema }));
    this.#history.add("user", task === null ? prompt("task_in_context") : prompt("task", { task }));
    this.#emit({
      event_type: "execution_result",
      step: 0,
      code: "",
      output: look,
      hasError: false,
      usage: usageOf(),
      timestamps: { execution_start, execution_end: now() },
    });
  }

  async #takeTurn(kind: CallFields["kind"]): Promise<void> {
    const llm_call_start = now();
    const reply = await this.#askModel(kind);
    const llm_call_end = now();
    const parsed = parseReply(reply.text);
    const code = parsed.blocks.join("\n\n");
    this.#emit({ event_type: "step_start", step: this.#step + 1, code });
    const { output, failed, final } = await runStep(parsed, {
      repl: this.#repl,
      check: this.#check,
      truncated: reply.truncated,
      truncateLen: this.run.settings.truncate_len,
    });
    this.#history.add("assistant", parsed.text);
    this.#history.add("user", output);
    this.answer = final;

    const step = {
      step: ++this.#step,
      code,
      reasoning: reply.reasoning,
      usage: addUsage(reply.usage, this.#subCalls.endStep()),
      timestamps: {
        llm_call_start,
        llm_call_end,
        execution_start: llm_call_end,
        execution_end: now(),
      },
    };
    this.#emit(
      final === null && code
        ? { event_type: "execution_result", ...step, output, hasError: failed }
        : { event_type: "code_generated", ...step },
    );
    if (final !== null) this.#emit({ event_type: "final_result", result: final });
  }

  /** Shrinks the history when it nears the limit, or the model says that it is too long. */
  async #askModel(kind: CallFields["kind"]): Promise<Reply> {
    const { settings: { max_prompt_tokens }, calls } = this.run;
    const history = this.#history;
    while (history.tokens > max_prompt_tokens * SHRINK_AT_SHARE && history.shrink());
    if (history.tokens > max_prompt_tokens) {
      throw this.#ownLimit("max_prompt_tokens", `about ${formatCount(history.tokens)} tokens`);
    }
    try {
      const reply = await calls.make({
        key: `${this.assignment.place.run_id}/${kind}-${this.#step + 1}`,
        kind,
        model: this.#model,
        chat: this.#chat,
        history: history.messages,
        promptTokens: history.tokens,
        emit: this.#emit,
        signal: this.assignment.signal,
      });
      history.measure(reply.usage.prompt_tokens);
      return reply;
    } catch (error) {
      const isTooLong = error instanceof ModelError && error.failure === "too_long";
      if (isTooLong && history.shrink()) return this.#askModel(kind);
      throw error;
    }
  }

  #warning(turnsLeft: number): string {
    return paragraphs(
      turnsLeft > 0 && turnsLeft <= WARN_AT_TURNS_LEFT &&
        prompt("turns_left", { count: turnsLeft }),
      this.run.calls.budget.runsLow && prompt("budget_low"),
    );
  }

  /** A limit on one agent stops the run only at the root. A child's parent can work round it. */
  #ownLimit(key: string, used: string, flag?: string): Error {
    return this.assignment.handover
      ? new Error(`The child agent gave no answer within ${key} (${used})`)
      : limitReached(key, used, flag);
  }
}
