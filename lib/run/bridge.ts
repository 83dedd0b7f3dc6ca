/**
 * The calls between the launcher and the run worker. The launcher keeps the powers that the loop
 * must not have: starting sandboxes and converters, and ending process groups.
 * @module
 */

import type { CacheOptions } from "../cache/items.ts";
import type { Ledger } from "../core/calls/ledger.ts";
import type { AgentPlace, Ending, RunEvent } from "../core/events.ts";
import type { Execution, JsonText, Look, ReplSetup } from "../core/repl.ts";
import type { FileServices, Proposal } from "../core/run.ts";
import type { Traits } from "../core/traits.ts";
import type { Plan } from "./plan.ts";

export interface Job {
  plan: Plan;
  /** The workspace's private temp folder. */
  folder: string;
  place: AgentPlace;
  task: string | null;
  traits: Traits;
  ledger: Ledger;
  /** Absent when the cache is switched off. */
  cache?: CacheOptions;
}

/** A `call` is the number by which the other end can cancel it. */
export interface LauncherApi {
  observe(event: RunEvent): void;
  notify(text: string): void;
  approve(proposal: Proposal): Promise<boolean>;
  transcribe(name: string, text: string): void;
  callFunction(name: string, input: JsonText): Promise<JsonText>;
  useFiles(call: number, service: keyof FileServices, request: unknown): Promise<unknown>;
  cancelFileCalls(calls: number[]): void;
  watchGroup(pid: number): void;
  endGroup(pid: number): Promise<void>;
  openRepl(repl: number, setup: ReplSetup): void;
  look(repl: number): Promise<Look>;
  execute(repl: number, code: string): Promise<Execution>;
  closeRepl(repl: number): Promise<void>;
}

export interface WorkerApi {
  /** The models and tools that the first job opens serve the later ones too. */
  solve(job: Job): Promise<Ending>;
  /** Makes `solve` end soon. */
  abort(): void;
  close(): Promise<void>;
  /** Answers a request from the code in a REPL. */
  host(repl: number, call: number, request: unknown): Promise<JsonText>;
  cancelRequests(repl: number, calls: number[]): void;
}
