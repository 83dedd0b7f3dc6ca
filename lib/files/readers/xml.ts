/**
 * Elements of XML and HTML, built a few at a time so that a large document is never held whole.
 * @module
 */

import { Parser } from "htmlparser2";

/** Tags and attributes have no namespace prefix. */
export interface Element {
  tag: string;
  attributes: Record<string, string | undefined>;
  children: Element[];
  /** Its own text, without its children's. */
  text: string;
}

export interface WantedTags {
  /** The outermost elements with one of these tags are given whole. */
  tags: string[];
  /** Of these, only the start is given, with its attributes. */
  starts?: string[];
  /** Makes each text a child with the tag `TEXT`, for formats that mix text and elements. */
  isMixed?: boolean;
  isHtml?: boolean;
}

export const TEXT = "#text";

/** How many elements are held at once: those of one paragraph, sheet row or table. */
const MAX_HELD = 3e6;
const MAX_DEPTH = 500;

export class ElementReader {
  readonly #parser: Parser;
  readonly #complete: Element[] = [];

  constructor({ tags, starts = [], isMixed, isHtml }: WantedTags) {
    const open: Element[] = [];
    let held = 0;
    this.#parser = new Parser({
      onopentag: (name, prefixed) => {
        const tag = withoutPrefix(name);
        const isStart = open.length === 0 && starts.includes(tag);
        if (open.length === 0 && !isStart && !tags.includes(tag)) return;
        const element: Element = { tag, attributes: {}, children: [], text: "" };
        // Where two attributes differ only in their prefixes, the later one is kept.
        for (const key in prefixed) element.attributes[withoutPrefix(key)] = prefixed[key];
        if (isStart) return void this.#complete.push(element);
        held = open.length === 0 ? 1 : held + 1;
        if (held > MAX_HELD) throw new Error("a table or paragraph is too large");
        open.at(-1)?.children.push(element);
        if (open.push(element) > MAX_DEPTH) throw new Error("it is nested too deeply");
      },
      ontext(text) {
        const parent = open.at(-1);
        const last = parent?.children.at(-1);
        if (!parent) return;
        if (!isMixed) parent.text += text;
        else if (last?.tag === TEXT) last.text += text;
        else parent.children.push({ tag: TEXT, attributes: {}, children: [], text });
      },
      onclosetag: () => {
        const element = open.pop();
        if (element && open.length === 0) this.#complete.push(element);
      },
    }, { xmlMode: !isHtml, recognizeSelfClosing: true });
  }

  /** Gives the elements that this text completes. */
  read(text: string): Element[] {
    this.#parser.write(text);
    return this.#complete.splice(0);
  }

  /** Closes the elements that are still open. */
  end(): Element[] {
    this.#parser.end();
    return this.#complete.splice(0);
  }
}

function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

/** The first element along a path of tags. */
export function child(element: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((parent, tag) => parent?.children.find((each) => each.tag === tag), element);
}

/** The `val` attribute at a path of tags, which is how Office stores a setting. */
export function setting(element: Element | undefined, ...path: string[]): string | undefined {
  return child(element, ...path)?.attributes.val;
}

/** The outermost elements below one that have one of the tags. */
export function descendants(element: Element | undefined, ...tags: string[]): Element[] {
  const found = (each: Element): Element[] =>
    tags.includes(each.tag) ? [each] : descendants(each, ...tags);
  return element?.children.flatMap(found) ?? [];
}

export function allText(element: Element | undefined): string {
  return element ? element.text + element.children.map(allText).join("") : "";
}

export function isTrue(value: string | undefined): boolean {
  return value === "1" || value === "true" || value === "on";
}
