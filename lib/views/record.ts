/**
 * The one model of a run that every view reads, built an event at a time. Its times are
 * milliseconds on the run's own clock, which stands still between a stop and its resume.
 * @module
 */

import type { CallFields, Ending, RunEvent } from "../core/events.ts";
import type { JsonText } from "../core/repl.ts";
import { type Entry, toEntry } from "./entry.ts";
import { addToTally, noTally, type TalliedCall, type Tally } from "./tally.ts";

export interface AgentRecord {
  id: string;
  /** Its place among its parent's children, level by level. Empty for a root. */
  path: number[];
  depth: number;
  model?: string;
  task: string;
  children: AgentRecord[];
  steps: Map<number, StepRecord>;
  /** The number of the step under way. */
  current: number;
  start: number;
  end: number;
  ended: boolean;
  answer?: JsonText;
  error?: string;
}

export interface StepRecord {
  number: number;
  /** Absent when the run ended in the middle of the step. */
  result?: Pick<Entry, "code" | "output" | "reasoning" | "hasError">;
  calls: CallRecord[];
  children: AgentRecord[];
  /** When it first finished. */
  end: number;
}

/** One attempt at a model call, or one call of a tool. */
export interface CallRecord extends TalliedCall {
  index: number;
  kind: CallFields["kind"] | "tool";
  /** Of the model or the tool. */
  name: string;
  agent: AgentRecord;
  step: number;
  prompt: string;
  reply: string;
}

export class RunRecord {
  entries = 0;
  query = "";
  /** In milliseconds since 1970. */
  began?: number;
  elapsed = 0;
  /** When the run started, and each resume. The Python package's logs have none. */
  readonly starts: number[] = [];
  ending?: { status?: Ending["status"]; error?: string };
  readonly notices = new Set<string>();
  /** What the root lacks at its latest step, or at the end. */
  gaps: string[] = [];
  caveats: string[] = [];
  readonly agents = new Map<string, AgentRecord>();
  readonly roots: AgentRecord[] = [];
  readonly calls: CallRecord[] = [];
  total: Tally = noTally();
  /** Some call's own times are not on record, so it spans its whole step. */
  hasRoughTimes = false;
  #recordsCalls = false;
  #paused = 0;

  static of(events: Iterable<RunEvent>): RunRecord {
    const run = new RunRecord();
    for (const event of events) run.add(event);
    return run;
  }

  get answer(): JsonText | undefined {
    return this.roots.findLast(({ answer }) => answer !== undefined)?.answer;
  }

  get status(): Ending["status"] | "unfinished" {
    const isOurs = this.starts.length > 0;
    return this.ending?.status ?? (!isOurs && this.answer ? "answered" : "unfinished");
  }

  add(event: RunEvent): Entry {
    const entry = toEntry(event);
    this.entries++;
    if (entry.event_type === "notice") this.notices.add(entry.text);
    else if (entry.event_type === "gaps") this.gaps = entry.gaps;
    else if (entry.event_type !== "progress") this.#apply(entry);
    return entry;
  }

  /** Puts an instant since the latest start on the run's clock. */
  clock(instant: number | undefined): number {
    if (instant === undefined || this.began === undefined) return this.elapsed;
    return Math.max(0, instant - this.began - this.#paused);
  }

  #apply(entry: Entry): void {
    this.began ??= entry.time;
    if (entry.event_type === "run_start") this.#paused += this.clock(entry.time) - this.elapsed;
    this.elapsed = Math.max(this.elapsed, this.clock(entry.time));
    if (entry.event_type === "run_start") {
      this.starts.push(this.elapsed);
      this.query = entry.query || this.query;
      this.ending = undefined;
      [this.gaps, this.caveats] = [[], []];
      this.#recordsCalls = true;
    } else if (entry.event_type === "run_end") {
      this.ending = { status: entry.status, error: entry.error };
      [this.gaps, this.caveats] = [entry.gaps, entry.caveats];
    } else {
      const agent = this.agents.get(entry.run_id) ?? this.#addAgent(entry);
      this.#applyToAgent(agent, entry);
      agent.end = this.elapsed;
    }
  }

