/**
 * Writes a job. This is an ordinary run whose task is to write it, but each block of the model's is
 * tried as a whole job in a new REPL, and only one that gives the earlier run's results ends the run.
 * @module
 */

import type { Ledger } from "../core/calls/ledger.ts";
import { JobError, Stop, UsageError } from "../core/errors.ts";
import type { RunRecipe } from "../core/events.ts";
import { describeGaps } from "../core/gaps.ts";
import { parseExactly } from "../core/json.ts";
import { JobAgent } from "../core/loop/job.ts";
import type { Mask } from "../core/mask.ts";
import type { Execution, JsonText, Repl } from "../core/repl.ts";
import type { Assignment, Run } from "../core/run.ts";
import { clip, listOf } from "../core/text.ts";
import { compareAnswers, figuresIn, isReworded, type Leeway } from "../jobs/compare.ts";
import { compareFiles, whyNotCompared } from "../jobs/files.ts";
import { type Header, withHeader } from "../jobs/format.ts";
import { faultInCode, faultInProse, leftOutBy, notesOnCode } from "../jobs/inspect.ts";
import { Shares } from "../jobs/shares.ts";
import { freeReplyIn, prompt, type SourceRun } from "../jobs/source.ts";
import type { StagedFile } from "./output_staging.ts";
import type { Saving } from "./question.ts";
import type { Workspace } from "./workspace.ts";

const ANSWER_SHOWN = 2000;

export class JobWriter implements Saving {
  readonly recipe: RunRecipe;
  /** The file's text, and what the user should know of it. */
  proved?: { text: string; notes: string[] };
  /** Why the latest try was not accepted. */
  fault?: string;
  #workspace!: Workspace;
  #mask!: Mask;
  #tries = 0;

  constructor(private readonly name: string, private readonly source: SourceRun) {
    const { paths, stdin } = this.recipe = source.origin.recipe;
    if (paths.length === 0 && !stdin) {
      throw new UsageError("That run had no input, so there is nothing for a job to repeat");
    }
  }

  begin(workspace: Workspace, ledger: Ledger, mask: Mask): Pick<Assignment, "task" | "prover"> {
    [this.#workspace, this.#mask] = [workspace, mask];
    this.source.addPaidTo(ledger, mask);
    return {
      task: this.source.task({ isOneFile: this.#inputName !== undefined }),
      prover: (repl, run, writer): Repl => ({
        look: () => repl.look(),
        execute: async (code) => {
          await repl[Symbol.asyncDispose]();
          return await this.#prove(code, run, writer);
        },
        [Symbol.asyncDispose]: () => repl[Symbol.asyncDispose](),
      }),
    };
  }

  get #inputName(): string | undefined {
    const { input } = this.#workspace;
    return input?.kind === "file" ? input.files[0]!.name : undefined;
  }

  async #prove(code: string, run: Run, writer: Assignment): Promise<Execution> {
    try {
      this.fault = faultInCode(code, this.source, this.#inputName) ??
        await this.#try(code, run, writer);
    } finally {
      // The job's files are for the comparison alone: neither the user nor the next try gets them.
      this.#workspace.output.commit([]);
    }
    if (!this.fault) return { output: "", failed: false, final: JSON.stringify(this.name) };
    return { output: prompt("differs", { fault: this.fault }), failed: true, final: null };
  }

  /** Runs the job, and gives the first way in which it falls short. */
  async #try(code: string, run: Run, writer: Assignment): Promise<string | undefined> {
    const { source, name } = this;
    const header: Header = {
      question: source.question,
      output_schema: source.last.recipe.settings.output_schema as Header["output_schema"],
      seed: source.seed,
    };
    const parent_run_id = writer.place.run_id;
    const place = { run_id: `${parent_run_id}-${++this.#tries}`, parent_run_id, depth: 1 };
    const shares = new Shares();
    let hasPaid = false;
    const written = [code, ...source.replies];
    const trial: Run = {
      ...run,
      // The views show a try as the writer's child, which must not cost the job a level.
      settings: { ...run.settings, max_depth: run.settings.max_depth + 1 },
      sandboxes: shares.watch(run.sandboxes),
      observe(event) {
        hasPaid ||= event.event_type === "model_call";
        written.push(...freeReplyIn(event));
        run.observe(event);
      },
    };
    await using agent = new JobAgent(trial, {
      ...writer,
      place,
      schema: header.output_schema ? JSON.stringify(header.output_schema) : null,
      earlierIds: source.runs.map(({ facts }) => facts.id).reverse(),
    }, { name, code, seed: header.seed ?? "" });
    let answer: JsonText;
    try {
      answer = (await agent.solve()).value;
    } catch (error) {
      if (error instanceof JobError || error instanceof Stop && !error.limit) return error.message;
      throw error;
    }
    const gap = describeGaps(run.gaps.of(place.run_id))
      .find((gap) => !source.last.gaps.includes(gap));
    const staged = this.#workspace.output.take();
    const earlier = source.runs.slice(0, -1).map(({ answer = "" }) =>
      answer.replace(/\\(u....|.)/g, " ")
    ).join("\n");
    const leeway = { leftOut: leftOutBy(code), earlier, written, names: source.names };
    const fault = gap ?? await this.#compare(answer, staged, leeway) ??
      faultInProse(code, answer, source);
    if (fault) return hasPaid ? `${fault}\n${prompt("paid")}` : fault;
    const text = withHeader(code, { ...header, ...shares.toHeader() });
    this.proved = { text, notes: [...notesOnCode(code, source), ...this.#limitsOfProof(answer)] };
  }

  async #compare(
    answer: JsonText,
    staged: StagedFile[],
    leeway: Leeway,
  ): Promise<string | undefined> {
    const { last, files } = this.source;
    const values = [this.#mask.revealJson(last.answer!), answer].map((json) =>
      parseExactly(json, BigInt)
    );
    const fault = compareAnswers(values[0], values[1], leeway);
    if (fault) return `${fault}. The job's answer: ${clip(answer, ANSWER_SHOWN)}`;
    for (const [name, run] of Object.entries(last.facts.outputs ?? {})) {
      const job = staged.find((file) => file.name === name);
      if (!job && name in files) return `It does not write /output/${name}`;
      if (!job || whyNotCompared(name, run)) continue;
      const fault = await compareFiles(name, { run, job }, leeway);
      if (fault) return fault;
    }
  }

  #limitsOfProof(jobAnswer: JsonText): string[] {
    const { files, runs, origin: { facts: { paths } }, last: { answer, gaps } } = this.source;
    const notes = Object.entries(files).flatMap(([name, file]) => {
      const reason = whyNotCompared(name, file);
      return reason ? `The job writes ${name}, which was not compared: ${reason}` : [];
    });
    const isOnlyProse = answer!.startsWith('"') && figuresIn(JSON.parse(answer!)).length === 0;
    if (isOnlyProse && notes.length === Object.keys(files).length) {
      notes.push("The answer has no figure or table to compare, so read what the job gives");
    } else if (isReworded(JSON.parse(this.#mask.revealJson(answer!)), JSON.parse(jobAnswer))) {
      notes.push("The job words its answer anew. Its figures and names were compared");
    }
    if (runs.some(({ facts }) => `${facts.paths}` !== `${paths}`)) {
      notes.push(`The questions had several inputs. The job is for input like ${listOf(paths)}`);
    }
    return [...notes, ...gaps.map((gap) => `On this input the job exits with 3: ${gap}`)];
  }
}
