/**
 * Tells whether a job's results are those of its run. Values and tables must be equal. Prose may be
 * worded anew, so only its figures, names and tables are compared.
 * @module
 */

import { stringifyExactly } from "../core/json.ts";
import { excerpt, listOf } from "../core/text.ts";
import { phrasesIn, type RunNames, unescaped, wordsIn } from "./names.ts";

/** A text of fewer words is a value, such as a name. */
const PROSE_WORDS = 6;
/** Sums of floats depend on their order. */
const TOLERANCE = 1e-9;
const SHOWN_LENGTH = 300;
const FIGURES_SHOWN = 20;
/** The numbers of citations and of a list's entries are not figures. */
const MARKER = /\[\d+\]/g;
const ENTRY_NUMBER = /^[ \t#*]*\d{1,2}[.)]\** /gm;
const FIGURE = /(?:(?<![\p{L}\d%)])[-−])?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?/gu;

export interface Leeway {
  /** What the job says it leaves out, as one-off remarks. */
  leftOut: string;
  /** The earlier answers, whose figures and names a job may give too. */
  earlier: string;
  /** The job's code and its sub-calls' replies. Any other word in its prose came from the data. */
  written: string[];
  names: RunNames;
}

/** In one spelling each: `1,200.50` is `1200.5`. */
export function figuresIn(text: string): string[] {
  return (text.replace(MARKER, "").replace(ENTRY_NUMBER, "").match(FIGURE) ?? []).map((figure) =>
    figure.replace("−", "-").replace(/,|(?<=^-?)0+(?=\d)|\.0+$|(?<=\.\d*[1-9])0+$/g, "")
  );
}

/** The first difference between two answers, or undefined if there is none. */
export function compareAnswers(run: unknown, job: unknown, leeway: Leeway): string | undefined {
  const visit = (
    run: unknown,
    job: unknown,
    path: string,
    isInList: boolean,
  ): string | undefined => {
    if (typeof run === "string" && typeof job === "string") {
      const isProse = !isInList &&
        (wordsIn(run).length >= PROSE_WORDS || path === "" && figuresIn(run).length > 0);
      const fault = isProse && compareProse(run, job, leeway);
      if (fault) return `In the answer${path}, ${fault}`;
      if (isProse || run.replace(MARKER, "") === job.replace(MARKER, "")) return;
    } else if (isContainer(run) && isContainer(job) && Array.isArray(run) === Array.isArray(job)) {
      for (const key of new Set([...Object.keys(run), ...Object.keys(job)])) {
        const step = Array.isArray(run) ? key : JSON.stringify(key);
        const fault = visit(run[key], job[key], `${path}[${step}]`, isInList || Array.isArray(run));
        if (fault) return fault;
      }
      return;
    } else if (run === job || areClose(run, job)) {
      return;
    }
    return `The answer${path} is ${show(job)}, where the run has ${show(run)}`;
  };
  return visit(run, job, "", false);
}

export function compareProse(run: string, job: string, leeway: Leeway): string | undefined {
  const figuresOf = (text: string): Set<string> => new Set(figuresIn(text));
  const [before, after] = [figuresOf(run), figuresOf(job)];
  const missing = before.difference(after);
  // A figure that is left out must not be replaced by the one that a follow-up corrected.
  const added = after.difference(
    missing.size === 0 ? before.union(figuresOf(leeway.earlier)) : before,
  );
  const lacking = missing.size === before.size
    ? missing
    : missing.difference(figuresOf(leeway.leftOut));
  const faults = [
    lacking.size > 0 && `the job lacks the run's figures ${list(lacking)}`,
    added.size > 0 && `the job has the figures ${list(added)}, which the run has not`,
  ].filter(Boolean);
  if (faults.length > 0) return faults.join("; ");
  const [runRows, jobRows] = [new Set(tableRowsIn(run)), new Set(tableRowsIn(job))];
  const [[lost], [extra]] = [runRows.difference(jobRows), jobRows.difference(runRows)];
  if (lost) return `the job lacks the run's table row ${show(lost)}`;
  if (extra && runRows.size > 0) return `the run has no table row ${show(extra)}`;
  return findSwap(run, job) ?? (run === job ? undefined : compareNames(run, job, leeway));
}

function compareNames(run: string, job: string, leeway: Leeway): string | undefined {
  const names = leeway.names.in(run);
  const given = new Set(phrasesIn(job).filter((phrase) => names.has(phrase)));
  const missing = names.difference(given);
  const lacking = missing.difference(new Set(phrasesIn(leeway.leftOut)));
  if (lacking.size > 0) return `the job lacks the run's names ${list(lacking)}`;
  const known = unescaped([run, ...leeway.written, missing.size === 0 ? leeway.earlier : ""]);
  const added = new Set(wordsIn(job)).difference(new Set(wordsIn(known)));
  if (added.size > 0) return `the job has the names ${list(added)}, which the run has not`;
  const inOrder = names.difference(missing);
  if ([...given].join() === [...inOrder].join()) return;
  return `the job's names come as ${list(given)}, and the run's as ${list(inOrder)}`;
}

function list(items: Set<string>): string {
  return listOf([...items], FIGURES_SHOWN);
}

/** Of answers that `compareAnswers` accepts: whether some text has other words. */
export function isReworded(run: unknown, job: unknown): boolean {
  if (typeof run === "string") return `${wordsIn(run)}` !== `${wordsIn(String(job))}`;
  return isContainer(run) && isContainer(job) &&
    Object.keys(run).some((key) => isReworded(run[key], job[key]));
}

/** The first line that differs. The numbers of citations depend on the order that they were made in. */
export function compareLines(run: string, job: string): string | undefined {
  const [before, after] = [run, job].map((text) => text.replace(MARKER, "").split(/\r?\n/));
  for (let line = 0; line < Math.max(before!.length, after!.length); line++) {
    if (before![line] === after![line]) continue;
    return `line ${line + 1} is ${show(after![line])}, where the run has ${show(before![line])}`;
  }
}

/** The same figures may stand beside other words: a phrase that both texts have once must agree. */
function findSwap(run: string, job: string): string | undefined {
  const [before, after] = [run, job].map((text) =>
    Map.groupBy(
      text.split(/\n|[,;.] | and /).filter((phrase) => figuresIn(phrase).length > 0),
      (phrase) => wordsIn(phrase).sort().join(" "),
    )
  );
  for (const [words, [phrase, ...others]] of before!) {
    const [twin, ...more] = after!.get(words) ?? [];
    if (!words || twin === undefined || others.length + more.length > 0) continue;
    if (new Set(figuresIn(phrase!)).isSupersetOf(new Set(figuresIn(twin)))) continue;
    return `the job says ${show(twin)}, where the run says ${show(phrase)}`;
  }
}

/** Of Markdown tables, without their rules, their padding or their emphasis. */
function tableRowsIn(text: string): string[] {
  return (text.match(/^ *\|.*\| *$/gm) ?? []).filter((row) => /[^-|: ]/.test(row))
    .map((row) =>
      row.replace(MARKER, "").replace(/\*|(?<=\d),(?=\d{3})/g, "").replace(/ *\| */g, "|")
    );
}

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function areClose(a: unknown, b: unknown): boolean {
  if (typeof a !== "number" || typeof b !== "number") return false;
  const areWhole = Number.isInteger(a) && Number.isInteger(b);
  return !areWhole && Math.abs(a - b) <= Math.min(TOLERANCE * Math.abs(a), 1e-4);
}

function show(value: unknown): string {
  return value === undefined ? "nothing" : excerpt(stringifyExactly(value), SHOWN_LENGTH);
}
