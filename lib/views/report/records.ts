/**
 * A JSON value as tables and lists, with its keys in their order and its numbers digit for digit.
 * @module
 */

import type { JsonText } from "../../core/repl.ts";
import { formatCount } from "../../core/text.ts";
import type { WriteText } from "./markdown.ts";
import { html, LONG_TEXT, type Markup, scrolling } from "./markup.ts";

/** A number, a boolean or null, as it was written. */
class Literal {
  constructor(readonly text: string) {}
}
type Value = string | Literal | Value[] | Map<string, Value>;

/** A browser takes seconds to lay out more. */
const MOST_CELLS = 100_000;
/** Records with more keys than this between them have too little in common for one table. */
const MOST_COLUMNS = 40;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g;

/** `isCut` says that the value has more cells than are shown. A table has a `count` of rows. */
export function recordsOf(
  json: JsonText,
  write: WriteText,
): { markup: unknown; isCut: boolean; count?: number } {
  const writer = new Writer(write);
  const value = parse(json);
  const markup = writer.value(value);
  const count = value instanceof Map ? value.size : Array.isArray(value) ? value.length : undefined;
  return {
    markup: count === undefined ? markup : scrolling(html`${markup}`),
    isCut: writer.isCut,
    count,
  };
}

function parse(json: JsonText): Value {
  // An object would put keys such as "2024" first, so each gets a letter in front for now.
  const marked = json.replace(STRING, (text, colon) => colon ? `"k${text.slice(1)}` : text);
  return JSON.parse(marked, (_key, value, { source = "" } = {}) => {
    if (typeof value === "string" || Array.isArray(value)) return value;
    if (source) return new Literal(source);
    return new Map(Object.entries(value).map(([key, part]) => [key.slice(1), part]));
  });
}

// deno-fmt-ignore
class Writer {
  isCut = false;
  #room = MOST_CELLS;

  constructor(private readonly write: WriteText) {}

  value(value: Value): unknown {
    this.#room--;
    if (typeof value === "string") return this.write(value);
    if (value instanceof Literal) return value.text;
    const entries = [...value.entries()];
    if (entries.length === 0) return value instanceof Map ? "{}" : "[]";
    const columns = columnsOf(entries.map(([, part]) => part));
    if (Array.isArray(value) && !columns && !value.every(Array.isArray)) {
      return html`<ul>${this.#each(value, (part) => html`<li dir="auto"><span>${this.value(part)}</span></li>`, "li")}</ul>`;
    }
    const hasKeys = value instanceof Map;
    const cellsOf = (part: Value): (Value | undefined)[] =>
      columns?.map((key) => (part as Map<string, Value>).get(key)) ?? (hasKeys ? [part] : part as Value[]);
    const first = cellsOf(entries[0]![1]);
    const head = columns && html`<thead><tr>${hasKeys && html`<td></td>`}${columns.map((key, index) =>
      html`<th dir="auto"${classOf(first[index])}>${key}</th>`
    )}</tr></thead>`;
    const rows = this.#each(entries, ([key, part]) => html`<tr>${
      hasKeys && html`<th scope="row" dir="auto">${this.write(String(key))}</th>`
    }${this.#each(cellsOf(part), (cell) =>
      html`<td dir="auto"${classOf(cell)}>${this.value(cell ?? "")}</td>`, "td"
    )}</tr>`, "tr");
    return html`<table class="records">${head}<tbody>${rows}</tbody></table>`;
  }

  /** Stops where the room ends, and says how many parts are left. */
  #each<Part>(parts: Part[], write: (part: Part) => Markup, tag: "li" | "tr" | "td"): Markup[] {
    const written: Markup[] = [];
    for (const part of parts) {
      if (this.#room <= 0 && (tag !== "td" || written.length >= MOST_COLUMNS)) {
        this.isCut = true;
        const rest = `… ${formatCount(parts.length - written.length)} more`;
        const cell = html`<td>${rest}</td>`;
        return [...written, { li: html`<li>${rest}</li>`, tr: html`<tr>${cell}</tr>`, td: cell }[tag]];
      }
      written.push(write(part));
    }
    return written;
  }
}

/** The keys of records that fit one table. */
function columnsOf(parts: Value[]): string[] | undefined {
  const keys = new Set<string>();
  for (const part of parts) {
    if (!(part instanceof Map)) return;
    for (const key of part.keys()) keys.add(key);
    if (keys.size > MOST_COLUMNS) return;
  }
  return keys.size > 0 ? [...keys] : undefined;
}

function classOf(value: Value | undefined): Markup | false {
  if (typeof value === "string") {
    return value.length > LONG_TEXT && html`
      class="long"
    `;
  }
  return value instanceof Literal && /\d/.test(value.text) && html`
    class="right"
  `;
}
