// The promise of llm_map(agreement=…), on seeded data whose true labels stand in for the model.
import assert from "node:assert/strict";
import { Classifier } from "../../lib/helpers/map/classifier.ts";
import { Learner } from "../../lib/helpers/map/learning.ts";
import { seededRandom } from "../../lib/samples/random.ts";

const [ROWS, RUNS, AGREEMENT] = [5000, 15, 0.95];

/** Each kind gives a row's label, and the share of rows whose words point to another. */
const KINDS = {
  easy: { labelOf: (random) => random.int(0, 3), noise: 0 },
  // Close to what is allowed, where a careless audit would pass too soon.
  noisy: { labelOf: (random) => random.int(0, 3), noise: 0.09 },
  skewed: { labelOf: (random) => random.int(1, 100) <= 92 ? 0 : random.int(1, 3), noise: 0.02 },
  sorted: { labelOf: (_, row) => Math.floor(4 * row / ROWS), noise: 0.02 },
  repeated: { labelOf: (random) => random.int(0, 3), noise: 0.04, isWeighted: true },
  unlearnable: { labelOf: (random) => random.int(0, 3), noise: 1 },
};

async function simulate({ labelOf, noise, isWeighted }, seed) {
  const random = seededRandom(seed);
  const truth = Array.from({ length: ROWS }, (_, row) => labelOf(random, row));
  const weights = truth.map(() => isWeighted ? Math.floor(1000 / random.int(1, 1000)) : 1);
  const classifier = new Classifier(4);
  classifier.add(truth.map((label) => {
    const seen = random.int(1, 1000) <= 1000 * noise ? random.int(0, 3) : label;
    return `k${seen}x${random.int(1, 60)} w${random.int(1, 200)} k${seen}x${random.int(1, 60)}`;
  }));
  const ask = (rows) => Promise.resolve(rows.map((row) => truth[row]));
  const learned = await new Learner({ weights, agreement: AGREEMENT, random, classifier, ask })
    .learn();
  const guessed = learned?.items ?? [];
  const sum = (rows) => rows.reduce((all, row) => all + weights[row], 0);
  const wrong = guessed.filter((row, n) => learned.labels[n] !== truth[row]);
  return { agreement: 1 - sum(wrong) / sum([...truth.keys()]), read: 1 - guessed.length / ROWS };
}

for (const [name, kind] of Object.entries(KINDS)) {
  Deno.test(`the promised agreement holds on ${name} data`, async () => {
    const runs = [];
    for (let seed = 1; seed <= Number(Deno.env.get("RUNS") ?? RUNS); seed++) {
      runs.push(await simulate(kind, seed));
    }
    const kept = runs.filter(({ agreement }) => agreement >= AGREEMENT).length / runs.length;
    const read = runs.reduce((sum, run) => sum + run.read, 0) / runs.length;
    console.log(`kept in ${kept} of the runs, with ${read.toFixed(2)} of the rows read`);
    assert.ok(kept >= 0.93);
    if (kind.noise <= 0.02) assert.ok(read < 0.3);
    if (kind.noise === 1) assert.ok(read > 0.9);
  });
}