  #applyToAgent(agent: AgentRecord, entry: Entry): void {
    const { model, task, error } = entry;
    switch (entry.event_type) {
      case "agent_start":
        Object.assign(agent, { model, task, error, current: 0, ended: false, answer: undefined });
        break;
      case "agent_end":
        Object.assign(agent, { error, ended: true });
        break;
      case "final_result":
        agent.answer = entry.result;
        break;
      case "execution_result":
      case "code_generated": {
        const { code, output, reasoning, hasError } = entry;
        const step = stepOf(agent, entry.step);
        // A step that is replayed took its real time when it first ran.
        if (!step.result) step.end = this.elapsed;
        step.result = { code, output, reasoning, hasError };
        agent.current = entry.step;
        if (!this.#recordsCalls) this.#addCallOfStep(agent, entry);
        agent.current++;
        break;
      }
      case "model_call":
        this.#recordsCalls = true;
        this.#addCall(agent, { ...entry, name: model ?? UNNAMED_MODEL });
        break;
      case "tool_call":
        this.#addCall(agent, { ...entry, kind: "tool", reply: entry.result ?? "" });
    }
  }

  #addAgent({ run_id: id, parent_run_id, depth }: Entry): AgentRecord {
    // Only an agent that is already known can be a parent, so no log can make a cycle.
    const parent = parent_run_id === undefined ? undefined : this.agents.get(parent_run_id);
    const agent: AgentRecord = {
      id,
      path: parent ? [...parent.path, parent.children.length + 1] : [],
      depth,
      task: "",
      children: [],
      steps: new Map(),
      current: 0,
      start: this.elapsed,
      end: this.elapsed,
      ended: false,
    };
    this.agents.set(id, agent);
    (parent?.children ?? this.roots).push(agent);
    if (parent) stepUnderWay(parent).children.push(agent);
    return agent;
  }

  #addCallOfStep(agent: AgentRecord, entry: Entry): void {
    const { usage: spent, timestamps: { llm_call_start: started, llm_call_end } } = entry;
    if (entry.step === 0 && !spent?.total_tokens) return;
    const time = llm_call_end ?? entry.time;
    const turn = { ...entry, kind: "turn", name: UNNAMED_MODEL, spent, started, time } as const;
    this.#addCall(agent, turn);
  }

  #addCall(agent: AgentRecord, entry: Omit<Entry, "kind"> & Pick<CallRecord, "kind">): void {
    const { kind, name, prompt, reply, error, cancelled, spent, started } = entry;
    const step = stepUnderWay(agent);
    const end = this.clock(entry.time);
    const start = Math.min(end, started === undefined ? agent.end : this.clock(started));
    const where = { index: this.calls.length, agent, step: step.number, start, end };
    const call = { ...where, kind, name, prompt, reply, error, cancelled, spent };
    this.hasRoughTimes ||= started === undefined;
    this.calls.push(call);
    step.calls.push(call);
    this.total = addToTally(this.total, call);
  }
}

const UNNAMED_MODEL = "(not logged)";

function stepOf(agent: AgentRecord, number: number): StepRecord {
  return agent.steps.getOrInsertComputed(
    number,
    () => ({ number, calls: [], children: [], end: 0 }),
  );
}

/** A call that outlives its agent belongs to the last step. */
function stepUnderWay(agent: AgentRecord): StepRecord {
  return stepOf(agent, agent.ended ? Math.max(0, agent.current - 1) : agent.current);
}

export function nameOf({ path, depth }: AgentRecord): string {
  return path.length > 0 ? `agent ${path.join(".")}` : depth === 0 ? "root" : "agent";
}
