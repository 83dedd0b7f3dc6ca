/**
 * Fills in the prompts. `prompts/parts.md` holds the short ones, each under its name.
 * @module
 */

import partsFile from "./prompts/parts.md" with { type: "text" };
import systemFile from "./prompts/system.md" with { type: "text" };
import { formatCount } from "./text.ts";
import type { Traits } from "./traits.ts";

type Values = Record<string, string | number>;

const parts = new Map(
  partsFile.split(/^## /m).slice(1).map((section) => {
    const [name, ...lines] = section.split("\n");
    return [name, lines.join("\n").trim()];
  }),
);

export function prompt(name: string, values: Values = {}): string {
  const template = parts.get(name);
  if (template === undefined) throw new Error(`There is no prompt named ${name}`);
  return fill(template, values);
}

/** Holds nothing of the task or the data, so that agents of one kind share a cached prefix. */
export function systemPrompt(
  limits: { truncate_len: number; max_prompt_tokens: number },
  traits: Traits & { canDelegate: boolean; isRoot: boolean; takesImages?: boolean },
): string {
  const { canDelegate, hasFiles, isMapping, hasTables, hasPages } = traits;
  const helpers = [
    isMapping && prompt("mapping"),
    hasFiles && prompt("search", { globs: isMapping ? "*globs, " : "" }),
    hasPages && prompt("page"),
    hasFiles && (isMapping || !hasTables) && prompt("cite"),
    hasTables && prompt("sql"),
    traits.hasHistory && prompt("history"),
    traits.hasHtml && prompt("html_text"),
    // Three characters a token leaves room for text that is dense in tokens.
    prompt("helpers", { ask_chars: limits.max_prompt_tokens * 3 }),
    traits.hasImages && traits.takesImages && prompt("images"),
    traits.mayHoldLogs && prompt("patterns"),
    traits.isRoot && prompt("chart"),
    canDelegate && prompt("llm_query"),
  ];
  const kind = hasTables && !isMapping ? "table" : hasFiles ? "files" : "value";
  return fill(systemFile.trim(), {
    truncate_len: limits.truncate_len,
    helpers: helpers.filter(Boolean).join("\n"),
    first_example: prompt(`first_example_${kind}`),
    example: prompt(`example_${kind}`),
  });
}

export function paragraphs(...texts: (string | false | null | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

function fill(template: string, values: Values): string {
  return template.replace(/\{\{(\w+)\}\}/g, (_, name: string) => {
    const value = values[name];
    if (value === undefined) throw new Error(`The prompt needs a value for ${name}`);
    return typeof value === "number" ? formatCount(value) : value;
  });
}
