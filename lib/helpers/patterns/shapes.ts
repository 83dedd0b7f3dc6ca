/**
 * Finds the shapes of log lines. What varies, such as times, ids and paths, becomes `<*>`. A short
 * number stays where its field has few values, so that status 200 and status 500 are two shapes.
 * @module
 */

import { crc32 } from "node:zlib";

const ANY = "<*>";
/** A field with more values than this is a measure or an id, unless its name or its values show a status. */
const MOST_NUMBERS = 8;
const MOST_NAMED_STATUSES = 40;
const MOST_LONE_TEMPLATES = 10_000;
const TALLY_SIZE = 2 ** 20;
/** Where lines differ in one word alone, this many words show that it is a name. */
const MANY_WORDS = 50;

const BREAKS = String.raw`\s=:,;()[\]{}"'|<>`;
const [START, END] = [`(?<![^${BREAKS}])`, `(?![^${BREAKS}])`];
const MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";
const DAY_NAME = new RegExp(
  String.raw`\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|${MONTH})\b(,? +\d\d?\b)?`,
  "g",
);
const TIME = new RegExp(
  String.raw`${START}[^${BREAKS}]*\d(?::\d+)+(?:,\d{3}\b)?[^${BREAKS}]*`,
  "g",
);
const STATUS_NAME = String
  .raw`(?:[Cc]ode|[Ss]tatus|[Ee]rr(?:no|or)?|\b(?:rc|ret|exit|result))\W{1,3}`;
/** A number of up to 3 digits, or up to 5 after a word like "code". */
const SHORT_NUMBER = String.raw`-?(?:\d{1,3}|(?=\d{4,5}\b)(?<=${STATUS_NAME})\d+)\.?${END}`;
const VARYING = new RegExp(
  String.raw`${START}(?!${SHORT_NUMBER})[^${BREAKS}\d/]*[\d/][^${BREAKS}]*`,
  "g",
);
const FIELD = /-?\d+|<\*>/g;
const ENDS_IN_STATUS_NAME = new RegExp(`${STATUS_NAME}$`);
const HTTP_STATUS = /^(10[0-3]|[23]0[0-8]|4[0-2]\d|431|444|451|49\d|5[0-2]\d)$/;
const WORD = new RegExp(`([^${BREAKS}]+)`);

/** The groups, the largest first. */
export interface LineGroups {
  /**
   * One for each group, but for one-line groups far down the list, whose line serves as the
   * template.
   */
  templates: string[];
  counts: number[];
  /** The numbers of the first group's lines, then the second's, and so on: 32 bits each, in base64. */
  lines: string;
}

/** Takes a log a block at a time. */
export class Grouper {
  /** The number of each template that a block has given. */
  readonly #drafts = new Map<string, number>();
  readonly #draftOfLine: number[] = [];

