/**
 * Runs the operations of one agent's code. Here each is named, replayed, counted and recorded, and
 * here its failure becomes a gap.
 * @module
 */

import { endsRun } from "../calls/calls.ts";
import { messageOf } from "../errors.ts";
import { now } from "../events.ts";
import type { Reply } from "../model.ts";
import { prompt } from "../prompts.ts";
import type { JsonText } from "../repl.ts";
import type { SpareResult } from "../run.ts";
import { formatCount } from "../text.ts";
import { addUsage, estimateTokens, IMAGE_TOKENS, type Usage, usageOf } from "../usage.ts";
import { digestOf, type Hashed, Occurrences } from "./keys.ts";
import {
  type AgentScope,
  Mistake,
  type Operation,
  type Operations,
  Refusal,
  type Scope,
  Setback,
} from "./operation.ts";

export class OperationRunner {
  /** Set once a request is refused for a reason that ends the run. Code may have caught it. */
  refusal?: Error;
  #spent: Usage = usageOf();
  #batch = { done: 0, total: 0 };
  readonly #occurrences = new Occurrences();
  /** The sub-calls whose results the code holds, or soon will. */
  readonly #paid: { name: string; result: SpareResult }[] = [];
  #paidBeforeStep = 0;
  #loading: Promise<unknown> = Promise.resolve();

  constructor(private readonly shared: AgentScope) {}

  async serve(untrusted: unknown, signal: AbortSignal, countTime: () => void): Promise<JsonText> {
    const [helper = "", type = helper] = String(Object(untrusted).type).split(".");
    const operations = await this.#load(helper);
    if (!Object.hasOwn(operations, type)) throw new Mistake("There is no such request");
    const operation = operations[type]!;
    const { data: request, error } = operation.schema.safeParse(untrusted);
    if (error) {
      throw new Mistake(
        error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "),
      );
    }
    if (operation.isTimed) countTime();
    const want = operation.want?.(request);
    const name = operation.variant && `${type} ${want?.subject} ${operation.variant(request)}`;
    const spare = name && this.shared.run.spares.get(name)?.shift();
    let isWhole = true;
    const scope: Scope = {
      ...this.shared,
      key: this.#nextKey(type, ...operation.identity?.(request) ?? []),
      want,
      signal,
      nextKey: (...identity) => this.#nextKey(...identity),
      complete: (text, call) => this.#complete(text, { ...call, signal }),
      markPartial: () => isWhole = false,
    };
    const work = this.#trackGaps(
      scope,
      async () => (spare && await spare) || await replayOrRun(operation, request, scope),
    );
    if (!name) return await work;
    const result = work.then((json) => isWhole ? json : undefined, () => undefined);
    this.#paid.push({ name, result });
    return await this.#showProgress(work);
  }

  /** Keeps results for code that is likely to be run again: this step's, or all the agent's. */
  keepResults(of: "step" | "agent"): void {
    for (const { name, result } of this.#paid.splice(of === "step" ? this.#paidBeforeStep : 0)) {
      this.shared.run.spares.getOrInsert(name, []).push(result);
    }
  }

  /** Ends a step, and gives what its plain calls cost. */
  endStep(): Usage {
    const spent = this.#spent;
    this.#spent = usageOf();
    this.#batch = { done: 0, total: 0 };
    this.#paidBeforeStep = this.#paid.length;
    return spent;
  }

  /** Loads helpers one after another, so that requests keep their order while a helper loads. */
  #load(helper: string): Promise<Operations> {
    const load = (): Promise<object> => this.shared.run.operationsOf(helper);
    return (this.#loading = this.#loading.then(load, load)) as Promise<Operations>;
  }

  /** Closes the gaps that the work fills, or opens one if it fails. */
  async #trackGaps(scope: Scope, work: () => Promise<JsonText>): Promise<JsonText> {
    const { key, want, signal, emit, run: { gaps, ledger, mask }, agent: { place } } = scope;
    const retried = want && gaps.claim(want);
    try {
      const result = await work();
      if (want) gaps.supply(place.run_id, want, retried);
      return result;
    } catch (error) {
      if (endsRun(error)) this.refusal ??= error;
      if (!want || signal.aborted) throw error;
      const [reason, isMistake] = [mask.hide(messageOf(error)), error instanceof Mistake];
      if (isMistake || endsRun(error)) {
        gaps.open(place.run_id, want, { reason, isMistake }, retried);
        throw error;
      }
      // A replay shows the logged wording, since any other output would discard the logged turns.
      const reasonForModel = ledger.failures.get(key)?.error ??
        (error instanceof Setback ? `${reason}. ${error.advice}` : reason);
      const limit = error instanceof Refusal ? error.limit : undefined;
      gaps.open(place.run_id, want, { key, reason, reasonForModel, limit }, retried);
      emit({ event_type: "gap_open", key, error: reasonForModel });
      throw new Error(reasonForModel, { cause: error });
    } finally {
      if (retried) retried.isBeingRetried = false;
    }
  }

  #nextKey(...identity: Hashed[]): string {
    const { agent: { place, earlierIds = [] }, run: { ledger } } = this.shared;
    const paidFor = earlierIds.map((id) => digestOf(id, ...identity))
      .find((digest) => ledger.results.has(digest));
    return this.#occurrences.next(paidFor ?? digestOf(place.run_id, ...identity));
  }

  #showProgress(work: Promise<JsonText>): Promise<JsonText> {
    const batch = this.#batch;
    const show = (): void => {
      if (batch === this.#batch) {
        this.shared.emit({ event_type: "progress", label: "sub-calls", ...batch });
      }
    };
    batch.total++;
    show();
    return work.finally(() => (batch.done++, show()));
  }

  async #complete(
    text: string,
    call: Parameters<Scope["complete"]>[1] & { signal: AbortSignal },
  ): Promise<Reply> {
    const { run: { settings, sub, calls }, emit } = this.shared;
    const { images, model = sub } = call;
    const promptTokens = estimateTokens(text) + IMAGE_TOKENS * (images?.length ?? 0);
    if (promptTokens > settings.max_prompt_tokens) {
      throw new Error(
        `The prompt was not sent: it has about ${formatCount(promptTokens)} tokens, and ` +
          `max_prompt_tokens is ${formatCount(settings.max_prompt_tokens)}. Split it.`,
      );
    }
    await using chat = model.open({ system: prompt("plain"), role: "plain" });
    const history = [{ role: "user", text, images }] as const;
    const reply = await calls.make({ ...call, model, chat, history, promptTokens, emit });
    this.#spent = addUsage(this.#spent, reply.usage);
    return reply;
  }
}

async function replayOrRun<Request>(
  operation: Operation<Request>,
  request: Request,
  scope: Scope,
): Promise<JsonText> {
  const { key, signal, emit, run: { ledger } } = scope;
  signal.throwIfAborted();
  const failure = ledger.failures.get(key);
  if (failure?.isFinal) throw new Error(failure.error);
  const name = operation.recordAs?.(request);
  if (name === undefined) return await operation.run(request, scope);
  const recorded = ledger.results.get(key);
  if (recorded) return recorded.text;
  const record = { event_type: "tool_call", key, name, started: now() } as const;
  try {
    const result = await operation.run(request, scope);
    emit({ ...record, result });
    return result;
  } catch (error) {
    if (!signal.aborted) emit({ ...record, error: messageOf(error) });
    throw error;
  }
}
