/**
 * The text that a browser shows of HTML, for web pages, mail and books.
 * @module
 */

import { type Cell, gridOf, MAX_COLUMNS, tableText, withCovered } from "./grid.ts";
import type { Range } from "../places.ts";
import { bytesOf, type FileBytes, markedEncoding } from "./job.ts";
import { fromMathml } from "./math.ts";
import { linked, remark, styled, type TextStyle, TICKED, UNTICKED } from "./notation.ts";
import { allText, descendants, type Element, ElementReader, TEXT } from "./xml.ts";

const UNSEEN = new Set("script style template noscript svg rt rp xml".split(" "));
const BLOCKS = new Set(
  ("address article aside blockquote caption center dd details div dl dt fieldset figcaption " +
    "figure footer form header hr legend li main nav p section summary td th title tr").split(" "),
);
/**
 * Stand for a line break between blocks, and for a space that must stay, until the text is tidied.
 */
const [BREAK, KEPT_SPACE] = ["\ufdd0", "\ufdd1"];

export function* readHtml(source: FileBytes): Generator<string> {
  yield htmlText(decodeHtml(bytesOf(source)));
}

/** In the encoding that the page declares. */
export function decodeHtml(bytes: Uint8Array, fallback = "utf-8"): string {
  const head = new TextDecoder("latin1").decode(bytes.subarray(0, 2048));
  const declared = head.match(/<meta[^>]+charset=["']?([\w-]+)/i)?.[1];
  return new TextDecoder(markedEncoding(bytes) ?? declared ?? fallback).decode(bytes);
}

/** `css` is that of the style sheets which the page links to. */
export function htmlText(html: string, css = ""): string {
  const text = tidy(parsed(html, css).map(write).join(""));
  return text && `${text.replaceAll(KEPT_SPACE, " ")}\n`;
}

/** The page's tables of data, in order, for `sql`. */
export function htmlTables(html: string): { csv: string; merges: Range[] }[] {
  const within = (element: Element): Element[] =>
    descendants(element, "table").flatMap((table) => [table, ...within(table)]);
  return [...new Set(parsed(html, "").flatMap(within))].flatMap((table) => {
    // A link's address is left out: it would make equal labels differ, and turn a number into text.
    for (const link of descendants(table, "a")) delete link.attributes.href;
    const cells = cellsOf(table);
    return cells ? [gridOf(cells).asData()] : [];
  });
}

function parsed(html: string, css: string): Element[] {
  const reader = new ElementReader({ tags: ["whole"], isMixed: true, isHtml: true });
  const roots = [...reader.read(`<whole>${html}`), ...reader.end()];
  const classes = classesIn(css + roots.flatMap((root) => descendants(root, "style")).map(allText));
  if (classes.size > 0) roots.forEach((root) => applyClasses(root, classes));
  return roots;
}

/** Word processors and books raise or strike text with a class of its own, as in `span.c2 {…}`. */
function classesIn(css: string): Map<string, string> {
  const classes = new Map<string, string>();
  for (const rule of css.split("}")) {
    const [selectors = "", body = ""] = rule.split("{");
    if (!/vertical-align|line-through|[\s;]top:/.test(body)) continue;
    for (const selector of selectors.split(",")) {
      const name = selector.trim().match(/^(?:span)?\.([\w-]+)$/)?.[1];
      if (name) classes.set(name, body);
    }
  }
  return classes;
}

function applyClasses({ attributes, children }: Element, classes: Map<string, string>): void {
  for (const name of attributes.class?.split(" ") ?? []) {
    if (classes.has(name)) attributes.style = `${attributes.style ?? ""};${classes.get(name)}`;
  }
  for (const each of children) applyClasses(each, classes);
}

function tidy(text: string): string {
  return text.replace(/ {2,}/g, " ").replace(/ ?\ufdd0[ \ufdd0]*/g, BREAK)
    .replace(/\n ?\ufdd0|\ufdd0/g, "\n").replace(/ ?\n ?/g, "\n").replace(/\n{3,}/g, "\n\n")
    .replace(/^[ \n]+/, "").trimEnd();
}

function block(text: string): string {
  return BREAK + text + BREAK;
}

function write(element: Element): string {
  if (element.tag === TEXT) return element.text.replace(/\s+/g, " ").replaceAll("\u00ad", "");
  if (UNSEEN.has(element.tag)) return "";
  const style = styleOf(element);
  const text = content(element);
  if (!style.position && !style.isStruck && !style.isHidden) return text;
  return text.split(BREAK).map((line) => styled(line, style)).join(BREAK);
}

function styleOf({ tag, attributes: { style = "", hidden } }: Element): TextStyle {
  const isShifted = tag === "span" && /position:\s*relative/.test(style) &&
    /\btop:\s*-0?\.[2-9]/.test(style);
  const isRaised = tag === "sup" || isShifted || /vertical-align:\s*super/.test(style);
  const isLowered = tag === "sub" || /vertical-align:\s*sub/.test(style);
  return {
    position: isRaised ? "raised" : isLowered ? "lowered" : undefined,
    isStruck: ["s", "del", "strike"].includes(tag) || style.includes("line-through"),
    isHidden: hidden !== undefined || /display:\s*none/.test(style),
  };
}

function inside(element: Element): string {
  return element.children.map(write).join("");
}

function content(element: Element): string {
  const { tag, attributes } = element;
  if (/^h[1-6]$/.test(tag)) return block(`${"#".repeat(Number(tag[1]))} ${tidy(inside(element))}`);
  switch (tag) {
    case "br":
      return "\n";
    case "a": {
      const address = /^[a-z]+:/i.test(attributes.href ?? "") ? attributes.href : undefined;
      return inside(element).replace(/[^\ufdd0]*[^\ufdd0\s]/, (line) => linked(line, address));
    }
    case "img":
      return attributes.alt?.trim() ? remark("picture", attributes.alt) : "";
    case "math":
      return fromMathml(element);
    case "pre":
      return block(preformatted(element));
    case "ul":
    case "ol":
      return list(element);
    case "table":
      return table(element);
    case "input":
      return input(element);
    case "select": {
      const options = descendants(element, "option");
      return ` ${allText(options.find((each) => "selected" in each.attributes) ?? options[0])} `;
    }
    default:
      return BLOCKS.has(tag) ? block(inside(element)) : inside(element);
  }
}

function preformatted({ tag, text, children }: Element): string {
  if (tag === "br") return "\n";
  return text.replaceAll("\r", "").replaceAll(" ", KEPT_SPACE) +
    children.map(preformatted).join("");
}

function input({ attributes: { type = "text", checked, value = "" } }: Element): string {
  if (/^(checkbox|radio)$/i.test(type)) return ` ${checked === undefined ? UNTICKED : TICKED} `;
  return /^(hidden|password)$/i.test(type) ? "" : ` ${value} `;
}

function list({ tag, attributes, children }: Element): string {
  let number = Number(attributes.start ?? 1) - 1;
  return children.map((item) => {
    if (item.tag !== "li") return write(item);
    number = Number(item.attributes.value ?? number + 1);
    const text = tidy(write(item)).replaceAll("\n", `\n${KEPT_SPACE.repeat(2)}`);
    return text && block(`${tag === "ol" ? `${number}.` : "-"} ${text}`);
  }).join("");
}

function table(element: Element): string {
  const cells = cellsOf(element);
  if (!cells) return block(inside(element));
  return descendants(element, "caption").map(write).join("") + block(tableText(cells).trimEnd());
}

/** Where end tags are left out, as HTML allows, the parser may put a row or a cell inside the last. */
function unnested(parent: Element, ...tags: string[]): Element[] {
  const alone = (element: Element): Element => ({
    ...element,
    children: element.children.filter(({ tag }) => !tags.includes(tag)).map(alone),
  });
  return descendants(parent, ...tags).flatMap((element) => {
    const inner = unnested(element, ...tags);
    return inner.length > 0 ? [alone(element), ...inner] : [element];
  });
}

/** Undefined for a table that holds no data. */
function cellsOf(element: Element): Cell[][] | undefined {
  // Mail and old pages use tables to place their paragraphs.
  if (descendants(element, "table").length > 0) return undefined;
  const rows = unnested(element, "tr").map((row) => unnested(row, "td", "th"));
  if (rows.every((cells) => cells.length < 2)) return undefined;
  /** For each column, the first row that no cell above reaches into. */
  const freeFrom: number[] = [];
  return rows.map((cells, row) => {
    const placed: Cell[] = [];
    for (const cell of cells) {
      while ((freeFrom[placed.length] ?? 0) > row) placed.push({ text: "" });
      if (placed.length > MAX_COLUMNS) throw new Error("a table is too wide");
      const [columns, rows] = [cell.attributes.colspan, cell.attributes.rowspan]
        .map((span) => Math.min(Math.max(Math.floor(Number(span)) || 1, 1), 1000));
      for (const each of withCovered({ text: tidy(write(cell)), columns, rows })) {
        freeFrom[placed.push(each) - 1] = row + rows!;
      }
    }
    return placed;
  });
}
