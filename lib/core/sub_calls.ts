/**
 * Serves the requests of one agent's code.
 * @module
 */

import { createHash } from "node:crypto";
import { ask } from "./operations/ask.ts";
import type { Forecast } from "./calls/budget.ts";
import { endsRun } from "./calls/calls.ts";
import type { Emit } from "./events.ts";
import { checkHandover, toolsGranted } from "./operations/query.ts";
import { Mapper } from "./operations/map.ts";
import type { Reply } from "./model.ts";
import { prompt } from "./prompts.ts";
import type { JsonText } from "./repl.ts";
import type { HostRequest, RequestOf } from "./requests.ts";
import type { Assignment, Run } from "./run.ts";
import { formatCount } from "./text.ts";
import { addUsage, estimateTokens, type Usage, usageOf } from "./usage.ts";

/** Loaded on first use, through one promise so that requests keep their order. */
let requests: Promise<typeof import("./requests.ts")> | undefined;

export class SubCalls {
  /** Set once a request is refused for a reason that ends the run. Code may have caught it. */
  refusal?: Error;
  #spent: Usage = usageOf();
  #batch = { done: 0, total: 0 };
  readonly #occurrences = new Map<string, number>();
  readonly #mappers = new Map<string, Mapper>();

  constructor(
    private readonly run: Run,
    private readonly agent: Assignment,
    private readonly emit: Emit,
  ) {}

  async serve(untrusted: unknown): Promise<JsonText> {
    const data = (await (requests ??= import("./requests.ts"))).parseRequest(untrusted);
    if ("schema" in data && data.schema !== null && !this.run.settings.enable_structured_io) {
      throw new Error("Schemas are switched off (enable_structured_io). Leave the schema out.");
    }
    try {
      return await this.#dispatch(data);
    } catch (error) {
      if (endsRun(error)) this.refusal ??= error;
      throw error;
    }
  }

  /** Ends a step, and gives what its plain calls cost. */
  endStep(): Usage {
    const spent = this.#spent;
    this.#spent = usageOf();
    this.#batch = { done: 0, total: 0 };
    return spent;
  }

  #dispatch(request: HostRequest): Promise<JsonText> {
    switch (request.type) {
      case "ask":
        return this.#counted(ask((text) => this.#complete(text), request));
      case "query":
        return this.#counted(this.#query(request));
      case "map":
        return this.#mapperFor(request).map(request);
      case "tool":
        return this.#useTool(request);
    }
  }

  #counted(work: Promise<JsonText>): Promise<JsonText> {
    const batch = this.#batch;
    const show = (): void => {
      if (batch === this.#batch) {
        this.emit({ event_type: "progress", label: "sub-calls", ...batch });
      }
    };
    batch.total++;
    show();
    return work.finally(() => (batch.done++, show()));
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
      key: this.#nameOf("ask", text),
      kind: "ask",
      model,
      chat,
      history: [{ role: "user", text }],
      promptTokens,
      emit: this.emit,
      signal: this.agent.signal,
    });
    this.#spent = addUsage(this.#spent, reply.usage);
    return reply;
  }

  #query(request: RequestOf<"query">): Promise<JsonText> {
    const { context, schema, instruction, grant } = request;
    const { place: { run_id, depth }, tools, signal } = this.agent;
    checkHandover(this.agent, request, this.run.settings);
    const childId = this.#nameOf("query", context, schema, instruction, JSON.stringify(grant));
    return this.run.delegate({
      place: { run_id: childId, parent_run_id: run_id, depth: depth + 1 },
      task: instruction,
      schema,
      tools: toolsGranted(tools, request),
      handover: request,
      signal,
    });
  }

  #mapperFor({ instruction, schema }: RequestOf<"map">): Mapper {
    return this.#mappers.getOrInsertComputed(`${schema}\0${instruction}`, () =>
      new Mapper({
        limits: this.run.settings,
        complete: (text) => this.#complete(text),
        admit: (calls) => this.#admit(instruction, calls),
        progress: (done, total) =>
          this.emit({ event_type: "progress", label: "items", done, total }),
      }));
  }

  /** The verdict is recorded, since a replay under another budget must take the same course. */
  async #admit(instruction: string, calls: Forecast[]): Promise<boolean> {
    const { calls: { budget }, sub } = this.run;
    const key = this.#nameOf("map", instruction, JSON.stringify(calls));
    const check = { event_type: "budget_check", key, name: "llm_map", emit: this.emit } as const;
    const verdict = await this.run.calls.once(check, () => {
      const shortfall = budget.shortfall(sub.name, calls);
      if (!shortfall) return String(budget.hasTried(sub.name));
      this.emit({ event_type: "notice", text: `An llm_map was refused: ${shortfall}` });
      throw new Error(`llm_map was refused: ${shortfall}. Narrow the items, or tell the user.`);
    });
    return verdict === "true";
  }

  #useTool({ tool: name, input }: RequestOf<"tool">): Promise<JsonText> {
    const { tools, signal } = this.agent;
    const tool = tools.get(name);
    if (!tool && name === "http") throw new Error("No host may be reached without --allow-hosts");
    if (!tool) throw new Error(`You have no tool ${name}, only: ${[...tools.keys()].join(", ")}`);
    const { calls } = this.run;
    return calls.once(
      { event_type: "tool_call", key: this.#nameOf("tool", name, input), name, emit: this.emit },
      () => calls.toolSlots(() => (signal.throwIfAborted(), tool.call(input, signal))),
    );
  }

  /** The same request by the same agent gets the same name, whatever order the calls finish in. */
  #nameOf(...content: (string | null)[]): string {
    const hash = createHash("sha256").update(this.agent.place.run_id);
    for (const part of content) hash.update(`\0${part?.length}\0`).update(part ?? "");
    const digest = hash.digest("hex").slice(0, 16);
    const occurrence = this.#occurrences.get(digest) ?? 0;
    this.#occurrences.set(digest, occurrence + 1);
    return occurrence === 0 ? digest : `${digest}-${occurrence}`;
  }
}
