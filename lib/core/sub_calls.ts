/**
 * Serves the requests of one agent's code.
 * @module
 */

import { createHash } from "node:crypto";
import { z } from "zod";
import { ask } from "./ask.ts";
import { endsRun } from "./calls.ts";
import type { AgentPlace, Emit } from "./events.ts";
import type { Reply } from "./model.ts";
import { prompt } from "./prompts.ts";
import type { JsonText } from "./repl.ts";
import { type HostRequest, hostRequestSchema, type RequestOf } from "./requests.ts";
import type { Run } from "./run.ts";
import { formatCount } from "./text.ts";
import { addUsage, estimateTokens, type Usage, usageOf } from "./usage.ts";

export interface Caller {
  place: AgentPlace;
  emit: Emit;
  signal: AbortSignal;
}

export class SubCalls {
  /** Set once a request is refused for a reason that ends the run. Code may have caught it. */
  refusal?: Error;
  #spent: Usage = usageOf();
  readonly #occurrences = new Map<string, number>();

  constructor(private readonly run: Run, private readonly caller: Caller) {}

  async serve(untrusted: unknown): Promise<JsonText> {
    const { data, error } = hostRequestSchema.safeParse(untrusted);
    if (error) throw new Error(z.prettifyError(error));
    try {
      return await this.#dispatch(data);
    } catch (error) {
      if (endsRun(error)) this.refusal ??= error;
      throw error;
    }
  }

  /** What the plain calls have cost since this was last asked. */
  takeSpent(): Usage {
    const spent = this.#spent;
    this.#spent = usageOf();
    return spent;
  }

  #dispatch(request: HostRequest): Promise<JsonText> {
    switch (request.type) {
      case "ask":
        return ask((text) => this.#complete(text), request);
      case "query":
        return this.#query(request);
    }
  }

  async #complete(text: string): Promise<Reply> {
    const { settings, sub: model, calls } = this.run;
    const promptTokens = estimateTokens(text);
    if (promptTokens > settings.max_prompt_tokens) {
      throw new Error(
        `The prompt was not sent: it has about ${formatCount(promptTokens)} tokens, and ` +
          `max_prompt_tokens is ${formatCount(settings.max_prompt_tokens)}. Split it.`,
      );
    }
    await using chat = model.open({ system: prompt("plain"), role: "plain" });
    const reply = await calls.make({
      ...this.caller,
      key: this.#nameOf("ask", text),
      kind: "ask",
      model,
      chat,
      history: [{ role: "user", text }],
      promptTokens,
    });
    this.#spent = addUsage(this.#spent, reply.usage);
    return reply;
  }

  #query({ context, look, schema, instruction }: RequestOf<"query">): Promise<JsonText> {
    const { place: { run_id, depth }, signal } = this.caller;
    if (depth >= this.run.settings.max_depth) {
      throw new Error("llm_query is not available at this depth (max_depth). Use llm_ask or code.");
    }
    const childId = this.#nameOf("query", context, schema, instruction);
    return this.run.delegate({
      place: { run_id: childId, parent_run_id: run_id, depth: depth + 1 },
      task: instruction,
      schema,
      handover: { context, look },
      signal,
    });
  }

  /** The same request by the same agent gets the same name, whatever order the calls finish in. */
  #nameOf(...content: (string | null)[]): string {
    const hash = createHash("sha256").update(this.caller.place.run_id);
    for (const part of content) hash.update(`\0${part?.length}\0`).update(part ?? "");
    const digest = hash.digest("hex").slice(0, 16);
    const occurrence = this.#occurrences.get(digest) ?? 0;
    this.#occurrences.set(digest, occurrence + 1);
    return occurrence === 0 ? digest : `${digest}-${occurrence}`;
  }
}
