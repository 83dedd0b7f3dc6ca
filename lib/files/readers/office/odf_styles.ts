/**
 * What the styles of an OpenDocument file say of its text, and the numbers of its lists and
 * headings.
 * @module
 */

import type { TextStyle } from "../notation.ts";
import { child, type Element } from "../xml.ts";
import { spell } from "./numbering.ts";

export const STYLE_TAGS = ["style", "list-style", "outline-style"];

const MAX_STYLE_CHAIN = 20;
const FORMATS: Record<string, string> = {
  "": "none",
  a: "lowerLetter",
  A: "upperLetter",
  i: "lowerRoman",
  I: "upperRoman",
};

/** A list, or the headings. */
export interface Counter {
  levels: Element | undefined;
  /** The latest number at each level. */
  counts: number[];
}

export class OdfStyles {
  readonly headings: Counter = { levels: undefined, counts: [] };
  readonly #styles = new Map<string, Element>();
  readonly #texts = new Map<string, TextStyle>();

  add(style: Element): void {
    if (style.tag === "outline-style") this.headings.levels = style;
    else this.#styles.set(`${style.tag} ${style.attributes.name}`, style);
    this.#texts.clear();
  }

  list(name: string | undefined): Element | undefined {
    return this.#styles.get(`list-style ${name}`);
  }

  /** A property of a style, or of one that it is based on. `group` is such as `text-properties`. */
  property(name: string | undefined, group: string, property: string): string | undefined {
    for (let step = 0; name !== undefined && step < MAX_STYLE_CHAIN; step++) {
      const style = this.#styles.get(`style ${name}`);
      const value = child(style, group)?.attributes[property];
      if (value !== undefined) return value;
      name = style?.attributes["parent-style-name"];
    }
  }

  /** Holds only what the style sets, so that it can be laid over an outer one. */
  text(name = ""): TextStyle {
    return this.#texts.getOrInsertComputed(name, () => {
      const find = (property: string): string | undefined =>
        this.property(name, "text-properties", property);
      const [position, line, font] = ["text-position", "text-line-through-style", "font-name"]
        .map(find);
      const style: TextStyle = {};
      if (position) {
        const shift = { super: 1, sub: -1 }[position.split(" ")[0]!] ?? parseFloat(position);
        style.position = shift > 0 ? "raised" : shift < 0 ? "lowered" : undefined;
      }
      if (line) style.isStruck = line !== "none";
      // LibreOffice numbers the variants of a font: Symbol1, Symbol2.
      if (font) style.font = font.replace(/(?<=[a-z])\d+$/, "");
      if (find("display") === "none") style.isHidden = true;
      return style;
    });
  }
}

/** Counts an item, and gives its label, such as `4.2 `. Levels count from 0. */
export function nextLabel({ levels, counts }: Counter, level: number, restart?: string): string {
  const rulesAt = (depth: number): Element | undefined =>
    levels?.children.find(({ attributes }) => attributes.level === `${depth + 1}`);
  const firstAt = (depth: number): number => Number(rulesAt(depth)?.attributes["start-value"] ?? 1);
  counts.length = level + 1;
  counts[level] = restart ? Number(restart) : (counts[level] ?? firstAt(level) - 1) + 1;

  const rules = rulesAt(level)?.attributes;
  if (rules?.["num-format"] === undefined) return levels?.tag === "list-style" ? "- " : "";
  const numbers: string[] = [];
  const from = Math.max(level + 1 - Number(rules["display-levels"] ?? 1), 0);
  for (let depth = from; depth <= level; depth++) {
    const format = FORMATS[rulesAt(depth)?.attributes["num-format"] ?? ""] ?? "decimal";
    numbers.push(spell(counts[depth] ??= firstAt(depth), format));
  }
  const number = numbers.filter(Boolean).join(".");
  return number && `${rules["num-prefix"] ?? ""}${number}${rules["num-suffix"] ?? ""} `;
}
