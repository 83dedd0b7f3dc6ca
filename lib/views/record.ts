/**
 * The one model of a run that every view reads, built an event at a time. Its times are
 * milliseconds on the run's own clock, which stands still between a stop and its resume.
 * @module
 */

import type { Coverage } from "../core/coverage.ts";
import {
  type CallFields,
  type Ending,
  isTurn,
  type RunEvent,
  type RunRecipe,
  type SqlQuery,
  type StepFields,
} from "../core/events.ts";
import { withoutHash } from "../core/item_cache.ts";
import { isJson } from "../core/json.ts";
import type { JsonText } from "../core/repl.ts";
import type { Review } from "../core/review.ts";
import type { Citation } from "../core/sources.ts";
import { type Usage, usageOf } from "../core/usage.ts";
import { type MapRecord, mapsIn, type Rows } from "./maps.ts";
import { addToTally, noTally, type TalliedCall, type Tally } from "./tally.ts";

export interface AgentRecord {
  id: string;
  /** Its place among its parent's children, level by level. Empty for a root. */
  path: number[];
  depth: number;
  model?: string;
  task: string;
  /** On record for a root only. */
  system?: string;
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
  result?: { code: string; output?: string; reasoning?: string; hasError?: boolean };
  calls: CallRecord[];
  children: AgentRecord[];
  /** When it first finished. */
  end: number;
}

/** One attempt at a model call, or one call of a tool. */
export interface CallRecord extends TalliedCall {
  index: number;
  kind: CallFields["kind"] | "tool";
  /** The name of the model or the tool. */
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
  /** Its items were sent again in smaller packs, whose calls say what became of them. */
  isSplit?: boolean;
  /** The items that a map's call judged. */
  rows?: Rows;
}

/** What the event of any kind of call may say. */
interface CallEvent extends Pick<CallRecord, "kind" | "name"> {
  time: string;
  started?: string;
  key?: string;
  prompt?: string;
  reply?: string;
  error?: string;
  spent?: Usage;
  cancelled?: boolean;
  truncated?: boolean;
}

export class RunRecord {
  entries = 0;
  query = "";
  /** In milliseconds since 1970. */
  began?: number;
  elapsed = 0;
  /** When the run started, and each resume. The Python package's logs have none. */
  readonly starts: number[] = [];
  ending?: { status?: Ending["status"]; error?: string | null };
  readonly notices = new Set<string>();
  /** What the root lacks at its latest step, or at the end. */
  gaps: string[] = [];
  coverage?: Coverage | null;
  caveats: string[] = [];
  citations: Citation[] = [];
  queries: SqlQuery[] = [];
  recipe?: RunRecipe;
  /** The paths of the files that the run wrote, each with the stamp that it had then. */
  readonly files = new Map<string, string>();
  /** Their paths, by the names that they had under /output. */
  readonly outputPaths = new Map<string, string>();
  /** Only a record that is read from a log has them. */
  maps: MapRecord[] = [];
  /** The tables that `llm_extract` has made since the latest start. */
  reviews: Review[] = [];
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

  static of(events: RunEvent[]): RunRecord {
    const run = new RunRecord();
    for (const event of events) {
      run.add(event);
      const call = event.event_type === "map_results" && run.#byKey.get(event.key ?? "");
      if (call) call.rows = { items: event.items.map(withoutHash), results: event.results };
    }
    run.maps = mapsIn(events);
    return run;
  }

  get answer(): JsonText | undefined {
    return this.roots.findLast(({ answer }) => answer !== undefined)?.answer;
  }

  get status(): Ending["status"] | "unfinished" {
    const isOurs = this.starts.length > 0;
    return this.ending?.status ?? (!isOurs && this.answer ? "answered" : "unfinished");
  }

  add(event: RunEvent): void {
    this.entries++;
    if (event.event_type === "notice") this.notices.add(event.text);
    else if (event.event_type === "gaps") this.gaps = event.gaps;
    else if (event.event_type !== "progress") this.#apply(event);
  }

