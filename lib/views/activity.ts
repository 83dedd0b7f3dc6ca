/**
 * What a run is doing at this moment: the part of its events that is never logged.
 * @module
 */

import { isTurn } from "../core/events.ts";
import { addUsage, noTotals } from "../core/usage.ts";
import type { Entry } from "./entry.ts";
import type { RunRecord } from "./record.ts";
import type { Tally } from "./tally.ts";

export interface AgentActivity {
  doing: "starting" | "waiting" | "thinking" | "running" | "retrying";
  /** On the run's clock. */
  since: number;
  code: string;
  bars: Map<string, Bar>;
}

export interface Bar {
  done: number;
  total: number;
  /** Expected, in dollars, or 0. */
  cost: number;
  /** On the run's clock. */
  since: number;
}

export class Activity {
  /** Holds the root before it starts, while its input is converted. */
  readonly agents = new Map<string, AgentActivity>();
  readonly callsInFlight = new Set<string>();
  /** For each service that has asked for a wait, when that ends, on the run's clock. */
  readonly pauses = new Map<string, number>();
  readonly raisedLimits: Record<string, number> = {};
  #earlier = noTotals();

  constructor(readonly run: RunRecord) {}

  /** What counts against the budget: with what was spent before a resume. */
  get spent(): Tally {
    const { total } = this.run;
    const calls = total.calls + this.#earlier.calls;
    return { ...total, ...addUsage(total, this.#earlier), calls };
  }

  add(entry: Entry): void {
    const isOwnTurn = isTurn(entry.kind);
    switch (entry.event_type) {
      case "run_start":
        this.#earlier = entry.earlier;
        return this.#switchTo("starting", entry);
      case "agent_start":
        return this.#switchTo("starting", entry);
      case "call_start":
        this.callsInFlight.add(entry.key);
        if (isOwnTurn) this.#switchTo("thinking", entry);
        return;
      case "model_call":
        this.callsInFlight.delete(entry.key);
        if (isOwnTurn && entry.error !== undefined) this.#switchTo("retrying", entry);
        return;
      case "pause":
        return void this.pauses.set(entry.service, this.run.elapsed + entry.ms);
      case "step_start":
        return this.#switchTo("running", entry);
      case "execution_result":
      case "code_generated":
        return this.#switchTo("waiting", entry);
      case "progress":
        if (!this.agents.has(entry.run_id)) this.#switchTo("starting", entry);
        return this.#moveBar(this.agents.get(entry.run_id)!.bars, entry);
      case "limits_raised":
        Object.assign(this.raisedLimits, entry.limits);
    }
  }

  #moveBar(bars: AgentActivity["bars"], { label, done, total, cost, time }: Entry): void {
    const since = done > 0 && bars.get(label)?.since || this.run.clock(time);
    bars.set(label, { done, total, cost, since });
  }

  #switchTo(doing: AgentActivity["doing"], { run_id, code }: Entry): void {
    const since = this.run.elapsed;
    this.agents.set(run_id, {
      doing,
      since,
      code: doing === "running" ? code : "",
      bars: new Map(),
    });
  }
}
