/**
 * Fills in `{{name.path}}` placeholders. It works on parsed data and in one pass, so a value can
 * neither change the structure around it nor be expanded itself.
 * @module
 */

import { asText, isPresent, isRecord, valuesAt } from "./match.ts";
import { merge } from "./overlay.ts";

export type Values = Record<string, unknown>;

const PLACEHOLDER = /\{\{(\w+)((?:\.[\w-]+)*)\}\}/g;
const SPREAD = "...";

/**
 * A string that is one placeholder becomes that value, of whatever type. A string with an absent
 * value is left out of its list or map. The key `...` merges maps into the one that holds it.
 */
export function fill(template: unknown, values: Values): unknown {
  if (typeof template === "string") return fillString(template, values);
  if (Array.isArray(template)) {
    return template.map((item) => fill(item, values)).filter((item) => item !== undefined);
  }
  if (!isRecord(template)) return template;
  return Object.entries(template).flatMap(([key, item]) => {
    const filled = fill(item, values);
    if (filled === undefined) return [];
    return key === SPREAD ? [filled].flat().filter(isRecord) : [{ [key]: filled }];
  }).reduce((all, part) => merge(all, part), {});
}

export function fillText(template: string, values: Values): string | undefined {
  const filled = fillString(template, values);
  return filled === undefined ? undefined : asText(filled);
}

export function hasPlaceholder(template: unknown, name: string): boolean {
  return asText(template ?? "").includes(`{{${name}}}`);
}

function fillString(template: string, values: Values): unknown {
  let whole: unknown;
  let complete = true;
  const text = template.replace(PLACEHOLDER, (placeholder, name: string, path: string) => {
    if (!Object.hasOwn(values, name)) return placeholder;
    const [value] = valuesAt(values, name + path);
    complete &&= isPresent(value);
    if (placeholder !== template) return asText(value);
    whole = value;
    return "";
  });
  return complete ? whole ?? text : undefined;
}
