/**
 * The run that a job is made from, with the runs that it follows up on, as their logs tell them.
 * @module
 */

import { type Ledger, readLedger } from "../core/calls/ledger.ts";
import { UsageError } from "../core/errors.ts";
import type { RunEvent, RunRecipe } from "../core/events.ts";
import { fieldOf } from "../core/item_cache.ts";
import type { Mask } from "../core/mask.ts";
import { paragraphs, promptsIn } from "../core/prompts.ts";
import type { JsonText } from "../core/repl.ts";
import { clip, listOf } from "../core/text.ts";
import { readLog } from "../state/log/reader.ts";
import { type Outputs, type RunFacts, SavedRun, shortId } from "../state/runs.ts";
import { parseJob } from "./format.ts";
import { handsBack } from "./handed_back.ts";
import { RunNames } from "./names.ts";
import prompts from "./prompt.md" with { type: "text" };

export const prompt = promptsIn(prompts);

const SHOWN = { query: 4000, output: 400, answer: 8000, maps: 20 };
const JSON_ROW = /\{(?:[^"{}]|"(?:[^"\\]|\\.)*")*\}/g;
const USES_RANDOM = /\brandom\b/;

interface Step {
  code: string;
  output: string;
}

interface PastRun {
  facts: RunFacts;
  events: RunEvent[];
  query: string;
  recipe: RunRecipe;
  steps: Step[];
  answer?: JsonText;
  gaps: string[];
}

export class SourceRun {
  /**
   * `runs` has the earliest first. A job is proved on the input of `origin`, which is never a table
   * that was handed back.
   */
  private constructor(readonly runs: PastRun[], readonly origin: PastRun) {}

  static async read(cwd: string, last: RunFacts): Promise<SourceRun> {
    if (!last.isAnswered) {
      throw new UsageError(
        `The run ${shortId(last.id)} has no whole answer, so a job cannot be proved against it. ` +
          "Finish it, or pick another with --run (see fast-rlm runs)",
      );
    }
    const runs: PastRun[] = [];
    for (let facts: RunFacts | undefined = last; facts;) {
      runs.unshift(pastRun(facts, await readLog(facts.logFile)));
      facts = facts.after === undefined ? undefined : SavedRun.of(cwd, facts.after).facts;
    }
    let origin = runs[0]!;
    for (const run of runs) if (!await handsBack(run.facts, origin.facts, cwd)) origin = run;
    return new SourceRun(runs, origin);
  }

  get last(): PastRun {
    return this.runs.at(-1)!;
  }

  get #events(): RunEvent[] {
    return this.runs.flatMap(({ events }) => events);
  }

  /** What the user asked, in turn. */
  get question(): string {
    return this.runs.map(({ query }) => query.trim()).join("\n");
  }

  /** The seed with which a job draws the same numbers as the first run that used `random`. */
  get seed(): string | undefined {
    const run = this.runs.find(({ steps }) => steps.some(({ code }) => USES_RANDOM.test(code)));
    return run && seedOf(run);
  }

  /** The files of the latest question that wrote any. */
  get files(): Outputs {
    const written = this.runs.map(({ facts: { outputs = {}, outputsBefore = {} } }) =>
      Object.entries(outputs).filter(([name, { stamp }]) => outputsBefore[name]?.stamp !== stamp)
    );
    return Object.fromEntries(written.findLast((files) => files.length > 0) ?? []);
  }

  /** The user's data that the logs hold: the items of maps, the first rows of queries, and quotes. */
  get rows(): Set<string> {
    return new Set(
      this.#events.flatMap((event) => {
        if (event.event_type === "map_overrides") return event.items;
        if (event.event_type === "map_results") {
          return event.purpose ? [] : event.items.filter((item) => !fieldOf(item));
        }
        if (event.event_type === "query") return event.rows.match(JSON_ROW) ?? [];
        if (event.event_type === "citation") return event.quote;
        if (event.event_type !== "review") return [];
        return event.rows.flatMap(({ cells }) => cells).flatMap(({ quotes }) => quotes)
          .map(({ quote }) => quote);
      }),
    );
  }

  get names(): RunNames {
    return new RunNames({
      steps: this.runs.flatMap(({ steps }) => steps),
      written: [this.question, ...this.replies],
      maps: this.maps,
      rows: this.#events.flatMap((event) => event.event_type === "query" ? event.rows : []).join(),
    });
  }

  /** What sub-calls wrote in their own words. */
  get replies(): string[] {
    return this.#events.flatMap(freeReplyIn);
  }

  /** Each map's instruction and schema. The code may never have spelled them out. */
  get maps(): string[] {
    const maps = this.#events.flatMap((event) => {
      if (event.event_type !== "map_results" || !event.instruction || event.purpose) return [];
      const field = fieldOf(event.items[0] ?? "");
      const name = field === undefined ? "llm_map" : `field ${JSON.stringify(field)}`;
      return `- ${name}: ${JSON.stringify(event.instruction)} ${event.schema}`;
    });
    return [...new Set(maps.reverse())].reverse();
  }

  /** Adds their finished calls. These come from the logs, so no cache is needed. */
  addPaidTo(ledger: Ledger, mask: Mask): void {
    // The failures, the spending and the citations of those runs are not this run's.
    const { turns, failures, attempts, citations, lastMarker } = ledger;
    const own = { turns, failures, attempts, citations, lastMarker };
    Object.assign(ledger, readLedger(this.#events, mask), own);
  }

  task({ isOneFile }: { isOneFile: boolean }): string {
    const questions = this.runs.map(({ query, steps, answer, ...run }) => {
      const blocks = steps.map(({ code, output }) =>
        output ? `${code}\n${clip(output, SHOWN.output).replace(/^/gm, "#> ")}` : code
      ).join("\n\n");
      const seed = seedOf(run);
      const isSeeded = USES_RANDOM.test(blocks) && seed !== this.seed;
      return prompt("question", {
        query: clip(query, SHOWN.query),
        code: isSeeded ? `import random; random.seed(${JSON.stringify(seed)})\n${blocks}` : blocks,
        answer: clip(answer ?? "none", SHOWN.answer),
      });
    });
    const [maps, files] = [this.maps.slice(-SHOWN.maps).join("\n"), Object.keys(this.files)];
    return prompt("task", {
      files: files.length > 0 ? `, and writes the same files (${listOf(files, 20)})` : "",
      input: this.origin === this.last ? "" : `\n- ${prompt("handed_back")}`,
      name: isOneFile ? `\n- ${prompt("name")}` : "",
      work: paragraphs(...questions, maps && prompt("maps", { maps })),
    });
  }
}

/** The reply to an `llm_ask`, or a child agent's answer. */
export function freeReplyIn(event: RunEvent): string[] {
  if (event.event_type === "model_call") return event.kind === "ask" ? [event.reply ?? ""] : [];
  return event.event_type === "final_result" && event.depth > 0 ? [event.result] : [];
}

function seedOf({ recipe: { job }, facts }: Pick<PastRun, "recipe" | "facts">): string {
  return job ? parseJob(job).seed : facts.id;
}

function pastRun(facts: RunFacts, events: RunEvent[]): PastRun {
  const at = events.findLastIndex(({ event_type }) => event_type === "run_start");
  const start = events[at];
  if (start?.event_type !== "run_start" || start.run_id !== facts.id) {
    throw new UsageError(`${facts.logFile} is no longer the log of that run. Ask again, then save`);
  }
  // A resume repeats the steps before it.
  const own = events.slice(at).filter(({ run_id }) => run_id === facts.id);
  const steps = own.flatMap((event): Step[] => {
    if (event.event_type === "code_generated") return [{ code: event.code, output: "" }];
    return event.event_type === "execution_result" ? [event] : [];
  }).filter(({ code }) => code);
  const answer = own.findLast((event) => event.event_type === "final_result")?.result;
  const gaps = own.findLast((event) => event.event_type === "run_end")?.gaps ?? [];
  return { facts, events, query: start.query, recipe: start.recipe, steps, answer, gaps };
}
