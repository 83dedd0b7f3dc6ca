/**
 * The one model of a run that every view reads, built an event at a time. Its times are
 * milliseconds on the run's own clock, which stands still between a stop and its resume.
 * @module
 */

import { type CallFields, type Ending, isTurn, type RunEvent } from "../core/events.ts";
import type { JsonText } from "../core/repl.ts";
import type { Citation } from "../core/sources.ts";
import { type Entry, toEntry } from "./entry.ts";
import { MapReader, type MapRecord, type Rows } from "./maps.ts";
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
  /** Only its first 300 characters are on record, as in format 1. */
  isPromptCut: boolean;
  reply: string;
  /** Why a reply that came was not used, in whole or in part. */
  refusal?: string;
  /** It went wrong, but the run later got what it was for. */
  isMadeUp: boolean;
  /** The items that a map's call judged. */
  rows?: Rows;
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
  citations: Citation[] = [];
  recipe: Entry["recipe"];
  /** The paths of the files that the run wrote, each with the stamp that it had then. */
  readonly files = new Map<string, string>();
  /** Only a record that is read from a log has them. */
  maps: MapRecord[] = [];
  /** Format 1 and the Python package's logs do not say what an answer lacks. */
  recordsGaps = false;
  readonly agents = new Map<string, AgentRecord>();
  readonly roots: AgentRecord[] = [];
  readonly calls: CallRecord[] = [];
  total: Tally = noTally();
  /** Some call's own times are not on record, so it spans its whole step. */
  hasRoughTimes = false;
  #recordsCalls = false;
  #paused = 0;
  /** The latest attempt of each call. */
  readonly #byKey = new Map<string, CallRecord>();
  /** The attempts that went wrong and are not made up for, by what they asked. */
  readonly #setbacks = new Map<string, CallRecord[]>();

  static of(events: Iterable<RunEvent>): RunRecord {
    const run = new RunRecord();
    const reader = new MapReader();
    for (const event of events) {
      const { event_type, key } = run.add(event);
      if (event_type !== "map_results") continue;
      const [rows, call] = [reader.add(event), run.#byKey.get(key)];
      if (call) call.rows = rows;
    }
    run.maps = reader.maps;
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
      [this.gaps, this.caveats, this.citations] = [[], [], []];
      this.recipe = entry.recipe;
      this.recordsGaps = entry.format_version >= 2;
      this.#recordsCalls = true;
    } else if (entry.event_type === "run_end") {
      this.ending = { status: entry.status, error: entry.error };
      [this.gaps, this.caveats, this.citations] = [entry.gaps, entry.caveats, entry.citations];
      if (this.recordsGaps && entry.status === "answered" && entry.gaps.length === 0) {
        // A tool's error opens no gap, so a whole answer says nothing of it.
        for (const call of this.calls) call.isMadeUp ||= call.kind !== "tool";
      }
    } else if (entry.event_type === "output_file") {
      this.files.set(entry.path, entry.stamp);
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
      case "reply_refused": {
        const call = this.#byKey.get(entry.key);
        if (call) call.refusal = error;
        break;
      }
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
    const { key, kind, name, prompt, reply, error, spent, started } = entry;
    const cancelled = entry.cancelled || FORMAT_1_CANCELLED.test(error ?? "");
    const step = stepUnderWay(agent);
    const end = this.clock(entry.time);
    const start = Math.min(end, started === undefined ? agent.end : this.clock(started));
    const where = { index: this.calls.length, agent, step: step.number, start, end };
    const call: CallRecord = {
      ...{ ...where, kind, name, prompt, reply, error, cancelled, spent },
      isPromptCut: !this.recordsGaps,
      refusal: entry.truncated ? "It was cut off at the model's output limit" : undefined,
      isMadeUp: false,
    };
    if (key) this.#noteAttempt(key, call);
    this.hasRoughTimes ||= started === undefined;
    this.calls.push(call);
    step.calls.push(call);
    this.total = addToTally(this.total, call);
  }

  #noteAttempt(key: string, call: CallRecord): void {
    this.#byKey.set(key, call);
    // Code that asks the same again gets the same digest, with a count after it.
    const asked = isTurn(call.kind as CallFields["kind"]) ? key : key.replace(/-\d+$/, "");
    if (call.error !== undefined) return void this.#setbacks.getOrInsert(asked, []).push(call);
    for (const earlier of this.#setbacks.get(asked) ?? []) earlier.isMadeUp = true;
    this.#setbacks.delete(asked);
  }
}

const UNNAMED_MODEL = "(not logged)";
/** That format has no field for it. */
const FORMAT_1_CANCELLED = /^The run was (interrupted|cancelled)/;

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
