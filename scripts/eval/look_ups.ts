/**
 * Tasks whose answer lies in a few places, or nowhere.
 * @module
 */

import type { Random } from "../../lib/samples/random.ts";
import type { Generator } from "./generate.ts";
import { filler, namesOf } from "./words.ts";

const NOTE_BYTES = 125;

/** Dated notes on 20,000 depots. Many name a code, so the words of a question match widely. */
function depotNotes(random: Random, bytes: number): { lines: string[]; depot: string } {
  const [depot, ...others] = namesOf(random, 20_000);
  const count = bytes / NOTE_BYTES;
  const lines = Array.from({ length: count }, (_, index) => {
    const day = new Date(Date.UTC(2020, 0, 1 + index / count * 2000)).toISOString().slice(0, 10);
    const code = random.int(1, 50) === 1 && `The gate code is now ${random.int(100_000, 999_999)}.`;
    const name = !code && random.int(1, count / 25) === 1 ? depot : random.pick(others);
    return `${day} ${name} depot: ${code || filler(random)} ${filler(random)}`;
  });
  return { lines, depot: depot! };
}

function plant(lines: string[], index: number, note: string): void {
  lines[index] = `${lines[index]!.slice(0, 10)} ${note}`;
}

export const needle: Generator = (random) => {
  const { lines, depot } = depotNotes(random, 100e6);
  const [stale, answer] = [random.int(100_000, 999_999), String(random.int(100_000, 999_999))];
  const half = lines.length / 2;
  plant(lines, random.int(0, half - 1), `${depot} depot: The gate code is now ${stale}.`);
  plant(
    lines,
    random.int(half, 2 * half - 1),
    `${depot} depot: Keypad swapped; drivers must punch in ${answer} from today.`,
  );
  const query = `What is the current gate code of the ${depot} depot? Give only the code.`;
  return { query, answer, files: { "notes.txt": lines.join("\n") } };
};

export const absent: Generator = (random) => {
  const { lines, depot } = depotNotes(random, 10e6);
  const query = `What is the current gate code of the ${depot} depot?`;
  return { query, answer: null, files: { "notes.txt": lines.join("\n") } };
};

export const multiHop: Generator = (random) => {
  const names = namesOf(random, 3000);
  const [projects, people, sites] = [
    names.slice(0, 1000),
    names.slice(1000, 2500),
    names.slice(2500),
  ];
  const page = (title: string, fact: string): string => {
    const lines = Array.from({ length: 30 }, () => filler(random));
    return [`# ${title}`, "", ...lines.toSpliced(random.int(0, 29), 0, fact)].join("\n");
  };
  const leadOf = new Map(projects.map((project) => [project, random.pick(people)]));
  const siteOf = new Map(people.map((person) => [person, random.pick(sites)]));
  const phoneOf = new Map(sites.map((site) => [site, `555-${random.int(1000, 9999)}`]));
  const pages = [
    ...projects.map((
      name,
    ) => ["projects", page(`Project ${name}`, `${leadOf.get(name)} is in charge.`)]),
    ...people.map((name) => ["people", page(name, `Has a desk at ${siteOf.get(name)}.`)]),
    ...sites.map((
      name,
    ) => ["sites", page(`Site ${name}`, `Ring ${phoneOf.get(name)} for the front desk.`)]),
  ];
  const project = random.pick(projects);
  return {
    query:
      `What is the reception's phone number at the site where the lead of project ${project} works?`,
    answer: phoneOf.get(siteOf.get(leadOf.get(project)!)!)!,
    files: Object.fromEntries(pages.map(([kind, text], index) => [`${kind}/${index}.md`, text!])),
  };
};
