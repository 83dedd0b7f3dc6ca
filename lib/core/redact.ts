/**
 * Keeps the values of `env_variables` out of prompts and logs.
 * @module
 */

import type { JsonText } from "./repl.ts";

/** A shorter value is more likely a switch than a secret, and would match ordinary text. */
const MIN_SECRET_LENGTH = 8;

export type Redact = <Data>(data: Data) => Data;

/** Replaces each value with its name, in every string of some plain data. */
export function redactorFor(variables: Record<string, string> = {}): Redact {
  const secrets = Object.entries(variables)
    .filter(([, value]) => value.length >= MIN_SECRET_LENGTH)
    .flatMap(([name, value]) =>
      [[name, value], [name, JSON.stringify(value).slice(1, -1)]] as const
    )
    .sort(([, a], [, b]) => b.length - a.length);
  if (secrets.length === 0) return (data) => data;
  const hide = (text: string): string =>
    secrets.reduce((rest, [name, value]) => rest.replaceAll(value, `[env:${name}]`), text);
  return (data) =>
    JSON.parse(JSON.stringify(data), (_, value) => typeof value === "string" ? hide(value) : value);
}

/** Undoes that in recorded JSON. */
export function reveal(json: JsonText, variables: Record<string, string> = {}): JsonText {
  return json.replace(
    /\[env:([^\]]+)\]/g,
    (mark, name: string) =>
      Object.hasOwn(variables, name) ? JSON.stringify(variables[name]).slice(1, -1) : mark,
  );
}
