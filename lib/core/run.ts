/**
 * What the agents of one run share, and what sets one agent apart.
 * @module
 */

import type { CallLimits, Calls } from "./calls/calls.ts";
import type { AgentPlace, RunEvent } from "./events.ts";
import type { Model } from "./model.ts";
import type { JsonText, Sandboxes, ToolGrant } from "./repl.ts";
import type { Replay } from "./calls/replay.ts";

export interface LoopSettings extends CallLimits {
  max_depth: number;
  max_calls_per_subagent: number;
  max_prompt_tokens: number;
  truncate_len: number;
  enable_structured_io: boolean;
  enable_compression_guard: boolean;
  compression_min_chars: number;
  compression_ratio: number;
}

/** Something outside the sandbox that Python may call. */
export interface Tool {
  /** Shown to an agent that has the tool, unless its REPL describes it. */
  summary?: string;
  /** `input` is the model's, and unchecked. */
  call(input: JsonText, signal: AbortSignal): Promise<JsonText>;
}

/** By name: `http`, `function:NAME` or `mcp:SERVER`. */
export type Tools = ReadonlyMap<string, Tool>;

export interface RunParts {
  settings: LoopSettings;
  primary: Model;
  sub: Model;
  sandboxes: Sandboxes;
  replay: Replay;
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
  tools: Tools;
  /** Absent for the root, whose context is the run's input. */
  handover?: { context: string; look: string; grant: ToolGrant };
  signal: AbortSignal;
}