  add(text: string): void {
    const masked = text.replace(TIME, ANY)
      .replace(DAY_NAME, (_, day = "") => ANY + day.replace(/\d+/, ANY))
      .replace(VARYING, ANY).replace(/[^\S\n]{2,}/g, " ");
    const distinct = new Map<string, number>();
    const lines = masked.split("\n").map((line) => distinct.getOrInsert(line, distinct.size));
    const drafts = maskMeasures([...distinct.keys()])
      .map((draft) => this.#drafts.getOrInsert(draft, this.#drafts.size));
    for (const line of lines) this.#draftOfLine.push(drafts[line]!);
  }

  finish(): LineGroups {
    const drafts = [...this.#drafts.keys()];
    this.#drafts.clear();
    const numbers = new Map<string, number>();
    const groupOfDraft = maskMeasures(maskNames(drafts))
      .map((template) => numbers.getOrInsert(template.trim(), numbers.size));
    const counts = new Uint32Array(numbers.size);
    for (const draft of this.#draftOfLine) counts[groupOfDraft[draft]!]!++;
    const order = [...counts.keys()].sort((a, b) => counts[b]! - counts[a]!);
    const next = new Uint32Array(numbers.size);
    order.reduce((start, group) => (next[group] = start) + counts[group]!, 0);
    const lines = new Uint32Array(this.#draftOfLine.length);
    this.#draftOfLine.forEach((draft, line) => lines[next[groupOfDraft[draft]!]!++] = line);
    const templates = [...numbers.keys()];
    return {
      templates: order.filter((group, rank) => rank < MOST_LONE_TEMPLATES || counts[group]! > 1)
        .map((group) => templates[group]!),
      counts: order.map((group) => counts[group]!),
      lines: new Uint8Array(lines.buffer).toBase64(),
    };
  }
}

/** Masks each field that has many values among the lines of one shape. */
function maskMeasures(lines: string[]): string[] {
  const numbered = lines.keys().filter((index) => /\d|<\*>/.test(lines[index]!));
  for (
    const [shape, alike] of Map.groupBy(numbered, (index) => lines[index]!.replace(FIELD, ANY))
  ) {
    if (alike.length === 1) continue;
    const leads = shape.split(ANY).slice(0, -1);
    const fields = leads.map(() => new Set<string>());
    for (const index of alike) {
      lines[index]!.match(FIELD)!.forEach((value, n) => fields[n]!.add(value));
    }
    const keeps = fields.map((values, n) => keeperOf(values, leads[n]!));
    for (const index of alike) {
      let n = 0;
      lines[index] = lines[index]!.replace(FIELD, (value) => keeps[n++]!(value) ? value : ANY);
    }
  }
  return lines;
}

/** Says which of a field's values stay. `lead` is the text before it. */
function keeperOf(values: Set<string>, lead: string): (value: string) => boolean {
  if (values.size <= MOST_NUMBERS && !values.has(ANY)) return () => true;
  const statuses = [...values].filter((value) => HTTP_STATUS.test(value));
  if (statuses.length >= 0.75 * values.size) return () => true;
  if (!ENDS_IN_STATUS_NAME.test(lead)) return () => false;
  return (value) => value === "0" || values.size <= MOST_NAMED_STATUSES;
}

/** Lines that differ in one word have the same first half or the same second half. */
function maskNames(templates: string[]): string[] {
  // A checksum takes far less memory than the text, and a chance match does no harm.
  const halves = [0, 1].map(() => new Uint32Array(templates.length));
  templates.forEach((template, index) => {
    const words = template.replace(FIELD, ANY).split(" ");
    const [count, second] = [words.length, words.splice(words.length >> 1)];
    halves[0]![index] = crc32(words.join(), count) % TALLY_SIZE;
    halves[1]![index] = crc32(second.join(), count) % TALLY_SIZE;
  });
  for (const keys of halves) {
    const tally = new Uint32Array(TALLY_SIZE);
    for (const key of keys) tally[key]!++;
    const common = keys.keys().filter((index) => tally[keys[index]!]! >= MANY_WORDS);
    for (const alike of Map.groupBy(common, (index) => keys[index]).values()) {
      maskNamesAmong(alike.map((index) => templates[index]!))
        .forEach((template, n) => templates[alike[n]!] = template);
    }
  }
  return templates;
}

/** Masks a word such as a user's name, which has no digit to give it away. */
function maskNamesAmong(templates: string[]): string[] {
  // Words are at the odd places.
  const split = templates.map((template) => template.split(WORD));
  for (const alike of Map.groupBy(split, (parts) => parts.length).values()) {
    if (alike.length < MANY_WORDS) continue;
    for (let place = 1; place < alike[0]!.length; place += 2) {
      const wordsOf = (group: string[][]): number =>
        new Set(group.map((parts) => parts[place])).size;
      if (wordsOf(alike) < MANY_WORDS) continue;
      const rests = Map.groupBy(
        alike,
        (parts) => parts.with(place, "").join("").replace(FIELD, ANY),
      );
      for (const [rest, group] of rests) {
        // With no other word to stand for the line, the masked word was all that it said.
        if (wordsOf(group) < MANY_WORDS || !/\p{L}/u.test(rest)) continue;
        for (const parts of group) if (parts[place] !== "*") parts[place] = ANY;
      }
    }
  }
  return split.map((parts) => parts.join(""));
}
