/**
 * What a run is doing at this moment: the part of its events that is never logged.
 * @module
 */

import { isTurn, type RunEvent } from "../core/events.ts";
import { addUsage, noTotals } from "../core/usage.ts";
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

  add(event: RunEvent): void {
    this.run.add(event);
    const switchTo = (doing: AgentActivity["doing"], code = ""): void =>
      void this.agents.set(event.run_id, { doing, since: this.run.elapsed, code, bars: new Map() });
    switch (event.event_type) {
      case "run_start":
        this.#earlier = event.earlier ?? noTotals();
        return switchTo("starting");
      case "agent_start":
        return switchTo("starting");
      case "call_start":
        this.callsInFlight.add(event.key);
        if (isTurn(event.kind)) switchTo("thinking");
        return;
      case "model_call":
        this.callsInFlight.delete(event.key);
        if (isTurn(event.kind) && event.error !== undefined) switchTo("retrying");
        return;
      case "pause":
        return void this.pauses.set(event.service, this.run.elapsed + event.ms);
      case "step_start":
        return switchTo("running", event.code);
      case "execution_result":
      case "code_generated":
        return switchTo("waiting");
      case "progress": {
        const { run_id, label, done, total, cost = 0, time } = event;
        if (!this.agents.has(run_id)) switchTo("starting");
        const { bars } = this.agents.get(run_id)!;
        const since = done > 0 && bars.get(label)?.since || this.run.clock(Date.parse(time));
        return void bars.set(label, { done, total, cost, since });
      }
      case "limits_raised":
        Object.assign(this.raisedLimits, event.limits);
    }
  }
}
