/**
 * Has the primary model check the sub-agent's labels: a sample, to measure them, and the few that
 * matter most, to replace them. Neither can fail the map.
 * @module
 */

import { messageOf } from "../../core/errors.ts";
import { digestOf } from "../../core/operations/keys.ts";
import type { Scope } from "../../core/operations/operation.ts";
import { promptsIn } from "../../core/prompts.ts";
import type { JsonText } from "../../core/repl.ts";
import type { Run } from "../../core/run.ts";
import { countOf, excerpt, formatCount, listOf } from "../../core/text.ts";
import { seededRandom } from "../../samples/random.ts";
import { forecast, pack } from "./packs.ts";
import prompts from "./prompt.md" with { type: "text" };
import { MapResults } from "./results.ts";
import { fill } from "./work.ts";

const prompt = promptsIn(prompts);

const AUDIT = { fromPaidItems: 500, least: 40, most: 100, share: 0.05 };
const SECOND = { fromItems: 100, most: 200, share: 0.05 };
/** An item moves a count if it occurs this often, and is this share of all the rows. */
const REPEATS = { least: 3, share: 0.005 };
const GOOD_AGREEMENT = 0.9;
/** Fewer disagreements say nothing clear, however small the sample. */
const LEAST_DISAGREEMENTS = 3;
const CASES_SHOWN = 20;

/**
 * A labeller at another address may have been chosen to keep the rows from the primary model's. So
 * may another provider's model behind one router, as in "google/…" beside "openai/…".
 */
export function isAudited({ settings, primary, sub }: Run): boolean {
  const partyOf = ({ service, name }: Run["sub"]): string => `${service} ${name.match(/^.*\//)}`;
  return primary !== sub && (settings.audit ?? partyOf(primary) === partyOf(sub));
}

/** The primary model's results that differ from the labeller's. `counts` has each item's occurrences. */
export async function secondOpinions(
  counts: Map<string, number>,
  results: MapResults,
  scope: Scope,
): Promise<[string, JsonText][]> {
  if (counts.size < SECOND.fromItems) return [];
  const items = [...counts.keys()];
  const often = Math.max(
    REPEATS.least,
    REPEATS.share * counts.values().reduce((sum, count) => sum + count, 0),
  );
  const chosen = items.filter((item) =>
    counts.get(item)! >= often || results.markOf(item) === "doubt"
  )
    .sort((a, b) => counts.get(b)! - counts.get(a)!)
    .slice(0, Math.min(SECOND.most, Math.ceil(SECOND.share * items.length)));
  const second = opinionsOn(results, scope);
  // The cache has no marks of doubt, but it does have the opinions that they led to.
  second.takeFromCache(items);
  const fault = await relabel(chosen, second, scope);
  const given = items.filter((item) => second.get(item) !== undefined);
  const changed = given.filter((item) => !isSame(second.get(item)!, results.get(item)!));
  if (given.length > 0 || fault) {
    remark(
      results,
      "second opinions",
      scope,
      `the primary model took a second look at ${
        countOf(given.length, "item")
      } that were doubtful or frequent, and changed ${formatCount(changed.length)}${
        fault && `. It could not look at more: ${fault}`
      }`,
    );
  }
  return changed.map((item) => [item, second.get(item)!]);
}

