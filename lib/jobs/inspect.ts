/**
 * Reads a job's code for what a run on the old data cannot show: that it would not fit new data, or
 * that it holds some of the old.
 * @module
 */

import { basename } from "node:path";
import type { JsonText } from "../core/repl.ts";
import { stringsIn } from "../core/sources.ts";
import { countOf, excerpt, listOf } from "../core/text.ts";
import { figuresIn } from "./compare.ts";
import { phraseOf, phrasesIn, quotedIn, unescaped } from "./names.ts";
import { prompt, type SourceRun } from "./source.ts";

const READS_INPUT =
  /\b(context|original_context|sql|table|search|page|lines|history|llm_extract|llm_ask)\b|\/input/;
const LEAVES_OUT = /^# Leaves out:(.*)$/m;
const COMMENT_OR_STRING = /#.*|("""|'''|"|')((?:\\[^]|[^\\])*?)\1/g;
const SLOT_OR_BREAK = /\{[^{}]*\}|%[\d.]*[sdf]|\\[nrt]|\n/;
const KEY = /(?<=[\w\])]\[|\.get\()(["']).*?\1/g;
/** Such a figure may be in any program. */
const COMMONPLACE = /^-?(\d|10+|(19|20)\d\d)$/;
/** A shorter item, such as a country, is a category as much as a row. */
const ROW_LENGTH = { least: 12, compared: 40 };

/** `inputName` is set where there is one input file. */
export function faultInCode(
  code: string,
  source: SourceRun,
  inputName?: string,
): string | undefined {
  const body = withoutComments(code);
  const helper = body.match(/\b(saved_map|llm_themes)\(/)?.[1];
  if (helper) {
    return `It calls ${helper}, which would give something else on new data. ` +
      "Hold the instruction and schema as constants, and call llm_map";
  }
  if (inputName && new RegExp(`(["']|/input/)${RegExp.escape(inputName)}["'/#]`).test(body)) {
    return `It names ${inputName}. ${prompt("name")}`;
  }
  if (!READS_INPUT.test(body)) return "It does not read the input. Compute the answer from it";
  const { held, all } = heldFigures(body, source);
  if (held.length > all / 2) return `It holds the old results ${listOf(held)}. Compute them`;
}

/** A job may hold a name, as a category or in a filter, but must not type it into its prose. */
export function faultInProse(
  code: string,
  answer: JsonText,
  source: SourceRun,
): string | undefined {
  const prose = ` ${phraseOf(stringsIn(answer).join("\n"))} `;
  const maps = ` ${phraseOf(unescaped(source.maps))} `;
  const typed = textsIn(code).map((text) => ` ${phraseOf(text)} `)
    .filter((text) => prose.includes(text) && !maps.includes(text));
  const filters = quotedIn(withoutComments(code)).difference(quotedIn(source.maps.join("\n")));
  const fixed = heldNames(code, source)
    .filter((name) => !filters.has(name) && typed.some((text) => text.includes(` ${name} `)));
  if (fixed.length === 0) return;
  return `Its prose spells out ${listOf(fixed)}, which came from this data. Compute each name, ` +
    "or look its figure up by that name. If one is no result, such as a unit, make it a constant";
}

/** The figures and names that the job says were one-off remarks. */
export function leftOutBy(code: string): string {
  return code.match(LEAVES_OUT)?.[1]?.trim() ?? "";
}

/** What the user should know before they rely on the job, or share it. */
export function notesOnCode(code: string, source: SourceRun): string[] {
  const text = plain(code);
  const holds = (value: string): boolean =>
    plain(value).length >= ROW_LENGTH.least &&
    text.includes(plain(value).slice(0, ROW_LENGTH.compared));
  const literals = new Set(code.match(/(?<=["'])[^"'\n]+(?=["'])/g));
  const categories = source.maps.join();
  const rows = new Set([...source.rows].flatMap((row) => {
    if (literals.has(row) && !categories.includes(row)) return row;
    // It may be a record, of which the job holds one value.
    return [row, ...row.match(/(?<=": ?")(?:[^"\\]|\\.)*/g) ?? []].find(holds) ?? [];
  }));
  const names = Object.keys(source.origin.recipe.fingerprints)
    .filter((name) => literals.has(name) || literals.has(basename(name)));
  const inMaps = phrasesOf(source.maps);
  const held = [
    ...heldFigures(withoutComments(code), source).held,
    ...heldNames(code, source).filter((name) => !inMaps.has(name)),
  ];
  const leftOut = leftOutBy(code);
  return [
    rows.size > 0 &&
    `The job holds text from ${countOf(rows.size, "row")} of your data, such as ` +
      `"${excerpt([...rows][0]!, 60)}". Read it before you share it`,
    names.length > 0 && `The job names these files of your data: ${listOf(names)}`,
    held.length > 0 &&
    `The job's code has ${listOf(held)}, as the answer has. Check that it is no fixed result`,
    leftOut.length > 0 && `The job leaves this out of the answer: ${excerpt(leftOut, 200)}`,
  ].filter((note) => note !== false);
}

/** Of the answer's figures that are neither commonplace nor from a question or an instruction. */
function heldFigures(body: string, source: SourceRun): { held: string[]; all: number } {
  const given = new Set(figuresIn([source.question, ...source.maps].join("\n")));
  const figures = new Set(figuresIn(source.last.answer!.replace(/\\(u....|.)/g, " ")))
    .difference(given).values().filter((figure) => !COMMONPLACE.test(figure)).toArray();
  // A list such as [120,340] is not one figure.
  const written = new Set([...figuresIn(body), ...figuresIn(body.replace(/[,[\]]/g, " "))]);
  return { held: figures.filter((figure) => written.has(figure)), all: figures.length };
}

/** The answer's names that the code's strings have, unless they are a key or from a question. */
function heldNames(code: string, source: SourceRun): string[] {
  const free = phrasesOf([source.question, ...code.match(KEY) ?? []]);
  const names = source.names.in(stringsIn(source.last.answer!).join("\n"));
  return [...names.intersection(phrasesOf(textsIn(code))).difference(free)];
}

/** The fixed parts of the code's strings, line by line. */
function textsIn(code: string): string[] {
  return [...code.matchAll(COMMENT_OR_STRING)]
    .flatMap(([, , text]) => text?.split(SLOT_OR_BREAK) ?? []);
}

function phrasesOf(texts: string[]): Set<string> {
  return new Set(phrasesIn(unescaped(texts)));
}

function withoutComments(code: string): string {
  return code.replace(/^[ \t]*#.*$/gm, "");
}

/** The same for a text and for a literal of it, however that is quoted or wrapped. */
function plain(text: string): string {
  return text.replace(/\\[nrt]|[\\"'\s]/g, "");
}
