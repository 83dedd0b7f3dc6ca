/**
 * `llm_map`: one result for each item. The model judges each; this code sees that none is missing,
 * and that none is paid for twice.
 * @module
 */

import { type MapServices, MapWork } from "./map_work.ts";
import type { JsonText } from "../repl.ts";
import type { RequestOf } from "../requests.ts";
import { checkFor } from "../schema.ts";
import { formatCount } from "../text.ts";

/** The maps of one agent with one instruction and schema, which share their results. */
export class Mapper {
  readonly #results = new Map<string, JsonText>();
  /** Claimed when a map is asked for, so that the packs do not depend on any call's timing. */
  readonly #underWay = new Map<string, Promise<unknown>>();

  constructor(private readonly services: MapServices) {}

  async map(request: RequestOf<"map">): Promise<JsonText> {
    const { items, instruction } = request;
    const schema = request.schema ?? '{"type":"string"}';
    const wanted = [...new Set(items)].filter((item) => !this.#results.has(item));
    const mine = wanted.filter((item) => !this.#underWay.has(item));
    const others = new Set(wanted.map((item) => this.#underWay.get(item)));
    const work = checkFor(schema)
      .then((check) =>
        new MapWork({ instruction, schema, check }, this.#results, this.services).run(mine)
      )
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
}