/** False if too few items were paid for to be worth an audit. */
export async function audit(items: string[], results: MapResults, scope: Scope): Promise<boolean> {
  const paid = items.filter((item) => results.markOf(item) !== "free");
  if (paid.length < AUDIT.fromPaidItems) return false;
  const size = Math.min(AUDIT.most, Math.max(AUDIT.least, Math.floor(AUDIT.share * paid.length)));
  const strata = drawByLabel(Map.groupBy(paid, (item) => labelOf(results.get(item)!)), size);
  const checked = primaryResults(results, "audit", scope);
  const fault = await relabel(strata.flatMap(({ drawn }) => drawn), checked, scope);
  if (fault) {
    remark(results, "audit", scope, `the audit of its labels failed: ${fault}`);
    return true;
  }

  const tallies = strata.map((stratum) => {
    const differing = stratum.drawn.filter((item) =>
      !isSame(checked.get(item)!, results.get(item)!)
    );
    return { ...stratum, differing, agreement: 1 - differing.length / stratum.drawn.length };
  });
  const sum = (part: (tally: typeof tallies[number]) => number): number =>
    tallies.reduce((all, tally) => all + part(tally), 0);
  // Rare labels were drawn more often than they occur, so each counts by its share of the items.
  const total = sum(({ total }) => total);
  const agreement = sum((tally) => tally.total * tally.agreement) / total;
  const effectiveSize = total ** 2 / sum(({ total, drawn }) => total ** 2 / drawn.length);
  const weak = tallies.filter(({ differing, drawn, agreement }) =>
    differing.length >= LEAST_DISAGREEMENTS && isClearlyLow(agreement, drawn.length)
  );
  const labels = weak.map(({ label, drawn, differing }) =>
    `${label} (${drawn.length - differing.length} of ${drawn.length})`
  );
  const finding =
    `the primary model relabelled ${
      countOf(sum(({ drawn }) => drawn.length), "item")
    } and agreed with the labeller on about ${Math.round(100 * agreement)}%` +
    (weak.length > 0 ? `, and least on ${listOf(labels)}` : "");
  remark(results, "audit", scope, `${finding}. That is agreement, not accuracy`);

  if (weak.length > 0 || isClearlyLow(agreement, effectiveSize)) {
    const cases = [...new Set([...weak, ...tallies])].flatMap(({ differing }) =>
      differing.slice(0, CASES_SHOWN / 2)
    ).slice(0, CASES_SHOWN)
      .map((item) =>
        `- ${JSON.stringify(excerpt(scope.run.mask.hide(item), 200))}: ${results.get(item)}, ${
          checked.get(item)
        }`
      );
    scope.warn(
      prompt("disagreements", {
        finding: `In an audit of your map, ${finding}`,
        cases: cases.join("\n"),
      }),
    );
  }
  return true;
}

/** Each label gets a part of `size` that grows with the root of its count. A replay draws the same. */
function drawByLabel(
  byLabel: Map<string, string[]>,
  size: number,
): { label: string; total: number; drawn: string[] }[] {
  const strata = [...byLabel].map(([label, items]) => ({ label, items, count: 0 }));
  const claimOf = ({ items, count }: typeof strata[number]): number =>
    count < items.length ? Math.sqrt(items.length) / (count + 0.01) : 0;
  for (let left = size; left > 0; left--) {
    strata.reduce((a, b) => claimOf(b) > claimOf(a) ? b : a).count++;
  }
  return strata.filter(({ count }) => count > 0).map(({ label, items, count }) => {
    const random = seededRandom(parseInt(digestOf(label, items[0]!).slice(0, 7), 16));
    const drawn = new Set<string>();
    while (drawn.size < count) drawn.add(random.pick(items));
    return { label, total: items.length, drawn: [...drawn] };
  });
}

/** Whether even the top of Wilson's 95% interval is under the mark. */
function isClearlyLow(share: number, size: number): boolean {
  const z2 = 1.96 ** 2;
  return (share * size + z2 / 2 + Math.sqrt(z2 * (share * (1 - share) * size + z2 / 4))) /
      (size + z2) < GOOD_AGREEMENT;
}

export function opinionsOn(results: MapResults, scope: Scope): MapResults {
  return primaryResults(results, "second opinions", scope);
}

function primaryResults({ job }: MapResults, purpose: string, scope: Scope): MapResults {
  const model = scope.run.primary;
  return new MapResults(
    { ...job, asksDoubt: false, model, purpose: `${purpose} by ${model.name}` },
    scope,
  );
}

/** Gives the reason if some item got no result. */
async function relabel(items: string[], results: MapResults, scope: Scope): Promise<string> {
  const { calls: { budget }, primary, settings } = scope.run;
  try {
    results.takeFromCache(items);
    // Sorted by hash, so that items of one label do not lie together and sway each other.
    const missing = results.missing(items).map((item) => [digestOf(item), item] as const).sort()
      .map(([, item]) => item);
    if (missing.length === 0) return "";
    const packs = pack(missing, results.job, { maxPromptTokens: settings.max_prompt_tokens });
    const shortfall = budget.shortfall(primary.name, forecast(packs, results.job));
    const fault = shortfall?.message ?? await fill(results, missing, scope);
    return results.missing(items).length > 0 ? fault : "";
  } catch (error) {
    scope.signal.throwIfAborted();
    return messageOf(error);
  }
}

export function labelOf(result: JsonText): string {
  return JSON.stringify(JSON.parse(result));
}

function isSame(a: JsonText, b: JsonText): boolean {
  return a === b || labelOf(a) === labelOf(b);
}

export function remark({ job }: MapResults, subject: string, { run }: Scope, text: string): void {
  run.remarks.set(
    `${subject} ${digestOf(job.instruction, job.schema)}`,
    run.mask.hide(`In the map "${excerpt(run.mask.hide(job.instruction), 60)}", ${text}`),
  );
}
