/**
 * Runs a job: one fixed block in place of a model's turns. No model is there to see trouble and
 * mend it, so warnings go to the user, and an error ends the run.
 * @module
 */

import { addAbortListener } from "node:events";
import { JobError, messageOf, Stop } from "../errors.ts";
import { type Emit, emitterFor, now } from "../events.ts";
import { OperationRunner } from "../operations/runner.ts";
import type { Answer, Execution, Repl } from "../repl.ts";
import type { Assignment, JobCode, Run } from "../run.ts";
import { checkFor } from "../schema.ts";
import { Trouble } from "./trouble.ts";

/** Matches the REPL's advice to a model, which is of no use to a job's user. */
const FOR_A_MODEL = /^Variables set before the error are kept.*$/m;

export class JobAgent implements AsyncDisposable {
  /** A best effort if `solve` threw. */
  answer?: Answer;
  readonly #emit: Emit;
  readonly #trouble: Trouble;
  readonly #operations: OperationRunner;
  readonly #repl: Repl;
  readonly #onAbort: Disposable;
  #failure?: string;

  constructor(
    private readonly run: Run,
    private readonly assignment: Assignment,
    private readonly job: JobCode,
  ) {
    this.#emit = emitterFor(assignment.place, run.observe);
    this.#trouble = new Trouble(run.gaps, assignment.place.run_id);
    const warn = (text: string): void => this.#note(text);
    this.#operations = new OperationRunner({ run, agent: assignment, emit: this.#emit, warn });
    this.#repl = run.sandboxes.open(
      { context: null, seed: job.seed, depth: 0 },
      (...call) => this.#operations.serve(...call),
    );
    this.#onAbort = addAbortListener(assignment.signal, () => this.#repl[Symbol.asyncDispose]());
  }

  async solve(): Promise<Answer> {
    try {
      this.assignment.signal.throwIfAborted();
      const { output, failed } = await this.#execute();
      if (this.#operations.refusal) throw this.#operations.refusal;
      if (failed && !this.answer) throw this.#errorFor(output);
      if (output) this.#note(`The job printed:\n${quoted(output)}`);
      return await this.#checkedAnswer();
    } catch (error) {
      this.#failure = messageOf(error);
      throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#onAbort[Symbol.dispose]();
    if (this.answer) this.#emit({ event_type: "final_result", result: this.answer.value });
    const gaps = this.#trouble.describe();
    this.#emit({ event_type: "agent_end", error: this.#failure, ...gaps.length > 0 && { gaps } });
    await this.#repl[Symbol.asyncDispose]();
  }

  async #execute(): Promise<Execution> {
    const { name, code } = this.job;
    this.#emit({ event_type: "agent_start", model: "a job", task: name });
    this.#emit({ event_type: "step_start", step: 1, code });
    const execution_start = now();
    const execution = await this.#repl.execute(code);
    const { final, note, failed, warnings = [], doubts } = execution;
    const output = execution.output.replace(FOR_A_MODEL, "")
      .replace(/<block \d+>/g, () => name).trim();
    for (const warning of warnings) this.#note(warning);
    if (doubts) this.#trouble.noteDoubts(doubts);
    if (failed) this.#trouble.dropMistakes();
    // `despite` is dropped: whoever wrote it has not seen what is missing this time.
    if (final !== null) this.answer = { value: final, note };
    this.#emit({
      event_type: "execution_result",
      step: 1,
      code,
      output,
      hasError: failed,
      usage: this.#operations.endStep(),
      timestamps: { execution_start, execution_end: now() },
    });
    return { ...execution, output };
  }

  /** Code that failed for lack of a sub-call needs a resume, and not a repair. */
  #errorFor(output: string): Error {
    const gaps = this.run.gaps.of(this.assignment.place.run_id)
      .filter(({ kind, keys }) => kind !== "file" && keys.length > 0);
    if (gaps.length === 0) {
      return new JobError(`The job ${this.job.name} failed:\n${quoted(output)}`);
    }
    const { limit, needed } = gaps.findLast((gap) => gap.limit)?.limit ?? {};
    return new Stop(
      `The job ${this.job.name} lacks a sub-call's result:\n${quoted(output)}`,
      limit,
      needed,
    );
  }

  async #checkedAnswer(): Promise<Answer> {
    const { answer, assignment: { schema }, job: { name } } = this;
    if (!answer) throw new JobError(`The job ${name} ended without calling FINAL(value)`);
    const fault = schema !== null && (await checkFor(schema))(JSON.parse(answer.value));
    if (fault) {
      this.answer = undefined;
      throw new JobError(`The answer of the job ${name} fails the schema: ${fault}`);
    }
    for (const check of this.run.answerChecks) {
      check(answer.value).forEach((text) => this.#note(text));
    }
    return answer;
  }

  #note(text: string): void {
    this.#emit({ event_type: "caveat", text: text.replace(/^Note: |^Note (?=on )/, "") });
  }
}

/** The output may hold the data's text, and a CI runner must not take a line of it for a command. */
function quoted(output: string): string {
  return output.replace(/^/gm, "  | ");
}
