/**
 * An operation is one thing that Python can ask of the host. `lib/helpers` has them all.
 * @module
 */

import type { z } from "zod";
import type { Stop } from "../errors.ts";
import type { Emit } from "../events.ts";
import type { Want } from "../gaps.ts";
import type { Image, Model, Reply } from "../model.ts";
import type { JsonText } from "../repl.ts";
import type { Assignment, Run } from "../run.ts";
import type { Hashed } from "./keys.ts";

export interface Operation<Request> {
  /** The request comes from model-written code. */
  schema: z.ZodType<Request>;
  /** What tells this request from another. Its key is a hash of that. */
  identity?(request: Request): Hashed[];
  /** What the answer lacks if it fails. Without this, a failure opens no gap. */
  want?(request: Request): Want;
  /** Logs the result under this name, so that a replay does not run it again. */
  recordAs?(request: Request): string;
  /**
   * Set for a sub-call, which shows in the progress bar, and whose result is kept for an equal
   * request if the code loses it. Two requests are equal if this text and `want().subject` both
   * match.
   */
  variant?(request: Request): string;
  /** It does the block's own work, so the wait for it counts towards the block's time limit. */
  isTimed?: boolean;
  /** A rejection's message becomes a Python exception. */
  run(request: Request, scope: Scope): Promise<JsonText>;
}

/** Python names one as `helper.name`, or as `helper` where the two are the same. */
export type Operations = Record<string, Operation<unknown>>;

/** What all the operations of one agent share. */
export interface AgentScope {
  run: Run;
  agent: Assignment;
  emit: Emit;
  /** The model sees this after the block, and cannot finish until it has. */
  warn(text: string): void;
}

/** What one running operation can use. */
export interface Scope extends AgentScope {
  /** Names this request. It is the same in a replay, whatever order the calls finish in. */
  key: string;
  want?: Want;
  /** Aborts when Python cancels the request, or its sandbox or its agent ends. */
  signal: AbortSignal;
  /** Names a further call, as `key` names the first. */
  nextKey(...identity: string[]): string;
  /** One plain call, to the sub-agent model unless it names another. */
  complete(
    prompt: string,
    call: { key: string; kind: "ask" | "map"; images?: Image[]; model?: Model },
  ): Promise<Reply>;
  /** Marks the result as partial, so that an equal request does not reuse it. */
  markPartial(): void;
}

/** A request that is wrong whatever the data. Nothing was sent. */
export class Mistake extends Error {}

/** Work that was not started, because it would pass a limit. The run goes on. */
export class Refusal extends Error {
  constructor(message: string, readonly limit: Stop) {
    super(message);
  }
}

export function defineOperation<Request>(operation: Operation<Request>): Operation<Request> {
  return operation;
}

/** A failure with `advice` for the model, which the gap that people read leaves out. */
export class Setback extends Error {
  constructor(message: string, readonly advice: string) {
    super(message);
  }
}
