/**
 * Notices that a job's categories or fields no longer fit its data, by how much they leave over.
 * It reads the helpers' replies, which are the same whether they were paid for, cached or replayed.
 * @module
 */

import type { JsonText, Sandboxes } from "../core/repl.ts";
import type { CellState } from "../core/review.ts";
import { excerpt, formatCount } from "../core/text.ts";
import type { Header } from "./format.ts";

type Kind = "other" | "not_found";
type Request = { type?: string; schema?: JsonText; fields?: { name: string }[] };

const OTHER = "other";
/** A rise is marked if it is this large, and also this many standard errors. */
const MARKED = { points: 0.05, errors: 3 };
/** A share of 0 at saving does not mean that it never happens. */
const LEAST_SHARE = 0.05;
const NAME_LENGTH = 40;

export class Shares {
  readonly #tallies: Record<Kind, Map<string, { left: number; total: number }>> = {
    other: new Map(),
    not_found: new Map(),
  };

  watch(sandboxes: Sandboxes): Sandboxes {
    return {
      open: (setup, host) =>
        sandboxes.open(setup, async (request, ...rest) => {
          const reply = await host(request, ...rest);
          // The host has checked the request by now.
          this.#count(request as Request, reply);
          return reply;
        }),
    };
  }

  toHeader(): Pick<Header, Kind> {
    const sharesOf = (kind: Kind): Record<string, number> | undefined => {
      const entries = [...this.#tallies[kind]]
        .map(([name, { left, total }]) => [name, Number((left / total).toFixed(3))]);
      return entries.length > 0 ? Object.fromEntries(entries) : undefined;
    };
    return { other: sharesOf("other"), not_found: sharesOf("not_found") };
  }

  /** A note for each share that has risen markedly since the job was saved. */
  risesSince(header: Header): string[] {
    return (["other", "not_found"] as const).flatMap((kind) =>
      [...this.#tallies[kind]].flatMap(([name, { left, total }]) => {
        const before = Object.hasOwn(header[kind] ?? {}, name) ? header[kind]![name]! : 1;
        const usual = Math.max(before, LEAST_SHARE);
        const chance = MARKED.errors * Math.sqrt(usual * (1 - usual) / total);
        if (left / total - before < Math.max(MARKED.points, chance)) return [];
        const count = `${formatCount(left)} of ${formatCount(total)}`;
        const rise = `${percent(left / total)}, up from ${percent(before)} when the job was saved`;
        return kind === "other"
          ? `${count} items are "other" (${rise}), so the categories may no longer fit: ${name}`
          : `"${name}" was not found in ${count} documents (${rise}), so they may be of another kind`;
      })
    );
  }

  #count({ type, schema, fields }: Request, reply: JsonText): void {
    if (type === "map" && schema?.toLowerCase().includes(`"${OTHER}"`)) {
      // Named by its labels, since an instruction may hold the date.
      const labels = [...schema.matchAll(/"enum":\s*(\[.*?"\])/g)].map(([, list]) => list).join();
      const name = excerpt(labels.replace(/["[\]]/g, "").replace(/,\s*/g, ", "), NAME_LENGTH);
      for (const result of JSON.parse(reply)) this.#add("other", name, holdsOther(result));
    } else if (type === "extract") {
      for (const row of JSON.parse(reply) as [JsonText, CellState][][]) {
        for (const [column, [value, state]] of row.entries()) {
          // A failed cell is a gap already.
          if (state !== "failed") this.#add("not_found", fields![column]!.name, value === "null");
        }
      }
    }
  }

  #add(kind: Kind, name: string, isLeft: boolean): void {
    const tally = this.#tallies[kind].getOrInsertComputed(name, () => ({ left: 0, total: 0 }));
    tally.left += Number(isLeft);
    tally.total++;
  }
}

function holdsOther(result: unknown): boolean {
  const values = typeof result === "object" ? Object.values(result ?? {}) : [result];
  return values.some((value) => typeof value === "string" && value.toLowerCase() === OTHER);
}

function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}
