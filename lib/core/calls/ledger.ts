/**
 * What a run has paid for. A resumed run executes its code again and takes each finished call from
 * here, so no interpreter state is stored.
 * @module
 */

import type { RunEvent } from "../events.ts";
import type { Mask } from "../mask.ts";
import type { JsonText } from "../repl.ts";
import { type Citation, citationOf } from "../sources.ts";
import type { Attempt } from "./budget.ts";

export interface Recorded {
  text: string;
  truncated?: boolean;
}

export interface RecordedTurn extends Recorded {
  /**
   * The previous step's result, which this turn answered. For log format 1, only `failed` is
   * compared.
   */
  after: { output?: string; failed: boolean };
}

export interface RecordedFailure {
  error: string;
  /**
   * The run went on after this failure, so a replay fails the same way. Other failures are retried.
   */
  isFinal: boolean;
}

/** The finished and the failed calls in a log. */
export interface Ledger {
  /** Each agent's turns, in order. */
  turns: Map<string, RecordedTurn[]>;
  /** By the key of a plain call or a tool call, or by a child agent's id. */
  results: Map<string, Recorded>;
  /** By the key of an operation. */
  failures: Map<string, RecordedFailure>;
  /** By a map's job, and then by item. */
  items: Map<string, Map<string, JsonText>>;
  /**
   * By job and then by item: the items whose results cost nothing, and those that the model was
   * unsure of.
   */
  marks: Map<string, Map<string, "free" | "doubt">>;
  attempts: Attempt[];
  citations: Citation[];
  /** The highest number that a citation has had, in this run or an earlier one of its session. */
  lastMarker: number;
  /** Part of the log is in format 1, which has a map's replies but not its results. */
  hasFormat1: boolean;
}

type EventOf<Type> = Extract<RunEvent, { event_type: Type }>;

export function readLedger(events: readonly RunEvent[], mask: Mask): Ledger {
  const reader = new LedgerReader(mask);
  for (const event of events) reader.add(event);
  return reader.ledger;
}

export function noteMarks(
  { marks }: Ledger,
  event: Pick<EventOf<"map_results">, "job" | "items" | "cached" | "inherited_from" | "doubts">,
): void {
  const own = marks.getOrInsert(event.job, new Map());
  for (const item of event.cached || event.inherited_from ? event.items : []) own.set(item, "free");
  for (const index of event.doubts ?? []) own.set(event.items[index]!, "doubt");
}

class LedgerReader {
  readonly ledger: Ledger = {
    turns: new Map(),
    results: new Map(),
    failures: new Map(),
    items: new Map(),
    marks: new Map(),
    attempts: [],
    citations: [],
    lastMarker: 0,
    hasFormat1: false,
  };
  readonly #parents = new Map<string, string | undefined>();
  readonly #answers = new Map<string, JsonText>();
  readonly #lastSteps = new Map<string, RecordedTurn["after"] & { step: number }>();
  /** For each agent, the failures that become final once its model has answered to them. */
  readonly #unanswered = new Map<string, RecordedFailure[]>();
  readonly #openGaps = new Set<string>();
  /** Agents that a replay must run again, because they or their children closed a gap. */
  readonly #mustRun = new Set<string>();
  #isFormat1 = false;

  constructor(private readonly mask: Mask) {}

