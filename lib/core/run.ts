/**
 * What the agents of one run share, and what sets one agent apart.
 * @module
 */

import type { CallLimits, Calls } from "./calls.ts";
import type { AgentPlace, RunEvent } from "./events.ts";
import type { Model } from "./model.ts";
import type { JsonText, Sandboxes } from "./repl.ts";

export interface LoopSettings extends CallLimits {
  max_depth: number;
  max_calls_per_subagent: number;
  max_prompt_tokens: number;
  truncate_len: number;
}

export interface RunParts {
  settings: LoopSettings;
  primary: Model;
  sub: Model;
  sandboxes: Sandboxes;
  observe: (event: RunEvent) => void;
}

export interface Run extends RunParts {
  calls: Calls;
  /** Runs a child agent once its depth has room for one more. */
  delegate(child: Assignment): Promise<JsonText>;
}

export interface Assignment {
  place: AgentPlace;
  /** Null when the context is the task. */
  task: string | null;
  schema: JsonText | null;
  /** Absent for the root, whose context is the run's input. */
  handover?: { context: string; look: string };
  signal: AbortSignal;
}
