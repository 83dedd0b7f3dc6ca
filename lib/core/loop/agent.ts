/**
 * The loop: ask the model, run its code, show the result, check the limits.
 * @module
 */

import { addAbortListener } from "node:events";
import { limitReached } from "../calls/budget.ts";
import type { RecordedTurn } from "../calls/ledger.ts";
import { messageOf } from "../errors.ts";
import { type CallFields, type Emit, emitterFor, now } from "../events.ts";
import { describeSavedMaps } from "../item_cache.ts";
import { type Chat, type Model, ModelError, type Reply } from "../model.ts";
import { OperationRunner } from "../operations/runner.ts";
import { paragraphs, prompt, systemPrompt } from "../prompts.ts";
import type { Answer, Execution, Repl } from "../repl.ts";
import type { Assignment, Run } from "../run.ts";
import { type Check, checkFor } from "../schema.ts";
import { countOf, excerpt, formatCount } from "../text.ts";
import { addUsage, usageOf } from "../usage.ts";
import { History } from "./history.ts";
import { type ParsedReply, parseReply } from "./reply.ts";
import { runStep, type StepResult } from "./step.ts";
import { Trouble } from "./trouble.ts";

const WARN_AT_TURNS_LEFT = 3;
const SHRINK_AT_SHARE = 0.9;
const TASK_EXCERPT_LENGTH = 300;

export class Agent implements AsyncDisposable {
  /** The last value given to FINAL, even if it was held back. A best effort if `solve` threw. */
  answer?: Answer;
  /** No step has run since `answer` was given. */
  answerIsLatest = false;
  readonly #emit: Emit;
  readonly #model: Model;
  readonly #chat: Chat;
  readonly #system: string;
  readonly #history: History;
  readonly #trouble: Trouble;
  readonly #operations: OperationRunner;
  readonly #repl: Repl;
  readonly #onAbort: Disposable;
  /** The logged turns to replay. Emptied once a step's output differs from the logged one. */
  #recorded: readonly RecordedTurn[];
  #check?: Check;
  #step = 0;
  #isHeld = false;
  #failure?: string;

  constructor(private readonly run: Run, private readonly assignment: Assignment) {
    const { place, handover } = assignment;
    const traits = {
      canDelegate: place.depth < run.settings.max_depth,
      isRoot: !handover,
      takesImages: run.sub.takesImages ?? false,
      ...assignment.traits,
    };
    const system = this.#system = systemPrompt(run.settings, traits, run.promptLines(traits));
    this.#emit = emitterFor(place, run.observe);
    this.#model = handover ? run.sub : run.primary;
    this.#chat = this.#model.open({ system, role: handover ? "child" : "root" });
    this.#history = new History(system);
    this.#recorded = run.ledger.turns.get(place.run_id) ?? [];
    this.#trouble = new Trouble(run.gaps, place.run_id);
    const { warn } = this.#trouble;
    this.#operations = new OperationRunner({ run, agent: assignment, emit: this.#emit, warn });
    const repl = run.sandboxes.open(
      {
        context: handover?.context ?? null,
        share: handover?.share,
        seed: place.run_id,
        depth: place.depth,
      },
      (...call) => this.#operations.serve(...call),
    );
    this.#repl = assignment.prover?.(repl, run, assignment) ?? repl;
    // A block that is running ends only with its sandbox.
    this.#onAbort = addAbortListener(assignment.signal, () => this.#repl[Symbol.asyncDispose]());
  }

