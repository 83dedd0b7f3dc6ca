/**
 * All that a run tells the outside. The log holds these events, and every view reads them. The
 * first five types and their field names are those of the Python package's log.
 * @module
 */

import type { Coverage } from "./coverage.ts";
import { JobError, messageOf, Stop } from "./errors.ts";
import type { Failure } from "./model.ts";
import type { JsonText } from "./repl.ts";
import type { Review } from "./review.ts";
import type { Citation, Source } from "./sources.ts";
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
  kind: "turn" | "closing" | "ask" | "map";
  model: string;
}

export function isTurn(kind: CallFields["kind"]): boolean {
  return kind === "turn" || kind === "closing";
}

export interface Ending {
  status: "answered" | "stopped" | "failed";
  /** A best effort when the run was stopped. */
  answer: JsonText | null;
  error: string | null;
  /** One sentence for each kind of thing that the code asked for and never got. */
  gaps: string[];
  /** The model's remark on its answer. */
  note?: string;
  /** The model's reason why its answer stands in spite of the gaps. */
  despite?: string;
  /** The setting whose limit stopped the run, and the value that would do, if that is known. */
  limit?: string;
  needed?: number;
  /** What it takes to go on, where a resume would only repeat the same code. */
  remedy?: "repair" | "fresh_variables" | "readable_files";
}

export function endingOf(error: unknown): Ending {
  const ending = { answer: null, error: messageOf(error), gaps: [] };
  return error instanceof Stop
    ? { ...ending, status: "stopped", limit: error.limit, needed: error.needed }
    : { ...ending, status: "failed", ...error instanceof JobError && { remedy: "repair" } };
}

/** What a caller gets beside the answer, however the run ends. */
export interface Findings {
  gaps: string[];
  /** The warnings that stderr shows. */
  notes: string[];
  /** Where each marker in the answer leads. */
  sources: Source[];
  /** The paths of the files that the run wrote for the user. */
  files: string[];
  /** Null with no input, and in the logs of earlier releases. */
  coverage: Coverage | null;
}

/** Picks the findings out of an outcome or a `run_end` event, which lacks them in format 1. */
export function findingsOf(holder: Partial<Findings> = {}): Findings {
  const { gaps = [], notes = [], sources = [], files = [], coverage = null } = holder;
  return { gaps, notes, sources, files, coverage };
}

/** What it takes to start the same run again. It names no program and holds no key. */
export interface RunRecipe {
  cwd: string;
  paths: string[];
  value?: JsonText;
  /** Whether it read piped input. */
  stdin: boolean;
  /** Something was piped, but paths were named and `-` was not among them. */
  ignoresStdin?: boolean;
  /** It started from the variables of an earlier run. */
  isFollowUp?: boolean;
  /** The job that it ran, in place of a model's turns. */
  job?: { name: string; code: string };
  /** It wrote a job for `fast-rlm save`. */
  isSaving?: boolean;
  /** By name, a fingerprint that shows whether a file has changed. See run/recipe.ts. */
  fingerprints: Record<string, string>;
  settings: Record<string, unknown>;
  /** The settings in use that a log may not hold. */
  withheld: string[];
}

/** A `sql` query that ran: the evidence for a computed figure. */
export interface SqlQuery {
  sql: string;
  tables: string[];
  /** What was guessed in reading those tables. */
  guesses: string[];
  /** How many rows it gave, and the first few. */
  count: number;
  rows: JsonText;
  /** Later queries are left out of the log. */
  isLastLogged?: boolean;
}

export type Labeller = "classifier" | "second opinion" | "example";

