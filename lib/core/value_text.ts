/**
 * Finds the value in a model's text, in the forms that models really write it.
 * @module
 */

import { isJson } from "./json.ts";
import type { JsonText } from "./repl.ts";
import type { Check } from "./schema.ts";
import { excerpt } from "./text.ts";

export type ParsedValue = { json: JsonText } | { fault: string };

const FENCED = /```\w*\s*([^]*?)\s*```/g;
const DECORATION = /^[*`]+|(?<![*`.])[*`.]+$/g;
/** Not any words before a colon: a model that merely repeats "Rating: 5" has given no result. */
const LEAD_IN = /^\W*(the )?(final )?(answer|result)( is:?|\W*:)[\s*]*/i;
const WRAPPED = /^\{\s*(?:"type":\s*"\w+",\s*)?"(?:value|answer|result)":([^]*)\}$/;
const BRACKET_OR_STRING = /[{}[\]]|"[^"\\\n]*(?:\\.[^"\\\n]*)*"/g;

/**
 * Tries each way of reading the text, from the most literal on, until one meets the schema. If that
 * way gives two different values, one may be a draft or an example, so neither is taken.
 */
export function readValue(text: string, check: Check): ParsedValue {
  const bare = text.trim();
  const lines = bare.split("\n").map((line) => line.trim());
  const outerLines = lines.length > 1 ? [lines[0]!, lines.at(-1)!] : [];
  const written = isJson(bare) ? [[bare]] : [
    [...bare.matchAll(FENCED)].map(([, body]) => body!).filter(isJson),
    [...structuresIn(bare), ...outerLines.slice(0, 1).filter(isString)].filter(isJson),
  ];
  const ways = [
    ...written,
    ...spellingsOf(bare).map((json) => [json]),
    ...isJson(bare) ? [] : [
      (lines.length > 1 ? outerLines : lines).flatMap((line) =>
        spellingsOf(line.replace(LEAD_IN, "")).find(meets) ?? []
      ),
    ],
    written.flat().flatMap(unwrapped),
  ];

  function meets(json: JsonText): boolean {
    return check(JSON.parse(json)) === null;
  }

  for (const candidates of ways) {
    const [json, ...others] = candidates.filter(meets);
    if (json === undefined) continue;
    if (others.every((other) => compact(other) === compact(json))) return { json };
    return { fault: `there is more than one value, in ${excerpt(bare, 80)}` };
  }
  const [nearest = JSON.stringify(bare)] = written.flat();
  return { fault: `${check(JSON.parse(nearest))}, in ${excerpt(bare, 80)}` };
}

/** What a word may stand for: `**True**.` for true, `Spam` for "spam". */
function spellingsOf(text: string): JsonText[] {
  // JSON of the wrong shape is a mistake, not a string that happens to look like JSON.
  if (/^["[{n]/.test(text) && isJson(text)) return [text];
  const word = text.replace(DECORATION, "");
  const scalar = word === "None" ? "null" : word.toLowerCase();
  const strings = [text, word, word.toLowerCase()].map((text) => JSON.stringify(text));
  return /^[^"[{]/.test(scalar) && isJson(scalar) ? [scalar, ...strings] : strings;
}

/**
 * The outermost brackets that start a line or follow a colon. A part of a broken value is no value,
 * and neither is a footnote such as [1].
 */
function structuresIn(text: string): string[] {
  const found: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of text.matchAll(BRACKET_OR_STRING)) {
    if ("{[".includes(token) && depth++ === 0) start = index;
    if (!"}]".includes(token) || depth === 0 || --depth > 0) continue;
    const before = text.slice(Math.max(0, start - 20), start);
    if (/(^|[\n:])[\s*`]*$/.test(before)) found.push(text.slice(start, index + 1));
  }
  return found;
}

/** Told to reply with JSON, small models put a lone value in an object, as `{"value": 42}`. */
function unwrapped(json: JsonText): JsonText[] {
  const [, inner] = json.match(WRAPPED) ?? [];
  return inner && isJson(inner) ? [inner.trim()] : [];
}

function isString(text: string): boolean {
  return text.startsWith('"');
}

function compact(json: JsonText): JsonText {
  return JSON.stringify(JSON.parse(json));
}
