/**
 * What the agents of one run share, and what sets one agent apart.
 * @module
 */

import type { Amounts } from "./calls/budget.ts";
import type { CallLimits, Calls } from "./calls/calls.ts";
import type { Ledger } from "./calls/ledger.ts";
import type { Slots } from "./calls/slots.ts";
import type { AgentPlace, RunEvent } from "./events.ts";
import type { Gaps } from "./gaps.ts";
import type { ItemCache, SavedMap } from "./item_cache.ts";
import type { Mask } from "./mask.ts";
import type { Model } from "./model.ts";
import type { Answer, JsonText, Repl, Sandboxes, ToolShare } from "./repl.ts";

export interface LoopSettings extends CallLimits {
  max_depth: number;
  max_calls_per_subagent: number;
  max_prompt_tokens: number;
  truncate_len: number;
  enable_structured_io: boolean;
  enable_compression_guard: boolean;
  compression_min_chars: number;
  compression_ratio: number;
  env_variables?: Record<string, string>;
  audit?: boolean;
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

/** What kind of context an agent has. Its system prompt offers only the helpers that fit. */
export type Traits = Record<"hasFiles" | "isOneTable", boolean> & Record<string, boolean>;

/** Work that would pass the budget: what it needs, and the limits that would then have to rise. */
export interface Proposal {
  needs: Amounts;
  limits: Partial<Amounts>;
  /** Makes it a question about these themes, to which the user may reply with a change. */
  themes?: { name: string; definition: string }[];
}

export interface RunParts {
  settings: LoopSettings;
  primary: Model;
  sub: Model;
  sandboxes: Sandboxes;
  /** The lines on the helpers that an agent with these traits has a use for. */
  promptLines(traits: Traits): string;
  /** Gives the `Operations` of a helper. Their type names `Run`, so it cannot be named here. */
  operationsOf(helper: string): Promise<object>;
  ledger: Ledger;
  cache?: ItemCache;
  /** Asks the user, where there is one to ask. */
  approve?(proposal: Proposal): Promise<boolean | string>;
  observe: (event: RunEvent) => void;
}

/** Resolves to nothing if the sub-call gave no whole result. */
export type SpareResult = Promise<JsonText | undefined>;

export interface Run extends RunParts {
  calls: Calls;
  toolSlots: Slots;
  gaps: Gaps;
  mask: Mask;
  /** The cache's maps, as they were when the run began. */
  savedMaps: SavedMap[];
  /** The question whether to pass the budget, which the user is asked only once. */
  approval?: Promise<void>;
  /** Results that were paid for and that code may have lost, for the next equal request. */
  spares: Map<string, SpareResult[]>;
  /**
   * Checks that list what is doubtful about an answer. The root's model is told once, then the
   * user.
   */
  answerChecks: Set<(answer: JsonText) => string[]>;
  /**
   * Notes for the user, shown when the run ends. A later one under the same key takes an earlier
   * one's place.
   */
  remarks: Map<string, string>;
  /** Runs a child agent once its depth has room for one more. */
  delegate(child: Assignment): Promise<Answer>;
}

export interface JobCode {
  /** Its file, as the user named it. */
  name: string;
  code: string;
  /** The seed of Python's `random`. */
  seed: string;
}

export interface Assignment {
  place: AgentPlace;
  /** Null when the context is the task. */
  task: string | null;
  schema: JsonText | null;
  tools: Tools;
  traits: Traits;
  /** Absent for the root, whose context is the run's input. */
  handover?: { context: string | string[]; look: string; share: ToolShare };
  /** Runs in place of the root's model. */
  job?: JobCode;
  /**
   * Set when the root writes a job. Gives a stand-in for its REPL, which tries each block as a
   * whole job.
   */
  prover?(repl: Repl, run: Run, writer: Assignment): Repl;
  /** The roots of earlier runs, whose results in the ledger serve this agent too. */
  earlierIds?: string[];
  signal: AbortSignal;
}
