/**
 * Finds the shapes of log lines. What varies, such as times, ids and paths, becomes `<*>`. A short
 * number stays where its field has few values, so that status 200 and status 500 are two shapes.
 * @module
 */

import { connect, parentPort } from "../../os/threads.ts";

const ANY = "<*>";
/** A field with more values than this is a measure or an id, not a status. */
const MOST_NUMBERS = 8;
/** Where lines differ in one word alone, this many words show that it is a name. */
const MANY_WORDS = 50;

const BREAKS = String.raw`\s=:,;()[\]{}"'|<>`;
const [START, END] = [`(?<![^${BREAKS}])`, `(?![^${BREAKS}])`];
const MONTH = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";
const DATE = new RegExp(
  String.raw`\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b,?(?: +\d\d?\b)?|(?:${MONTH})\b(?: +\d\d?\b)?)`,
  "g",
);
/** Not part of a time such as 12:00:01,250. After a word like "code" it may be longer. */
const SHORT_NUMBER = String.raw`(?:(?<!\d[:,])\d{1,3}(?![:,]\d)|` +
  String.raw`(?=\d{4,5}\b)(?<=(?:[Cc]ode|[Ss]tatus|[Ee]rr(?:no|or))\W{1,3})\d+)\.?${END}`;
const VARYING = new RegExp(
  String
    .raw`${START}(?!${SHORT_NUMBER})[^${BREAKS}\d/]*[\d/][^${BREAKS}]*(?:[:,][\d/][^${BREAKS}]*)*`,
  "g",
);
const FIELD = /\d+|<\*>/g;
const WORD = new RegExp(`([^${BREAKS}]+)`);

/** The numbers of the lines of each template. */
export function groupLines(text: string): Map<string, number[]> {
  const masked = text.replace(DATE, ANY).replace(VARYING, ANY).replace(/[^\S\n]{2,}/g, " ");
  const byLine = new Map<string, number[]>();
  masked.split("\n").forEach((line, number) => {
    const numbers = byLine.get(line);
    if (numbers) numbers.push(number);
    else byLine.set(line, [number]);
  });
  const templates = maskMeasures([...byLine.keys()]);
  const groups = new Map<string, number[]>();
  [...byLine.values()].forEach((numbers, index) => {
    const group = groups.getOrInsert(templates[index]!, []);
    for (const number of numbers) group.push(number);
  });
  return groups;
}

export function mergeTemplates(templates: string[]): string[] {
  return maskMeasures(maskNames(templates)).map((template) => template.trim());
}

/** Masks each field that has many values among the lines of one shape. */
function maskMeasures(lines: string[]): string[] {
  const shapes = new Map<string, Set<string>[]>();
  const fieldsOfLines = lines.map((line) => {
    const fields = shapes.getOrInsert(line.replace(FIELD, ANY), []);
    line.match(FIELD)?.forEach((value, place) => {
      const values = fields[place] ??= new Set();
      if (values.size <= MOST_NUMBERS) values.add(value);
    });
    return fields;
  });
  return lines.map((line, index) => {
    const fields = fieldsOfLines[index]!.values();
    return line.replace(FIELD, (value) => {
      const values = fields.next().value!;
      return values.size > MOST_NUMBERS || values.has(ANY) ? ANY : value;
    });
  });
}

/** Masks a word such as a user's name, which has no digit to give it away. */
function maskNames(templates: string[]): string[] {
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

connect(parentPort(), { groupLines, mergeTemplates });
