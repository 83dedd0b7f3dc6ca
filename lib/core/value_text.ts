/**
 * Finds the value in a model's text, in the forms that models really write it.
 * @module
 */

import { isJson } from "./json.ts";
import type { JsonText } from "./repl.ts";
import type { Check } from "./schema.ts";
import { excerpt } from "./text.ts";

export type Reading = { json: JsonText } | { fault: string };

const FENCED = /```\w*\s*([^]*?)\s*```/g;
const DECORATION = /^[*`]+|[*`.]+$/g;

/** The first reading that meets the schema, from the most literal on. */
export function readValue(text: string, check: Check): Reading {
  const bare = text.trim();
  const word = bare.replace(DECORATION, "");
  const fenced = [...bare.matchAll(FENCED)].map(([, body]) => body!);
  const written = [bare, ...fenced].filter(isJson);
  // JSON of the wrong shape is a mistake, not a string that happens to look like JSON.
  const strings = isJson(bare) && /^["[{n]/.test(bare) ? [] : [bare, word, word.toLowerCase()];
  const json = [
    ...written,
    ...[word === "None" ? "null" : word.toLowerCase()].filter((text) =>
      /^[^"[{]/.test(text) && isJson(text)
    ),
    ...strings.map((text) => JSON.stringify(text)),
  ].find((candidate) => check(JSON.parse(candidate)) === null);
  if (json !== undefined) return { json };
  const [nearest = JSON.stringify(bare)] = written;
  return { fault: `${check(JSON.parse(nearest))}, in ${excerpt(bare, 80)}` };
}