  /** Puts an instant since the latest start on the run's clock. */
  clock(instant: number): number {
    const time = Math.max(0, instant - (this.began ?? NaN) - this.#paused);
    return Number.isNaN(time) ? this.elapsed : time;
  }

  #apply(event: RunEvent): void {
    const instant = Date.parse(event.time);
    this.began ||= instant;
    if (event.event_type === "run_start") this.#paused += this.clock(instant) - this.elapsed;
    this.elapsed = Math.max(this.elapsed, this.clock(instant));
    if (event.event_type === "run_start") {
      this.starts.push(this.elapsed);
      this.query = event.query || this.query;
      this.ending = undefined;
      [this.gaps, this.caveats, this.citations, this.queries] = [[], [], [], []];
      this.reviews = [];
      this.recipe = event.recipe;
      this.recordsGaps = event.format_version >= 2;
      this.#recordsCalls = true;
    } else if (event.event_type === "run_end") {
      const { status, error, gaps = [], caveats = [], citations = [], coverage } = event;
      Object.assign(this, { ending: { status, error }, gaps, caveats, citations, coverage });
      if (this.recordsGaps && status === "answered" && gaps.length === 0) {
        // A tool's error opens no gap, so a whole answer says nothing of it.
        for (const call of this.calls) call.isMadeUp ||= call.kind !== "tool";
      }
    } else if (event.event_type === "query") {
      this.queries.push(event);
    } else if (event.event_type === "review") {
      this.reviews.push(event);
    } else if (event.event_type === "output_file") {
      this.files.set(event.path, event.stamp);
      if (event.name) this.outputPaths.set(event.name, event.path);
    } else {
      const agent = this.agents.get(event.run_id) ?? this.#addAgent(event);
      this.#applyToAgent(agent, event);
      agent.end = this.elapsed;
    }
  }

  #applyToAgent(agent: AgentRecord, event: RunEvent): void {
    switch (event.event_type) {
      case "agent_start": {
        const { model, task = "" } = event;
        const afresh = { error: undefined, answer: undefined, current: 0, ended: false };
        return void Object.assign(agent, { model, task, ...afresh });
      }
      case "agent_end":
        return void Object.assign(agent, { error: event.error, ended: true });
      case "final_result":
        agent.answer = isJson(event.result) ? event.result : JSON.stringify(event.result);
        return;
      case "execution_result":
      case "code_generated": {
        const step = stepOf(agent, event.step);
        // A step that is replayed took its real time when it first ran.
        if (!step.result) step.end = this.elapsed;
        step.result = { ...event, code: event.code ?? "" };
        agent.current = event.step;
        if (!this.#recordsCalls) this.#addCallOfStep(agent, event);
        return void agent.current++;
      }
      case "model_call":
        this.#recordsCalls = true;
        return this.#addCall(agent, { ...event, name: event.model });
      case "reply_refused":
        return void Object.assign(this.#byKey.get(event.key) ?? {}, { refusal: event.error });
      case "pack_split":
        return void Object.assign(this.#byKey.get(event.key) ?? {}, {
          isSplit: true,
          isMadeUp: true,
        });
      case "system_prompt":
        return void (agent.system = event.text);
      case "tool_call":
        return this.#addCall(agent, { ...event, kind: "tool", reply: event.result });
    }
  }

  #addAgent({ run_id: id, parent_run_id, depth }: RunEvent): AgentRecord {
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

  /** The Python package logs steps, but no calls. */
  #addCallOfStep(agent: AgentRecord, event: StepFields & { time: string }): void {
    const { llm_call_start: started, llm_call_end: time = event.time } = event.timestamps ?? {};
    if (event.step === 0 && !event.usage?.total_tokens) return;
    this.#addCall(agent, { kind: "turn", name: "(not logged)", spent: event.usage, started, time });
  }

  #addCall(agent: AgentRecord, event: CallEvent): void {
    const { key, kind, name, prompt = "", reply = "", error, started } = event;
    const spent = event.spent && usageOf(event.spent);
    const cancelled = event.cancelled || FORMAT_1_CANCELLED.test(error ?? "");
    const step = stepUnderWay(agent);
    const end = this.clock(Date.parse(event.time));
    const start = Math.min(end, started ? this.clock(Date.parse(started)) : agent.end);
    const where = { index: this.calls.length, agent, step: step.number, start, end };
    const call: CallRecord = {
      ...{ ...where, kind, name, prompt, reply, error, cancelled, spent },
      isPromptCut: !this.recordsGaps,
      refusal: event.truncated ? "It was cut off at the model's output limit" : undefined,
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

/** Log format 1 shows a cancelled call only by its error's text. */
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
