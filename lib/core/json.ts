/**
 * Works on JSON as text. Parsing it would round long numbers and reorder keys that look like them.
 * @module
 */

import type { JsonText } from "./repl.ts";

/** Standard, but not yet in TypeScript's types. */
const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g;

export function indentJson(json: JsonText): string {
  let depth = 0;
  const newline = (): string => "\n" + "  ".repeat(depth);
  return json.replace(TOKEN, (token) => {
    if (token === "{" || token === "[") return depth++, token + newline();
    if (token === "}" || token === "]") return depth--, newline() + token;
    if (token === ",") return token + newline();
    if (token === ":") return ": ";
    return token.startsWith('"') ? token : token.replace(/\s/g, "");
  });
}

/** One line of JSON: `fields`, plus a field whose value is JSON already. */
export function withJsonField(fields: object, name: string, json: JsonText): JsonText {
  const others = JSON.stringify(fields).slice(1, -1);
  return `{${others}${others && ","}${JSON.stringify(name)}:${json.replace(/[\r\n]/g, "")}}`;
}

/** A string as it is, anything else as indented JSON. */
export function displayJson(json: JsonText): string {
  return json.startsWith('"') ? JSON.parse(json) : indentJson(json);
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * `JSON.parse`, but an integer that a double cannot hold goes through `keep`. By default it is
 * written out again with every digit.
 */
export function parseExactly(json: JsonText, keep: (digits: string) => unknown = rawJSON): unknown {
  return JSON.parse(json, (_key, value, { source = "" } = {}) => {
    const isRounded = typeof value === "number" && !Number.isSafeInteger(value) &&
      /^-?\d+$/.test(source);
    return isRounded ? keep(source) : value;
  });
}

/** `JSON.stringify`, but it takes bigints. */
export function stringifyExactly(value: unknown): JsonText {
  return JSON.stringify(
    value,
    (_key, part) => typeof part === "bigint" ? rawJSON(`${part}`) : part,
  );
}
