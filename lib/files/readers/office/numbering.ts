/**
 * What Word shows before a paragraph but does not store in it: its clause number or bullet, and
 * whether it is a heading.
 * @module
 */

import { fromSymbolFont } from "../notation.ts";
import { child, type Element, setting } from "../xml.ts";

const LEVELS = 9;
const MAX_STYLE_CHAIN = 20;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

export class Numbering {
  readonly #styles: Map<string | undefined, Element>;
  readonly #lists: Map<string | undefined, Element>;
  readonly #designs: Map<string | undefined, Element>;
  /** The latest number at each level. Lists of one design count on from each other. */
  readonly #counts = new Map<Element, (number | undefined)[]>();
  /** The list levels whose start override has been applied, which happens only once. */
  readonly #restarted = new Set<Element>();

  constructor(styles: Element[], definitions: Element[]) {
    const index = (
      elements: Element[],
      tag: string,
      id: string,
    ): Map<string | undefined, Element> =>
      new Map(
        elements.filter((each) => each.tag === tag).map((each) => [each.attributes[id], each]),
      );
    this.#styles = index(styles, "style", "styleId");
    this.#lists = index(definitions, "num", "numId");
    this.#designs = index(definitions, "abstractNum", "abstractNumId");
  }

  /** A style, and those that it is based on. */
  stylesFrom(id: string | undefined): Element[] {
    const styles: Element[] = [];
    let style = id === undefined ? undefined : this.#styles.get(id);
    while (style && styles.length < MAX_STYLE_CHAIN) {
      styles.push(style);
      style = this.#styles.get(setting(style, "basedOn") ?? "");
    }
    return styles;
  }

  /** The start of the next paragraph, such as `## 4.2 `. */
  startOf(properties: Element | undefined): string {
    const styles = this.stylesFrom(setting(properties, "pStyle"));
    const layers = [properties, ...styles.map((each) => child(each, "pPr"))];
    const inherited = (...path: string[]): string | undefined =>
      layers.map((layer) => setting(layer, ...path)).find((value) => value !== undefined);

    const heading = setting(styles[0], "name")?.match(/^heading (\d)$/i)?.[1];
    const label = this.#next(inherited("numPr", "numId"), Number(inherited("numPr", "ilvl") ?? 0));
    return (heading ? "#".repeat(Number(heading)) + " " : "") + (label && `${label} `);
  }

  #next(listId: string | undefined, level: number): string {
    const list = this.#lists.get(listId);
    const design = this.#designOf(list);
    if (!list || !design || !(level >= 0 && level < LEVELS)) return "";
    const at = (parent: Element, depth: number): Element | undefined =>
      parent.children.find(({ attributes }) => attributes.ilvl === `${depth}`);
    const rulesAt = (depth: number): Element | undefined =>
      child(at(list, depth), "lvl") ?? at(design, depth);
    const firstAt = (depth: number): number =>
      Number(setting(at(list, depth), "startOverride") ?? setting(rulesAt(depth), "start") ?? 0);

    const counts = this.#counts.getOrInsert(design, []);
    const override = child(at(list, level), "startOverride");
    if (override && !this.#restarted.has(override)) {
      this.#restarted.add(override);
      counts[level] = undefined;
    }
    for (let depth = 0; depth < level; depth++) counts[depth] ??= firstAt(depth);
    counts[level] = (counts[level] ?? firstAt(level) - 1) + 1;
    for (let depth = level + 1; depth < LEVELS; depth++) {
      if (setting(rulesAt(depth), "lvlRestart") !== "0") counts[depth] = undefined;
    }

    const rules = rulesAt(level);
    if (setting(rules, "numFmt") === "bullet") return "  ".repeat(level) + bulletOf(rules);
    return (setting(rules, "lvlText") ?? "").replace(/%([1-9])/g, (_, digit) => {
      const format = child(rules, "isLgl") ? "decimal" : setting(rulesAt(digit - 1), "numFmt");
      return spell(counts[digit - 1] ?? firstAt(digit - 1), format ?? "decimal");
    }).trim();
  }

  /** A list's design (Word's `abstractNum`) may only point to the one that a list style defines. */
  #designOf(list: Element | undefined): Element | undefined {
    const design = this.#designs.get(setting(list, "abstractNumId"));
    const style = setting(design, "numStyleLink");
    if (!style) return design;
    return this.#designs.values().find((each) => setting(each, "styleLink") === style);
  }
}

/** A checklist's boxes and ticks are bullets too. */
function bulletOf(rules: Element | undefined): string {
  const font = child(rules, "rPr", "rFonts")?.attributes.ascii ?? "";
  const bullet = fromSymbolFont(setting(rules, "lvlText") ?? "", font);
  return /^[☐☑☒✓✔✗✘]$/.test(bullet) ? bullet : "-";
}

/** `format` is one of Word's, such as `lowerRoman`. */
export function spell(number: number, format: string): string {
  if (format === "none") return "";
  if (format === "decimalZero") return `${number}`.padStart(2, "0");
  if (!/^(upper|lower)/.test(format) || !(number >= 1 && number < 4000)) return `${number}`;
  const letter = String.fromCharCode(97 + (number - 1) % 26);
  const text = format.endsWith("Roman") ? roman(number) : letter.repeat(Math.ceil(number / 26));
  return format.startsWith("upper") ? text.toUpperCase() : text;
}

function roman(number: number): string {
  const [letters, value] = ROMAN.find(([, value]) => value <= number) ?? ["", 0];
  return letters && letters + roman(number - value);
}
