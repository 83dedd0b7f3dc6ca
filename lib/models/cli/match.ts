/**
 * The dotted paths and match maps with which a preset picks things out of JSON.
 * @module
 */

import type { Condition, MatchRule } from "../../config/cli_agent.ts";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Every value at the paths. A `*` stands for each item or field. */
export function valuesAt(root: unknown, paths: string | string[] = []): unknown[] {
  return [paths].flat().flatMap((path) =>
    path.split(".").reduce((found, key) => found.flatMap((value) => children(value, key)), [root])
  );
}

function children(value: unknown, key: string): unknown[] {
  if (typeof value !== "object" || value === null) return [];
  if (key === "*") return Object.values(value);
  return Object.hasOwn(value, key) ? [Reflect.get(value, key)] : [];
}

/** A map matches if all its conditions hold, and a list if any of its maps does. */
export function matches(subject: unknown, match: MatchRule = {}): boolean {
  return [match].flat().some((conditions) =>
    Object.entries(conditions).every(([path, wanted]) => holds(valuesAt(subject, path), wanted))
  );
}

function holds(found: unknown[], wanted: Condition): boolean {
  if (Array.isArray(wanted)) return wanted.some((choice) => holds(found, choice));
  if (typeof wanted !== "object" || wanted === null) return found.includes(wanted);
  if ("not" in wanted) return !holds(found, wanted.not);
  if ("exists" in wanted) return found.some(isPresent) === wanted.exists;
  const pattern = new RegExp(wanted.regex, "i");
  return found.filter(isPresent).some((value) => pattern.test(asText(value)));
}

/** An empty string counts as absent, as it does for an environment variable. */
export function isPresent(value: unknown): boolean {
  return value !== undefined && value !== null && value !== "";
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
