/**
 * Trains a classifier on a model's labels, wave by wave, asking for the items that it is least sure
 * of. It stops when an audit shows that the whole result agrees with the model as well as promised.
 *
 * An audit draws fresh rows at random and is a sequential probability ratio test, so it may look
 * after every batch. The audits share the 5% chance of a false pass between them, so repeating them
 * does not weaken the bound. The estimate of the error only decides when one is worth its cost.
 * @module
 */

import type { Random } from "../../samples/random.ts";
import type { Prediction } from "./classifier.ts";

export interface Lesson {
  /** How many rows each item stands for. */
  weights: number[];
  agreement: number;
  random: Random;
  classifier: {
    train(items: number[], labels: number[]): unknown;
    predict(items: number[]): Prediction | Promise<Prediction>;
  };
  /** The model's label for each of these items. */
  ask(items: number[]): Promise<number[]>;
}

export interface Learned {
  /** The items that the model was not asked about, and the classifier's labels for them. */
  items: number[];
  labels: Uint16Array;
  /** The model's label for each row of the audit that passed, and how many the classifier got wrong. */
  audit: { labels: number[]; errors: number };
}

const FIRST_WAVE = 500;
/** Each wave adds this share of the labels so far. */
const GROWTH = 0.2;
/** Of each wave, this share is drawn at random, to learn how far the classifier's own doubts hold. */
const RANDOM_SHARE = 0.15;
/** The weight that the earlier waves' error counts keep in each later wave. */
const MEMORY = 0.8;
/** A wave is chosen from a random pool of at least so many items, and training uses no more. */
const POOL_SIZE = 100_000;
const FALSE_PASS = 0.05;
/** An audit starts once it is likely to take no more than this share of the labels so far. */
const AUDIT_SHARE = 0.3;
const AUDIT_BATCH = 100;
/** The log of the likelihood ratio at which an audit is given up. */
const HOPELESS = -2;

export class Learner {
  readonly #labels = new Map<number, number>();
  /** The items with no label from the model, and the running total of their rows. */
  readonly #open: number[];
  readonly #ends: Float64Array;
  readonly #rows: number;
  #audits = 0;
  /** Among random rows: the errors seen, and the number that the classifier expected. */
  readonly #errors = { seen: 1, expected: 1 };

  constructor(private readonly lesson: Lesson) {
    this.#open = lesson.weights.map((_, item) => item);
    this.#ends = new Float64Array(lesson.weights.length);
    this.#rows = this.#update();
  }

  /** Undefined if the model ended up labelling every item. */
  async learn(): Promise<Learned | undefined> {
    const { classifier, weights } = this.lesson;
    let wave = this.#draw(FIRST_WAVE);
    while (this.#open.length > 1.5 * wave.length) {
      await this.#ask(wave);
      const training = [...this.#labels].slice(-POOL_SIZE);
      await classifier.train(training.map(([item]) => item), training.map(([, label]) => label));
      const allowed = (1 - this.lesson.agreement) * this.#rows / this.#update();
      const size = Math.ceil(GROWTH * this.#labels.size);
      const poolSize = Math.max(POOL_SIZE, 2 * size);
      const pool = this.#open.length > poolSize
        ? [...new Set(this.#draw(poolSize))]
        : [...this.#open];
      const { margins, risks } = await classifier.predict(pool);

      const sum = (part: (n: number) => number): number =>
        pool.reduce((all, item, n) => all + weights[item]! * part(n), 0);
      const likely = sum((n) => risks[n]!) / sum(() => 1) * this.#errors.seen /
        this.#errors.expected;
      const audit = await this.#audit({ likely, allowed });
      if (audit) {
        this.#update();
        return { items: this.#open, labels: (await classifier.predict(this.#open)).labels, audit };
      }
      await this.#compare(this.#draw(Math.ceil(RANDOM_SHARE * size)), MEMORY);
      const doubtOf = (n: number): number => (1 - margins[n]!) * weights[pool[n]!]!;
      wave = [...pool.keys()].sort((a, b) => doubtOf(b) - doubtOf(a)).slice(
        0,
        Math.ceil((1 - RANDOM_SHARE) * size),
      ).map((n) => pool[n]!);
    }
    await this.#ask(this.#open);
  }

  /** Tests the present classifier on the open rows. `likely` and `allowed` are shares of errors there. */
  async #audit(
    { likely, allowed }: { likely: number; allowed: number },
  ): Promise<Learned["audit"] | undefined> {
    const audit = { labels: [] as number[], errors: 0 };
    if (allowed >= 1) return audit;
    const hoped = Math.max(likely, allowed / 4);
    const [ifWrong, ifRight] = [Math.log(hoped / allowed), Math.log((1 - hoped) / (1 - allowed))];
    // A half, a sixth, a twelfth and so on, which add up to less than 1.
    const needed = Math.log((this.#audits + 1) * (this.#audits + 2) / FALSE_PASS);
    const likelySize = needed / (hoped * ifWrong + (1 - hoped) * ifRight);
    if (!(hoped < allowed && likelySize <= AUDIT_SHARE * this.#labels.size)) return;

    this.#audits++;
    const batch = Math.max(AUDIT_BATCH, Math.ceil(likelySize / 8));
    for (let evidence = 0; evidence > HOPELESS && audit.labels.length < 3 * likelySize;) {
      const { labels, errors } = await this.#compare(this.#draw(batch), 1);
      audit.labels.push(...labels);
      audit.errors += errors;
      evidence += errors * ifWrong + (batch - errors) * ifRight;
      if (evidence >= needed) return audit;
    }
  }

  /** Asks the model about random rows, and counts those that the classifier gets wrong. */
  async #compare(items: number[], memory: number): Promise<Learned["audit"]> {
    const { labels: guesses, risks } = await this.lesson.classifier.predict(items);
    await this.#ask(items);
    const labels = items.map((item) => this.#labels.get(item)!);
    const errors = labels.filter((label, n) => label !== guesses[n]).length;
    this.#errors.seen = memory * this.#errors.seen + errors;
    this.#errors.expected = memory * this.#errors.expected +
      risks.reduce((sum, risk) => sum + risk, 0);
    return { labels, errors };
  }

  async #ask(items: number[]): Promise<void> {
    const unknown = [...new Set(items)].filter((item) => !this.#labels.has(item));
    (await this.lesson.ask(unknown)).forEach((label, n) => this.#labels.set(unknown[n]!, label));
  }

  /** Takes the labelled items out of the open ones, and gives the number of rows that are left. */
  #update(): number {
    let [rows, count] = [0, 0];
    // In place, since copies of a million items in every wave add up before they are collected.
    for (const item of this.#open) {
      if (this.#labels.has(item)) continue;
      this.#ends[count] = rows += this.lesson.weights[item]!;
      this.#open[count++] = item;
    }
    this.#open.length = count;
    return rows;
  }

  /** Random rows among the open ones, with replacement, as their items. */
  #draw(count: number): number[] {
    return Array.from({ length: this.#open.length && count }, () => {
      const row = this.lesson.random.int(1, this.#ends[this.#open.length - 1]!);
      let [low, high] = [0, this.#open.length - 1];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (this.#ends[middle]! < row) low = middle + 1;
        else high = middle;
      }
      return this.#open[low]!;
    });
  }
}
