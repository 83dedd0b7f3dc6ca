/**
 * The calls between the launcher and the run worker. The launcher keeps the two powers that the
 * loop must not have: starting sandboxes and ending process groups.
 * @module
 */

import type { AgentPlace, Ending, RunEvent } from "../core/events.ts";
import type { Execution, JsonText, ReplSetup } from "../core/repl.ts";
import type { Replay } from "../core/calls/replay.ts";
import type { Plan } from "./plan.ts";

export interface Job {
  plan: Plan;
  place: AgentPlace;
  task: string | null;
  replay: Replay;
  /** The run's private temp folder. */
  folder: string;
}

export interface LauncherApi {
  observe(event: RunEvent): void;
  transcribe(name: string, text: string): void;
  callFunction(name: string, input: JsonText): Promise<JsonText>;
  watchGroup(pid: number): void;
  endGroup(pid: number): Promise<void>;
  openRepl(id: number, setup: ReplSetup): void;
  look(id: number): Promise<string>;
  execute(id: number, code: string): Promise<Execution>;
  closeRepl(id: number): Promise<void>;
}

export interface WorkerApi {
  run(job: Job): Promise<Ending>;
  /** Makes `run` end soon. */
  abort(): void;
  /** Answers a request from the code in a REPL. */
  host(id: number, request: unknown): Promise<JsonText>;
}
