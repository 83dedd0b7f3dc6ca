/**
 * Fills in the prompts. `prompts/parts.md` holds the short ones, each under its name.
 * @module
 */

import partsFile from "./prompts/parts.md" with { type: "text" };
import systemFile from "./prompts/system.md" with { type: "text" };
import { formatCount } from "./text.ts";

type Values = Record<string, string | number>;

/** The text under each `## ` heading of a prompt file. */
export function sectionsOf(file: string): [heading: string, text: string][] {
  return file.split(/^## /m).slice(1).map((section) => {
    const [heading, ...lines] = section.split("\n");
    return [heading!, lines.join("\n").trim()];
  });
}

/** Gives the function that fills in a section of this file, by its heading. */
export function promptsIn(file: string): (name: string, values?: Values) => string {
  const templates = new Map(sectionsOf(file));
  return (name, values = {}) => {
    const template = templates.get(name);
    if (template === undefined) throw new Error(`There is no prompt named ${name}`);
    return fill(template, values);
  };
}

export const prompt = promptsIn(partsFile);

/** Holds nothing of the task or the data, so that agents of one kind share a cached prefix. */
export function systemPrompt(
  limits: { truncate_len: number; max_prompt_tokens: number },
  { isOneTable, hasFiles }: { isOneTable: boolean; hasFiles: boolean },
  helperLines: string,
): string {
  const kind = isOneTable ? "table" : hasFiles ? "files" : "value";
  return fill(systemFile.trim(), {
    truncate_len: limits.truncate_len,
    // Three characters a token leaves room for text that is dense in tokens.
    helpers: fill(helperLines, { ask_chars: limits.max_prompt_tokens * 3 }),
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
