/**
 * The calls of one `llm_map`: each pack, and then what is missing from it, in halves.
 * @module
 */

import pLimit from "p-limit";
import type { Complete } from "./ask.ts";
import type { Forecast } from "../calls/budget.ts";
import { endsRun } from "../calls/calls.ts";
import { messageOf } from "../errors.ts";
import { ModelError } from "../model.ts";
import { forecast, type MapJob, pack, promptFor, readResults } from "./packs.ts";
import { paragraphs, prompt } from "../prompts.ts";
import type { JsonText } from "../repl.ts";

export interface MapServices {
  limits: { max_concurrency: number; max_prompt_tokens: number };
  complete: Complete;
  /** Throws if the budget cannot cover the calls. False if the model's price is not yet known. */
  admit(calls: Forecast[]): Promise<boolean>;
  progress(done: number, total: number): void;
}

interface Attempt {
  items: string[];
  triesLeft: number;
  /** What was wrong with the last reply for these items. */
  complaint?: string;
}

const TRIES_PER_ITEM = 3;
/** With no usable result yet, this many show that the request itself is at fault. */
const BARREN = { replies: 3, rejections: 15 };

export class MapWork {
  readonly #count = { total: 0, done: 0, replies: 0, rejections: 0 };
  #fault = "";
  #stop?: Error;

  constructor(
    private readonly job: MapJob,
    private readonly results: Map<string, JsonText>,
    private readonly services: MapServices,
  ) {}

  /** Adds to the results, and gives the last fault that was met. */
  async run(items: string[]): Promise<string> {
    const { limits, admit, progress } = this.services;
    const packs = pack(items, this.job, limits.max_prompt_tokens);
    if (packs.length === 0) return "";
    progress(0, this.#count.total = items.length);
    const calls = packs.map((items) => forecast(items, this.job));
    if (!await admit(calls) && packs.length > 1) {
      await this.#finish(packs.shift()!);
      await admit(calls.slice(1));
    }
    await pLimit(limits.max_concurrency).map(packs, (items) => this.#finish(items));
    if (this.#stop) throw this.#stop;
    return this.#fault;
  }

  /** Both halves go before either's own halves, so one bad item cannot make a map look barren. */
  async #finish(items: string[]): Promise<void> {
    const attempts: Attempt[] = [{ items, triesLeft: TRIES_PER_ITEM }];
    for (const attempt of attempts) {
      const { done, replies, rejections } = this.#count;
      const isBarren = done === 0 && (replies >= BARREN.replies || rejections >= BARREN.rejections);
      if (this.#stop || isBarren) return;
      const next = await this.#send(attempt);
      const missing = attempt.items.filter((item) => !this.results.has(item));
      const half = Math.ceil(attempt.items.length / 2);
      for (const items of [missing.slice(0, half), missing.slice(half)]) {
        if (items.length > 0 && next.triesLeft > 0) attempts.push({ ...next, items });
      }
    }
  }

  async #send({ items, triesLeft, complaint }: Attempt): Promise<Omit<Attempt, "items">> {
    const advice = complaint && prompt("map_again", { fault: complaint });
    try {
      const reply = await this.services.complete(paragraphs(promptFor(items, this.job), advice));
      const { results, fault } = readResults(reply, items, this.job);
      for (const result of results) this.results.set(...result);
      this.#count.replies++;
      this.services.progress(this.#count.done += results.size, this.#count.total);
      this.#fault = fault || this.#fault;
      return { triesLeft: triesLeft - 1, complaint: fault };
    } catch (error) {
      if (endsRun(error)) this.#stop = error;
      this.#fault = messageOf(error);
      // A rejection may be down to one item, which halving finds. Anything else has been retried.
      const isRejected = error instanceof ModelError &&
        !["transient", "rate_limit"].includes(error.failure);
      this.#count[isRejected ? "rejections" : "replies"]++;
      return { triesLeft: isRejected && items.length > 1 ? triesLeft : 0 };
    }
  }
}