  async solve(): Promise<Answer> {
    const turns = this.run.settings.max_calls_per_subagent;
    try {
      this.assignment.signal.throwIfAborted();
      await this.#begin();
      while (this.#step < turns) {
        const answer = await this.#takeTurn("turn");
        // No further call could be made to fill what was refused.
        if (this.#operations.refusal) throw this.#operations.refusal;
        if (answer) return answer;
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
    if (this.assignment.prover) return;
    this.#history.add("user", prompt("closing"));
    await this.#takeTurn("closing");
  }

  /** Closing the REPL cancels the requests that its code left behind. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#onAbort[Symbol.dispose]();
    if (this.#isHeld && !this.assignment.handover) {
      this.#emit({ event_type: "final_result", result: this.answer!.value });
    }
    for (const text of this.#doubts()) this.#emit({ event_type: "caveat", text });
    const gaps = this.#trouble.describe();
    // Its parent may well start an equal child.
    if (this.#failure || gaps.length > 0) this.#operations.keepResults("agent");
    this.#emit({ event_type: "agent_end", error: this.#failure, ...gaps.length > 0 && { gaps } });
    await Promise.all([this.#repl[Symbol.asyncDispose](), this.#chat[Symbol.asyncDispose]()]);
  }

  async #begin(): Promise<void> {
    const { task, schema, tools, handover } = this.assignment;
    const summary = excerpt(this.run.mask.hide(task ?? handover?.look ?? ""), TASK_EXCERPT_LENGTH);
    this.#emit({ event_type: "agent_start", model: this.#model.name, task: summary });
    if (!handover) this.#emit({ event_type: "system_prompt", text: this.#system });
    if (schema !== null) this.#check = await checkFor(schema);
    const execution_start = now();
    const servers = [...tools.values()].flatMap(({ summary }) => summary ?? []).join("\n");
    const look = handover ? { text: handover.look } : await this.#repl.look();
    const output = paragraphs(
      look.text,
      servers && prompt("mcp", { servers }),
      !handover && describeSavedMaps(this.run.savedMaps),
      this.#takeNews(),
    );
    this.#history.add("user", output);
    if (schema !== null) this.#history.add("user", prompt("schema", { schema }));
    this.#history.add("user", task === null ? prompt("task_in_context") : prompt("task", { task }));
    this.#emit({
      event_type: "execution_result",
      step: 0,
      code: "",
      output,
      hasError: false,
      usage: usageOf(),
      timestamps: { execution_start, execution_end: now() },
    });
  }

  /** Gives the answer, if this turn finishes the agent. */
  async #takeTurn(kind: CallFields["kind"]): Promise<Answer | undefined> {
    const llm_call_start = now();
    const recorded = kind === "turn" && this.#recorded[this.#step];
    const reply: Reply = recorded
      ? { text: recorded.text, truncated: !!recorded.truncated, usage: usageOf() }
      : await this.#askModel(kind);
    const llm_call_end = now();
    const parsed = parseReply(reply.text);
    const code = parsed.blocks.join("\n\n");
    this.#emit({ event_type: "step_start", step: this.#step + 1, code });
    const { output, failed, answer } = await this.#runCode(parsed, reply.truncated);
    this.#history.add("assistant", parsed.text);
    this.#history.add("user", output);

    const step = {
      step: ++this.#step,
      code,
      reasoning: reply.reasoning,
      usage: addUsage(reply.usage, this.#operations.endStep()),
      timestamps: {
        llm_call_start,
        llm_call_end,
        execution_start: llm_call_end,
        execution_end: now(),
      },
    };
    if (answer) {
      this.#emit({ event_type: "code_generated", ...step });
      this.#emit({ event_type: "final_result", despite: answer.despite, result: answer.value });
      return answer;
    }
    this.#emit(
      code
        ? { event_type: "execution_result", ...step, output, hasError: failed }
        : { event_type: "code_generated", ...step },
    );
    if (code) this.#checkCourse(output, failed);
  }

  /** Holds an answer back while there is trouble that the model has not seen. */
  async #runCode(reply: ParsedReply, truncated: boolean): Promise<StepResult> {
    const { output, failed, answer } = await runStep(reply, {
      execute: (code) => this.#execute(code),
      check: this.#check,
      truncated,
      truncateLen: this.run.settings.truncate_len,
    });
    this.answer = answer ?? this.answer;
    this.answerIsLatest = answer !== undefined;
    if (answer) { for (const doubt of this.#doubts()) this.#trouble.warn(`${doubt}.`); }
    // The model may well run the same code again, to fill the gap.
    if (this.#trouble.hasNewGap) this.#operations.keepResults("step");
    const news = this.#takeNews();
    if (answer) this.#isHeld = news !== "";
    return {
      output: paragraphs(output, news, answer && news && prompt("held")) || prompt("no_output"),
      failed,
      answer: news ? undefined : answer,
    };
  }

  async #execute(code: string): Promise<Execution> {
    const execution = await this.#repl.execute(code);
    execution.warnings?.forEach(this.#trouble.warn);
    if (execution.doubts) this.#trouble.noteDoubts(execution.doubts);
    if (execution.failed) this.#trouble.dropMistakes();
    if (execution.lost) this.#operations.keepResults(execution.lost);
    return execution;
  }

  #doubts(): string[] {
    const { answer, assignment: { handover }, run } = this;
    if (!answer || handover) return [];
    return run.mask.hide([...run.answerChecks].flatMap((check) => check(answer.value)));
  }

  #takeNews(): string {
    if (!this.assignment.handover) {
      this.#emit({ event_type: "gaps", gaps: this.#trouble.describe() });
    }
    return this.#trouble.takeNews();
  }

  /** Drops the logged turns if this step's result differs from the one that they answered. */
  #checkCourse(output: string, failed: boolean): void {
    const { after } = this.#recorded[this.#step] ?? {};
    if (!after) return;
    const shown = this.run.mask.hide(output);
    if (after.failed === failed && (after.output ?? shown) === shown) return;
    this.#recorded = [];
    if (this.assignment.handover) return;
    const text =
      `Step ${this.#step} came out differently this time, so the model goes on from there`;
    this.#emit({ event_type: "notice", text });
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