export type AgentEvent =
  | { event_type: "agent_start"; model: string; task: string }
  | { event_type: "agent_end"; error?: string; gaps?: string[] }
  | { event_type: "execution_result"; output: string; hasError: boolean } & StepFields
  | { event_type: "code_generated" } & StepFields
  | { event_type: "final_result"; despite?: string; result: JsonText }
  | { event_type: "call_start" } & CallFields
  /** No call to that service starts for this long. */
  | { event_type: "pause"; service: string; ms: number; reason: string }
  | { event_type: "step_start"; step: number; code: string }
  /** An agent has one bar for each label, such as "sub-calls", until its step ends. `cost` is expected. */
  | { event_type: "progress"; label: string; done: number; total: number; cost?: number }
  | CallFields & {
    /** One attempt. */
    event_type: "model_call";
    started: string;
    /** A plain call's prompt, or a turn's newest message, without its middle if it is long. */
    prompt?: string;
    /** Our count of the prompt's tokens, from which forecasts are priced. */
    prompt_estimate?: number;
    /** The bytes that the model was sent since its last reply, without the system prompt. */
    new_bytes?: number;
    /** The id of the model that replied, where the back end tells it. */
    answered_by?: string;
    reply?: string;
    truncated?: boolean;
    error?: string;
    failure?: Failure;
    /** The code, or the end of the run, cut it off. */
    cancelled?: boolean;
    /** Absent when a failed attempt was not charged. */
    spent?: Usage;
  }
  | {
    event_type: "tool_call";
    key: string;
    name: string;
    started: string;
    result?: JsonText;
    error?: string;
  }
  | {
    event_type: "map_results";
    job: string;
    /** The instruction and the schema are logged only with a job's first results. */
    instruction?: string;
    schema?: JsonText;
    cached?: boolean;
    /** Set for a job that only serves another, such as "audit". No view lists it as a map. */
    purpose?: string;
    /** The job whose results these are, and whose place this one takes. */
    inherited_from?: string;
    /** The indexes of the items that the model marked as doubtful. */
    doubts?: number[];
    /** The size of the items that came from the cache, which a model read in an earlier run. */
    new_bytes?: number;
    /** The key of the call that gave these results. */
    key?: string;
    /** Each is its text, or the start and a hash of a long one. */
    items: string[];
    results: JsonText[];
  }
  /** Results that a map gave in place of the sub-agent's. A resume works them out again. */
  | { event_type: "map_overrides"; job: string; by: Labeller; items: string[]; results: JsonText[] }
  /** What one `llm_map` was given: `count` distinct items, and how often each that repeats occurs. */
  | {
    event_type: "map_list";
    job: string;
    /** Set if the job has no `map_results` to hold it. */
    instruction?: string;
    count: number;
    repeats: [item: string, occurrences: number][];
    lost: [item: string, reason: string][];
  }
  /** A map's call went wrong, and its items are sent again in smaller packs. */
  | { event_type: "pack_split"; key: string }
  | { event_type: "system_prompt"; text: string }
  /** A call's reply came, but all or part of it could not be used. */
  | { event_type: "reply_refused"; key: string; error: string }
  | { event_type: "citation" } & Citation
  | { event_type: "query" } & SqlQuery
  | { event_type: "review" } & Review
  /** The user has agreed to these higher limits. */
  | { event_type: "limits_raised"; limits: Record<string, number> }
  /** What must be read with the answer, even under -q. `is_shared` if a child may have caused it. */
  | { event_type: "caveat"; text: string; is_shared?: boolean }
  /** An operation has failed. `by` is the agent that later got the same thing. */
  | { event_type: "gap_open"; key: string; error: string }
  | { event_type: "gap_close"; keys: string[]; by: string }
  /** All that the root lacks at the end of a step. */
  | { event_type: "gaps"; gaps: string[] }
  | { event_type: "notice"; text: string }
  /** By `stamp`, a resume tells whether the user has changed the file. */
  | { event_type: "output_file"; name?: string; path: string; stamp: string }
  | {
    event_type: "run_start";
    format_version: number;
    query: string;
    log_file: string;
    /** What was spent before a resume. A resumed run adds to its log, and repeats its steps there. */
    earlier: Totals;
    /** The only programs that the model worker may start. */
    allow_run: string[];
    recipe: RunRecipe;
  }
  | Findings & Pick<Ending, "status" | "error"> & {
    event_type: "run_end";
    /** Those of the notes that qualify the answer. */
    caveats?: string[];
    /** The sources again, each with the text around it. */
    citations?: Citation[];
    total: Totals;
  };

export type RunEvent = AgentEvent & AgentPlace & { time: string };

/** These serve a live view, and are left out of the log. */
export const PASSING_EVENTS: readonly string[] = [
  "call_start",
  "pause",
  "step_start",
  "progress",
  "gaps",
];

export type Emit = (event: AgentEvent) => void;

export function now(): string {
  return new Date().toISOString();
}

/** Stamps each event with its time and with the agent that it comes from. */
export function emitterFor(place: AgentPlace, observe: (event: RunEvent) => void): Emit {
  return (event) => observe({ time: now(), ...place, ...event });
}
