/**
 * The calls of one `llm_map`: each pack, and then what is missing from it, in halves.
 * @module
 */

import { endsRun } from "../../core/calls/calls.ts";
import { messageOf } from "../../core/errors.ts";
import { ModelError } from "../../core/model.ts";
import type { Scope } from "../../core/operations/operation.ts";
import { forecast, halvesOf, packEvenly, promptFor, readResults } from "./packs.ts";
import { runPriced } from "./priced.ts";
import type { MapResults } from "./results.ts";

/**
 * Gets a result for each of these distinct items, and gives the last fault met. Items that another
 * map has claimed are waited for, and taken over if it fails.
 */
export async function fill(results: MapResults, items: string[], scope: Scope): Promise<string> {
  results.takeFromCache(items);
  let fault = "";
  for (let wanted = results.missing(items); wanted.length > 0; wanted = results.missing(wanted)) {
    const claim = results.claim(wanted);
    fault = await new MapWork(results, scope).run(claim.mine).finally(claim.release) || fault;
    await claim.othersDone;
    wanted = claim.theirs;
  }
  return fault;
}

interface Attempt {
  items: string[];
  triesLeft: number;
  /** What was wrong with the last reply for these items. */
  complaint?: string;
}

const TRIES_PER_ITEM = 3;
/** With no usable result yet, this many failures show that the request itself is at fault. */
const GIVE_UP_AFTER = { replies: 3, rejections: 15 };

class MapWork {
  readonly #count = { done: 0, replies: 0, rejections: 0 };
  #fault = "";

  constructor(private readonly results: MapResults, private readonly scope: Scope) {}

  /** Adds to the results, and gives the last fault that was met. */
  async run(items: string[]): Promise<string> {
    const { job } = this.results;
    await runPriced(packEvenly(items, job, this.scope.run.settings.max_prompt_tokens), {
      helper: "llm_map",
      label: job.purpose?.split(" by ")[0] ?? "items",
      model: job.model,
      total: items.length,
      forecast: (packs) => forecast(packs, job),
      perform: (pack, advance) => this.#finish(pack, advance),
    }, this.scope);
    return this.#fault;
  }

  /** Retries breadth first, so that good items succeed before we give up on the map. */
  async #finish(items: string[], advance: (count: number) => void): Promise<void> {
    const attempts: Attempt[] = [{ items, triesLeft: TRIES_PER_ITEM }];
    for (const attempt of attempts) {
      const { done, replies, rejections } = this.#count;
      const isHopeless = done === 0 &&
        (replies >= GIVE_UP_AFTER.replies || rejections >= GIVE_UP_AFTER.rejections);
      if (isHopeless) return;
      const text = promptFor(attempt.items, this.results.job, attempt.complaint);
      const key = this.scope.nextKey("ask", text);
      const next = await this.#send(attempt, { text, key }, advance);
      const missing = this.results.missing(attempt.items);
      for (const item of missing) this.results.faults.set(item, next.complaint ?? this.#fault);
      if (next.triesLeft === 0 || missing.length === 0) continue;
      if (attempt.items.length > 1) this.scope.emit({ event_type: "pack_split", key });
      for (const items of halvesOf(missing, attempt.items)) attempts.push({ ...next, items });
    }
  }

  async #send(
    { items, triesLeft }: Attempt,
    { text, key }: { text: string; key: string },
    advance: (count: number) => void,
  ): Promise<Omit<Attempt, "items">> {
    const { scope, results: { job } } = this;
    try {
      const reply = await scope.complete(text, { key, kind: "map", model: job.model });
      const { results, doubts, fault } = readResults(reply, items, job);
      this.results.add(results, { key, ...doubts.length > 0 && { doubts } });
      if (fault) {
        const error = `${items.length - results.size} of ${items.length} results refused: ${fault}`;
        scope.emit({ event_type: "reply_refused", key, error });
      }
      this.#count.replies++;
      this.#count.done += results.size;
      advance(results.size);
      this.#fault = fault || this.#fault;
      return { triesLeft: triesLeft - 1, complaint: fault };
    } catch (error) {
      if (endsRun(error) || scope.signal.aborted) throw error;
      this.#fault = messageOf(error);
      // A rejection may be down to one item, which halving finds. Anything else has been retried.
      const isRejected = error instanceof ModelError &&
        ["rejected", "too_long", "unknown"].includes(error.failure);
      this.#count[isRejected ? "rejections" : "replies"]++;
      return { triesLeft: isRejected && items.length > 1 ? triesLeft : 0 };
    }
  }
}