  add(event: RunEvent): void {
    const { failures, items } = this.ledger;
    const { run_id } = event;
    this.#parents.set(run_id, event.parent_run_id);
    switch (event.event_type) {
      case "run_start":
        this.#isFormat1 = event.format_version === 1;
        this.ledger.hasFormat1 ||= this.#isFormat1;
        this.#unanswered.clear();
        return this.#openGaps.clear();
      case "run_end":
        return this.#openGaps.forEach((key) => this.#reopen(key));
      case "execution_result":
      case "code_generated": {
        const { step, output, hasError: failed = false } = event as EventOf<"execution_result">;
        return void this.#lastSteps.set(run_id, { step, output, failed });
      }
      case "final_result":
        return void this.#answers.set(run_id, this.mask.revealJson(event.result));
      case "agent_end":
        return this.#endAgent(event);
      case "model_call":
        return this.#addModelCall(event);
      case "tool_call":
        return this.#addToolCall(event);
      case "map_results": {
        noteMarks(this.ledger, event);
        const results = items.getOrInsert(event.job, new Map());
        return event.items.forEach((item, index) =>
          results.set(item, this.mask.revealJson(event.results[index]!))
        );
      }
      case "citation":
        this.ledger.lastMarker = Math.max(this.ledger.lastMarker, event.n);
        return void this.ledger.citations.push(citationOf(event));
      case "gap_open":
        this.#openGaps.add(event.key);
        return void failures.set(event.key, {
          error: event.error,
          isFinal: failures.get(event.key)?.isFinal ?? false,
        });
      case "gap_close":
        for (const key of event.keys) {
          const failure = failures.get(key);
          if (this.#openGaps.delete(key) && failure) failure.isFinal = true;
        }
        return this.#lineOf(event.by).forEach((agent) => this.#mustRun.add(agent));
    }
  }

  /**
   * The run ended with this gap open. If a retry had closed it before a resume, that retry's result
   * is used.
   */
  #reopen(key: string): void {
    const { failures, results } = this.ledger;
    const failure = failures.get(key);
    if (!failure?.isFinal) return;
    failure.isFinal = false;
    const [digest] = key.split("-");
    const later = results.keys().find((other) => other.startsWith(`${digest}-`) && other !== key);
    if (later) results.set(key, results.get(later)!);
  }

  #endAgent({ run_id, parent_run_id, error, gaps }: EventOf<"agent_end">): void {
    const text = this.#answers.get(run_id);
    const isWhole = !error && !gaps?.length && !this.#mustRun.has(run_id);
    if (isWhole && text !== undefined) this.ledger.results.set(run_id, { text });
    if (error && this.#isFormat1) this.#noteFailure(parent_run_id, run_id, error);
  }

  #addToolCall({ run_id, key, result, error = "" }: EventOf<"tool_call">): void {
    if (result === undefined) this.#noteFailure(run_id, key, error);
    else this.#addResult(key, { text: this.mask.revealJson(result) });
  }

  #addModelCall(event: EventOf<"model_call">): void {
    const { run_id, key, kind, reply, truncated, error = "" } = event;
    const { model, prompt_estimate: promptTokens = 0, spent: usage } = event;
    this.ledger.attempts.push({ model, kind, promptTokens, usage });
    if (reply === undefined) {
      if (kind === "ask" && this.#isFormat1) this.#noteFailure(run_id, key, error);
      return;
    }
    const recorded = { text: this.mask.reveal(reply), truncated };
    if (kind === "ask") this.#addResult(key, recorded);
    // A closing turn answered a limit that may since have been raised.
    if (kind !== "turn") return;
    const { step = 0, output, failed = false } = this.#lastSteps.get(run_id) ?? {};
    const turns = this.ledger.turns.getOrInsert(run_id, []);
    // If a resume asked for this turn again, the turns that once followed it no longer apply.
    turns.length = step;
    turns.push({ ...recorded, after: { output: this.#isFormat1 ? undefined : output, failed } });
    for (const failure of this.#unanswered.get(run_id) ?? []) failure.isFinal = true;
    this.#unanswered.delete(run_id);
  }

  #addResult(key: string, result: Recorded): void {
    this.ledger.results.set(key, result);
    this.ledger.failures.delete(key);
  }

  /** Records a failure that opens no gap: a tool's error, and any failure in format 1. */
  #noteFailure(agent: string | undefined, key: string, error: string): void {
    const failure = { error, isFinal: false };
    this.ledger.failures.set(key, failure);
    for (const id of this.#lineOf(agent)) this.#unanswered.getOrInsert(id, []).push(failure);
  }

  /** An agent and its ancestors. A damaged log may hold a cycle. */
  #lineOf(agent: string | undefined): Set<string> {
    const line = new Set<string>();
    for (; agent !== undefined && !line.has(agent); agent = this.#parents.get(agent)) {
      line.add(agent);
    }
    return line;
  }
}
