/**
 * `llm_map`: one result for each item. The model judges each; this code sees that none is missing,
 * and that none is paid for twice.
 * @module
 */

import pLimit from "p-limit";
import type { Complete } from "./ask.ts";
import type { Forecast } from "./budget.ts";
import { endsRun } from "./calls.ts";
import { messageOf } from "./errors.ts";
import { ModelError } from "./model.ts";
import { expectedReplyTokens, type MapJob, pack, promptFor, readResults } from "./packs.ts";
import { paragraphs, prompt } from "./prompts.ts";
import type { JsonText } from "./repl.ts";
import type { RequestOf } from "./requests.ts";
import { checkFor } from "./schema.ts";
import { formatCount } from "./text.ts";
import { estimateTokens } from "./usage.ts";

export interface MapServices {
  limits: { max_concurrency: number; max_prompt_tokens: number };
  complete: Complete;
  /** Throws if the budget cannot cover the calls. May run `first`, to learn the model's price. */
  admit(calls: Forecast[], first: () => Promise<void>): Promise<void>;
  progress(done: number, total: number): void;
}

const ATTEMPTS_PER_ITEM = 3;
/** With no usable result yet, this many replies show that the request itself is at fault. */
const BARREN_REPLIES = 3;

/** The maps of one agent with one instruction and schema, which share their results. */
export class Mapper {
  readonly #results = new Map<string, JsonText>();
  /** Claimed when a map is asked for, so that the packs do not depend on any call's timing. */
  readonly #underWay = new Map<string, Promise<unknown>>();

  constructor(private readonly services: MapServices) {}

  async map({ items, instruction, schema }: RequestOf<"map">): Promise<JsonText> {
    const wanted = [...new Set(items)].filter((item) => !this.#results.has(item));
    const mine = wanted.filter((item) => !this.#underWay.has(item));
    const others = new Set(wanted.map((item) => this.#underWay.get(item)));
    const work = checkFor(schema ?? "{}")
      .then((check) => this.#work(mine, { instruction, schema, check }))
      .finally(() => mine.forEach((item) => this.#underWay.delete(item)));
    for (const item of mine) this.#underWay.set(item, work);
    const [fault] = await Promise.all([work, Promise.allSettled(others)]);

    const missing = [...items.keys()].filter((index) => !this.#results.has(items[index]!));
    if (missing.length === 0) return `[${items.map((item) => this.#results.get(item))}]`;
    throw new Error(
      `llm_map has no result for ${formatCount(missing.length)} of ${formatCount(items.length)} ` +
        `items (at index ${missing.slice(0, 10).join(", ")}): ${fault || "another map failed"}. ` +
        "The rest are kept: with the same instruction and schema, they cost nothing again.",
    );
  }

  /** Gives the last fault that was met. */
  async #work(items: string[], job: MapJob): Promise<string> {
    const { limits, complete, admit, progress } = this.services;
    let [done, replies, fault] = [0, 0, ""];
    let stop: Error | undefined;

    const send = async (items: string[], attempt = 1): Promise<void> => {
      if (stop || (done === 0 && replies >= BARREN_REPLIES)) return;
      const advice = attempt > 1 && prompt("map_again");
      try {
        const reading = readResults(
          await complete(paragraphs(promptFor(items, job), advice)),
          items,
          job,
        );
        for (const result of reading.results) this.#results.set(...result);
        progress(done += reading.results.size, total);
        fault = reading.fault || fault;
      } catch (error) {
        if (endsRun(error)) stop = error;
        fault = messageOf(error);
        // The one path for calls has already retried what was worth it.
        if (error instanceof ModelError && error.failure === "transient") {
          attempt = ATTEMPTS_PER_ITEM;
        }
      }
      replies++;
      if (attempt === ATTEMPTS_PER_ITEM) return;
      const missing = items.filter((item) => !this.#results.has(item));
      const half = Math.ceil(items.length / 2);
      for (const part of [missing.slice(0, half), missing.slice(half)]) {
        if (part.length > 0) await send(part, attempt + 1);
      }
    };

    const total = items.length;
    const packs = pack(items, job, limits.max_prompt_tokens);
    if (packs.length === 0) return "";
    progress(0, total);
    await admit(packs.map((items) => forecast(items, job)), () => send(packs.shift()!));
    await pLimit(limits.max_concurrency).map(packs, (items) => send(items));
    if (stop) throw stop;
    return fault;
  }
}

function forecast(items: string[], job: MapJob): Forecast {
  return {
    promptTokens: estimateTokens(promptFor(items, job)),
    completionTokens: items.reduce((sum, item) => sum + expectedReplyTokens(item, job), 0),
  };
}
