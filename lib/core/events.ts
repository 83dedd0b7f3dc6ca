/**
 * All that a run tells the outside. The log holds these events, and every view reads them. The
 * first five types and their field names are those of the Python package's log.
 * @module
 */

import { messageOf, Stop } from "./errors.ts";
import type { Failure } from "./model.ts";
import type { JsonText } from "./repl.ts";
import type { Totals, Usage } from "./usage.ts";

export interface AgentPlace {
  run_id: string;
  parent_run_id?: string;
  depth: number;
}

export interface StepFields {
  /** Step 0 is the free first look. */
  step: number;
  code: string;
  reasoning?: string;
  /** What the step paid: its turn, and the plain sub-calls that its code made. */
  usage: Usage;
  timestamps: {
    llm_call_start?: string;
    llm_call_end?: string;
    execution_start?: string;
    execution_end?: string;
  };
}

export interface CallFields {
  /** Names the call, whenever and in whatever order it is made. */
  key: string;
  kind: "turn" | "closing" | "ask";
  model: string;
}

export interface Ending {
  status: "answered" | "stopped" | "failed";
  /** A best effort when the run was stopped. */
  answer: JsonText | null;
  error: string | null;
  /** The setting whose limit stopped the run. */
  limit?: string;
}

export function endingOf(error: unknown): Ending {
  return error instanceof Stop
    ? { status: "stopped", answer: null, error: error.message, limit: error.limit }
    : { status: "failed", answer: null, error: messageOf(error) };
}

/** What it takes to start the same run again. It names no program and holds no key. */
export interface RunRecipe {
  cwd: string;
  paths: string[];
  value?: JsonText;
  /** Whether a copy of stdin lies beside the log. */
  stdin: boolean;
  /** Changes when the file of that name does. */
  fingerprints: Record<string, string>;
  settings: Record<string, unknown>;
  /** The settings in use that a log may not hold. */
  withheld: string[];
}

export type AgentEvent =
  | { event_type: "agent_start"; model: string; task: string }
  | { event_type: "agent_end"; error?: string }
  | { event_type: "execution_result"; output: string; hasError: boolean } & StepFields
  | { event_type: "code_generated" } & StepFields
  | { event_type: "final_result"; result: JsonText }
  | { event_type: "call_start" } & CallFields
  | { event_type: "step_start"; step: number; code: string }
  /** An agent has one bar for each label, such as "sub-calls", until its step ends. */
  | { event_type: "progress"; label: string; done: number; total: number }
  | CallFields & {
    /** One attempt. */
    event_type: "model_call";
    started: string;
    /** The start of a plain call's prompt. */
    prompt?: string;
    reply?: string;
    truncated?: boolean;
    error?: string;
    failure?: Failure;
    /** Absent when a failed attempt was not charged. */
    spent?: Usage;
  }
  | {
    /** A `budget_check` is the verdict on whether an `llm_map` may start. */
    event_type: "tool_call" | "budget_check";
    key: string;
    name: string;
    started: string;
    result?: JsonText;
    error?: string;
  }
  | { event_type: "notice"; text: string }
  | {
    event_type: "run_start";
    query: string;
    log_file: string;
    /** What earlier sittings spent. A resumed run adds to its log, and repeats its steps there. */
    earlier: Totals;
    /** The only programs that the loop may start. */
    allow_run: string[];
    recipe: RunRecipe;
  }
  | { event_type: "run_end"; status: Ending["status"]; error: string | null; total: Totals };

export type RunEvent = AgentEvent & AgentPlace & { time: string };

/** These serve a live view, and are left out of the log. */
export const PASSING_EVENTS: readonly string[] = ["call_start", "step_start", "progress"];

export type Emit = (event: AgentEvent) => void;

export function now(): string {
  return new Date().toISOString();
}

/** Stamps each event with its time and with the agent that it comes from. */
export function emitterFor(place: AgentPlace, observe: (event: RunEvent) => void): Emit {
  return (event) => observe({ time: now(), ...place, ...event });
}
