/**
 * Made-up names and filler text for the generated tasks.
 * @module
 */

import type { Random } from "../../lib/samples/random.ts";

const SYLLABLES = "ba ce di fo gu ha ki lo mu ne or pa qui ra se ti ul va wen xo ya zel".split(" ");
const SUBJECTS = ["The night shift", "Procurement", "A contractor", "The audit team", "Facilities"];
const VERBS = ["reviewed", "postponed", "approved", "questioned", "rescheduled", "signed off"];
const OBJECTS = [
  "the gate repair",
  "a door code policy",
  "the depot budget",
  "fuel orders",
  "the rota",
];
const TIMES = [
  "on Monday",
  "last week",
  "after the storm",
  "before the holidays",
  "without notice",
];

/** `count` names, all different. */
export function namesOf(random: Random, count: number): string[] {
  const names = new Set<string>();
  while (names.size < count) {
    const name = Array.from({ length: 4 }, () => random.pick(SYLLABLES)).join("");
    names.add(name[0]!.toUpperCase() + name.slice(1));
  }
  return [...names];
}

export function filler(random: Random): string {
  return `${[SUBJECTS, VERBS, OBJECTS, TIMES].map(random.pick).join(" ")}.`;
}
