/**
 * `llm_map(agreement=…)`: joins the learner to the model's calls and to the classifier's thread.
 * The draws are seeded, so a resume or a second run asks about the same items, at no cost.
 * @module
 */

import { crc32 } from "node:zlib";
import type { Scope } from "../../core/operations/operation.ts";
import type { JsonText } from "../../core/repl.ts";
import { countOf, formatCount, listOf } from "../../core/text.ts";
import { connect, startWorker } from "../../os/threads.ts";
import { seededRandom } from "../../samples/random.ts";
import { labelOf, remark } from "./audit.ts";
import type { api } from "./classifier_worker.ts";
import { type Learned, Learner } from "./learning.ts";
import { choicesOf } from "./packs.ts";
import type { MapResults } from "./results.ts";
import { fill } from "./work.ts";

const TEXTS_PER_MESSAGE = 20_000;
/** An audit says nothing about a label that it met fewer times than this. */
const LEAST_VOUCHED = 10;

class NoResult extends Error {}

/** `counts` has each item's occurrences. If an item gets no result, there are no guesses, and a `fault`. */
export async function labelByClassifier(
  items: string[],
  { counts, results, agreement }: {
    counts: Map<string, number>;
    results: MapResults;
    agreement: number;
  },
  scope: Scope,
): Promise<{ guesses: Map<string, JsonText>; fault: string }> {
  const choices = choicesOf(results.job.schema).map((choice) => JSON.stringify(choice));
  const thread = startWorker(new URL("./classifier_worker.ts", import.meta.url), {});
  try {
    const classifier = connect<typeof api, object>(thread, {});
    await classifier.start(choices.length);
    for (let start = 0; start < items.length; start += TEXTS_PER_MESSAGE) {
      scope.signal.throwIfAborted();
      await classifier.add(items.slice(start, start + TEXTS_PER_MESSAGE));
    }
    const learned = await new Learner({
      weights: items.map((item) => counts.get(item)!),
      agreement,
      random: seededRandom(crc32(results.job.instruction) >>> 1),
      classifier,
      async ask(numbers) {
        scope.signal.throwIfAborted();
        const asked = numbers.map((number) => items[number]!);
        const fault = await fill(results, asked, scope);
        if (results.missing(asked).length > 0) throw new NoResult(fault);
        return asked.map((item) => choices.indexOf(labelOf(results.get(item)!)));
      },
    }).learn();
    const guesses = new Map<string, JsonText>();
    results.takeFromCache(items);
    learned?.items.forEach((number, n) => {
      const item = items[number]!;
      // An earlier map may have paid for the model's own label.
      if (results.get(item) === undefined) guesses.set(item, choices[learned.labels[n]!]!);
    });
    remark(
      results,
      "agreement",
      scope,
      learned && guesses.size > 0
        ? describe(learned.audit, {
          count: items.length,
          guessed: guesses.size,
          choices,
          agreement,
        })
        : `the model read all ${
          countOf(items.length, "distinct item")
        }, since a classifier would not have saved enough`,
    );
    return { guesses, fault: "" };
  } catch (error) {
    if (error instanceof NoResult) return { guesses: new Map(), fault: error.message };
    throw error;
  } finally {
    thread.terminate();
  }
}

function describe(
  audit: Learned["audit"],
  { count, guessed, choices, agreement }: {
    count: number;
    guessed: number;
    choices: JsonText[];
    agreement: number;
  },
): string {
  const { length } = audit.labels;
  const rare = choices.filter((_, choice) =>
    audit.labels.filter((label) => label === choice).length < LEAST_VOUCHED
  );
  return `the model read ${formatCount(count - guessed)} of ${
    countOf(count, "distinct item")
  }, and a classifier trained on its labels did the rest. ` +
    (length > 0
      ? `It matched the model on ${formatCount(length - audit.errors)} of ${
        countOf(length, "fresh random row")
      }. `
      : "") +
    `With 95% confidence, at least ${
      Number((100 * agreement).toFixed(2))
    }% of all the rows have the label that the model would give` +
    (rare.length > 0 ? `. Too rare to vouch for: ${listOf(rare, 12)}` : "");
}
