/**
 * A linear classifier on the words and word pairs of short texts, weighted by TF-IDF. It is softmax
 * regression, trained by AdaGrad, and gives the same results for the same calls.
 * @module
 */

import { WORD } from "../words.ts";

export interface Prediction {
  labels: Uint16Array;
  /** How far the likeliest label leads the next, from 0 to 1. */
  margins: Float32Array;
  /** The probability that it gives to the likeliest label being wrong. */
  risks: Float32Array;
}

const HASHES = 2 ** 22;
/** The rest of a longer text is not looked at. */
const MAX_LENGTH = 2000;
/** A word also counts by its start, which joins its forms. */
const STEM_LENGTH = 5;
const TOKEN = new RegExp(String.raw`${WORD.source}|[?!\p{Extended_Pictographic}]`, WORD.flags);
const EPOCHS = 8;
const RATE = 1.5;
/** Weights take four bytes for each feature and label, twice. Rare features share a row past this. */
const MAX_WEIGHTS = 2 ** 24;

export class Classifier {
  /** The features of text n lie from `#starts[n]` up to `#starts[n + 1]`. */
  #features = new Uint32Array(1024);
  readonly #starts = [0];
  readonly #frequencies = new Uint32Array(HASHES);
  /** For each feature of the training texts, its row of `#weights`. Row 0 is for all the others. */
  readonly #rows = new Uint32Array(HASHES);
  #idf?: Float32Array;
  #weights = new Float32Array();
  readonly #scores: Float64Array;

  constructor(private readonly labelCount: number) {
    this.#scores = new Float64Array(labelCount);
  }

  add(texts: string[]): void {
    for (const text of texts) {
      const features = featuresOf(text);
      let end = this.#starts.at(-1)!;
      if (end + features.size > this.#features.length) {
        this.#features = new Uint32Array(
          this.#features.buffer.transfer(4 * Math.ceil(1.5 * (end + features.size))),
        );
      }
      for (const feature of features) this.#frequencies[this.#features[end++] = feature]!++;
      this.#starts.push(end);
    }
  }

  /** `texts` are numbers, in the order in which they were added. */
  train(texts: number[], labels: number[]): void {
    const { labelCount } = this;
    const textCount = this.#starts.length - 1;
    this.#idf ??= Float32Array.from(
      this.#frequencies,
      (count) => count > 1 ? 1 + Math.log(textCount / count) : 0,
    );
    const mostRows = Math.floor(MAX_WEIGHTS / labelCount) - 1;
    let rowCount = 0;
    this.#rows.fill(0);
    for (const text of texts) {
      for (const feature of this.#featuresAt(text)) {
        if (this.#idf[feature]! > 0) this.#rows[feature] ||= 1 + rowCount++ % mostRows;
      }
    }
    const weights = this.#weights = new Float32Array(
      (1 + Math.min(rowCount, mostRows)) * labelCount,
    );
    const squares = new Float32Array(weights.length).fill(0.01);
    for (let step = 0; step < EPOCHS * texts.length; step++) {
      // A large prime stride visits them all, in an order that mixes the waves in which they came.
      const n = step * 1_000_003 % texts.length;
      const scale = this.#score(texts[n]!);
      this.#scores[labels[n]!]!--;
      for (let label = 0; label < labelCount; label++) {
        const error = this.#scores[label]! * scale;
        if (Math.abs(this.#scores[label]!) < 1e-3) continue;
        for (const feature of this.#featuresAt(texts[n]!)) {
          if (this.#rows[feature] === 0) continue;
          const [at, gradient] = [
            this.#rows[feature]! * labelCount + label,
            error * this.#idf[feature]!,
          ];
          weights[at]! -= RATE * gradient /
            Math.sqrt(squares[at]! += gradient * gradient + 0.01 * Math.abs(gradient));
        }
      }
    }
  }

  predict(texts: number[]): Prediction {
    const { length } = texts;
    const prediction = {
      labels: new Uint16Array(length),
      margins: new Float32Array(length),
      risks: new Float32Array(length),
    };
    texts.forEach((text, n) => {
      this.#score(text);
      let [first, second] = [0, 0];
      this.#scores.forEach((score, label) => {
        if (score > first) [first, second, prediction.labels[n]] = [score, first, label];
        else second = Math.max(second, score);
      });
      [prediction.margins[n], prediction.risks[n]] = [first - second, 1 - first];
    });
    return prediction;
  }

  #featuresAt(text: number): Uint32Array {
    return this.#features.subarray(this.#starts[text], this.#starts[text + 1]);
  }

  /** Leaves each label's probability in `#scores`, and gives the factor that makes the text's length 1. */
  #score(text: number): number {
    const [scores, weights, { labelCount }] = [this.#scores.fill(0), this.#weights, this];
    let squares = 0;
    for (const feature of this.#featuresAt(text)) {
      const [idf, row] = [this.#idf![feature]!, this.#rows[feature]! * labelCount];
      squares += idf * idf;
      for (let label = 0; row > 0 && label < labelCount; label++) {
        scores[label]! += idf * weights[row + label]!;
      }
    }
    const scale = 1 / Math.sqrt(squares || 1);
    let [most, sum] = [-Infinity, 0];
    for (const score of scores) most = Math.max(most, score);
    for (let label = 0; label < labelCount; label++) {
      sum += scores[label] = Math.exp((scores[label]! - most) * scale);
    }
    for (let label = 0; label < labelCount; label++) scores[label]! /= sum;
    return scale;
  }
}

/** Feature 0 is in every text, and so learns how common each label is. */
function featuresOf(text: string): Set<number> {
  const features = new Set([0]);
  let before = 0;
  for (const word of text.slice(0, MAX_LENGTH).toLowerCase().match(TOKEN) ?? []) {
    // FNV-1a.
    let hash = 0x811c9dc5;
    for (let n = 0; n < word.length; n++) {
      if (n === STEM_LENGTH) features.add(hash >>> 10);
      hash = Math.imul(hash ^ word.charCodeAt(n), 0x01000193);
    }
    features.add(hash >>> 10).add(Math.imul(before ^ Math.imul(hash, 31), 0x9e3779b1) >>> 10);
    before = hash;
  }
  return features;
}
