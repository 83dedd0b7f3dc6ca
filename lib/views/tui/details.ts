/**
 * The selected item's text, as lines of a given width.
 * @module
 */

import { clip } from "../../core/text.ts";
import { formatDuration, joinFacts, longCost } from "../format.ts";
import { highlightPython } from "../highlight.ts";
import type { Item, Section } from "../outline.ts";
import { paint, type Style, wrap } from "../screen.ts";
import { printable } from "../terminal.ts";

/** A longer section would make each key press slow. */
const LONGEST_SECTION = 100_000;
const SCOPE_STYLES: Record<string, Style> = {
  keyword: "magenta",
  built_in: "cyan",
  title: "blue",
  string: "green",
  number: "yellow",
  literal: "yellow",
  comment: "gray",
};
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#x27": "'" };

export function detailLines(item: Item, columns: number): string[] {
  const facts = joinFacts([
    item.tally.calls > 0 && `cost ${longCost(item.tally)}`,
    item.ms && formatDuration(item.ms),
    item.facts,
  ]);
  const blocks = item.sections.map((section) =>
    `${paint("bold", section.title)}\n${body(section)}`
  );
  return wrap(joinFacts([paint("dim", printable(facts)), ...blocks], "\n\n"), columns);
}

function body({ text, style }: Section): string {
  const safe = printable(clip(text, LONGEST_SECTION));
  if (style === "code") return paintPython(safe);
  return style === "error" ? paint("red", safe) : safe;
}

/** The highlighter writes only HTML, so its spans are turned into colours. */
function paintPython(code: string): string {
  const scopes: string[] = [];
  const token = /<span class="(?:hljs-)?(\w*)[^>]*>|<\/span>|([^<]+)/g;
  return highlightPython(code).replace(token, (_, scope?: string, escaped?: string) => {
    if (scope !== undefined) scopes.push(scope);
    else if (escaped === undefined) scopes.pop();
    const text = escaped?.replace(/&(#?\w+);/g, (_, name) => ENTITIES[name]!) ?? "";
    const style = SCOPE_STYLES[scopes.at(-1) ?? ""];
    return style ? paint(style, text) : text;
  });
}
