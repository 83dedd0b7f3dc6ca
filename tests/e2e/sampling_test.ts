import assert from "node:assert/strict";
import { finalOf, start } from "../sandbox/harness.ts";
import {
  assertAnswer,
  assertBestEffort,
  assertExit,
  assertMentions,
  fastRlm,
  isPlain,
  itemsOf,
  lastText,
  mapping,
  repl,
} from "../support/mod.ts";

const sent = (run) => run.requests.filter(isPlain).flatMap(itemsOf).length;
const firstWord = mapping((item) => item.split(" ")[0]);
/** Sorted by label, so that any sample from one end would be far off. */
const ROWS = `rows = [f"{'red' if n < 60_000 else 'blue'} {n}" for n in range(200_000)]`;
const COLOUR = `"Give the colour.", {"enum": ["red", "blue", "green"]}`;

Deno.test("llm_estimate meets its margin on a sample, and the user is told whatever the answer says", async () => {
  const run = await fastRlm(["q", "--json", "-q"], {
    model: [repl(`${ROWS}\nFINAL(await llm_estimate(rows, ${COLOUR}))`)],
    ask: firstWord,
  });
  assertExit(run, 0);
  for (const [colour, truth] of Object.entries({ red: 60_000, blue: 140_000, green: 0 })) {
    const { count, low, high } = run.json.results[colour];
    assert.ok(low <= truth && truth <= high && high > low, `${colour}: ${low} to ${high}`);
    assert.ok(Math.max(count - low, high - count) <= 4000);
  }
  assert.ok(sent(run) < 2600, `${sent(run)} items`);
  for (const text of [run.stderr, run.json.notes.join()]) {
    assertMentions(text, "estimate", "200,000");
  }
});

Deno.test("it is exact, and needs no note, when the items are few or repeat", async () => {
  const run = await fastRlm(["q", "--json"], {
    model: [
      repl(
        `rows = ["red a", "blue b", "red c"] * 5000\nFINAL(await llm_estimate(rows, ${COLOUR}))`,
      ),
    ],
    ask: firstWord,
  });
  assert.deepEqual(run.json.results.red, { count: 10_000, low: 10_000, high: 10_000 });
  assert.deepEqual([sent(run), run.json.notes], [3, []]);
});

Deno.test("at least 93% of the intervals hold the true count, for each shape of data", async () => {
  await using run = start({ limits: { execTimeoutMs: 300_000 } });
  const shares = await finalOf(
    run.root,
    `import random
from collections import Counter
from rlm.helpers.sampling import estimate
async def label(rows): return [row[0] for row in rows]
def rows_of(*counts): return [f"{mark} {n}" for mark, count in zip("abc", counts) for n in range(count)]
shapes = {
    "sorted": rows_of(15_000, 35_000),
    "repeated": ["a same"] * 20_000 + rows_of(5000, 25_000),
    "rare": rows_of(25, 49_575, 400),
    "small": rows_of(300, 2700),
}
shares = {}
for name, rows in shapes.items():
    truth, held = Counter(row[0] for row in rows), Counter()
    for seed in range(1000):
        counts, _ = await estimate(rows, label, list(truth), 0.04, random.Random(seed))
        held.update(key for key in truth if counts[key]["low"] <= truth[key] <= counts[key]["high"])
    shares[name] = min(held[key] for key in truth) / 1000
FINAL(shares)`,
  );
  for (const [shape, share] of Object.entries(shares)) {
    assert.ok(share >= 0.93, `${shape}: ${share}`);
  }
});

Deno.test("an estimate takes the place of a refused map, but not of one on other items", async () => {
  const runWith = (rows, refused = "Give the colour.") =>
    fastRlm(["q"], {
      model: [
        repl(`${ROWS}\nawait llm_map(rows, "${refused}", str)`),
        repl(`await llm_estimate(${rows}, ${COLOUR}, 0.1)\nFINAL("about 30%")`),
      ],
      ask: firstWord,
    });
  const run = await runWith("rows");
  assertAnswer(run, "about 30%");
  assertMentions(lastText(run.requests[1]), "refused", "llm_estimate");
  assertBestEffort(await runWith("rows[:5000]"), "about 30%", "200,000 items");
  assertBestEffort(await runWith("[row + '!' for row in rows]"), "about 30%", "200,000 items");
  assertBestEffort(await runWith("rows", "Is it urgent?"), "about 30%", "200,000 items");
});

Deno.test("one estimate does not take the place of two refused maps", async () => {
  const runWith = (instruction) =>
    fastRlm(["q"], {
      model: [
        repl(`${ROWS}
await batch_llm_query(llm_map(rows, "Colour?", str), llm_map(rows, "Size?", str))`),
        repl(`await llm_estimate(rows, "${instruction}", {"enum": ["red", "blue"]}, 0.1)
FINAL("about 30%")`),
      ],
      ask: firstWord,
    });
  assertBestEffort(await runWith("Colour?"), "about 30%", "200,000 items");
  assertBestEffort(await runWith("Which colour?"), "about 30%", "400,000 items");
});

Deno.test("llm_filter keeps the order, and with a limit reads little more than it must", async () => {
  const runWith = (limit) =>
    fastRlm(["q"], {
      model: [
        repl(`FINAL(await llm_filter([{"n": n} for n in range(2000)], "n ends in 7", ${limit}))`),
      ],
      ask: mapping((item) => JSON.parse(item).n % 10 === 7),
    });
  const some = await runWith(5);
  assertAnswer(some, [7, 17, 27, 37, 47].map((n) => ({ n })));
  assert.ok(sent(some) <= 100, `${sent(some)} items`);
  for (const limit of ["None", 9999]) assert.equal((await runWith(limit)).json.length, 200);
});
