/**
 * The paragraphs, lists, tables and frames of an OpenDocument file, as the same text as Word's.
 * @module
 */

import { MAX_COLUMNS, tableText } from "../grid.ts";
import type { Reading } from "../job.ts";
import { linked, picture, remark, styled, type TextStyle, TICKED, UNTICKED } from "../notation.ts";
import { allText, child, descendants, type Element, isTrue, TEXT } from "../xml.ts";
import { type Counter, nextLabel, type OdfStyles } from "./odf_styles.ts";

export const CELL_TAGS = ["table-cell", "covered-table-cell"];

/** Deleted text, stored labels, and what is said about a thing rather than shown. */
const SKIPPED = new Set([
  "tracked-changes",
  "number",
  "note-citation",
  "creator",
  "creator-initials",
  "date",
  "desc",
  "ruby-text",
  "binary-data",
]);
const MAX_LEVEL = 9;

export class OdfWriter {
  readonly #styles: OdfStyles;
  /** The text of equations and charts, by their folder. */
  readonly #objects: Map<string, string>;
  readonly #reading: Reading;
  /** The text of form controls, by their id. */
  readonly #controls = new Map<string | undefined, string>();
  /** By a list's id, and by its style for the latest list in that style. */
  readonly #counters = new Map<string | undefined, Counter>();

  constructor(styles: OdfStyles, objects: Map<string, string>, reading: Reading) {
    this.#styles = styles;
    this.#objects = objects;
    this.#reading = reading;
  }

  write(element: Element, style: TextStyle = {}): string {
    const { tag, attributes } = element;
    // The `date` of a comment has no attribute, and that of a field has.
    if (SKIPPED.has(tag) && !attributes["date-value"]) return "";
    switch (tag) {
      case TEXT:
        return styled(element.text.replace(/[ \t\r\n]+/g, " "), style);
      case "s":
        return " ";
      case "tab":
        return "\t";
      case "line-break":
        return "\n";
      case "span":
        return this.#inside(element, { ...style, ...this.#styles.text(attributes["style-name"]) });
      case "p":
        return this.#paragraph(element, "");
      case "h": {
        const level = Math.min(Math.max(Number(attributes["outline-level"]) || 1, 1), MAX_LEVEL);
        const isNumbered = !isTrue(attributes["is-list-header"]);
        const label = isNumbered ? nextLabel(this.#styles.headings, level - 1) : "";
        return this.#paragraph(element, `${"#".repeat(level)} ${label}`);
      }
      case "a":
        return linked(this.#inside(element, style), attributes.href);
      case "list":
        return this.#list(element, this.#counterOf(element), 0);
      case "table":
        return this.#table(element);
      case "note":
        return remark(attributes["note-class"] ?? "footnote", this.blocks(element));
      case "annotation":
        return remark("comment", this.blocks(element), allText(child(element, "creator")));
      case "notes": {
        const frames = element.children.filter((each) => each.attributes.class === "notes");
        const text = frames.map((frame) => this.write(frame)).join("");
        return text.trim() && `${remark("speaker's notes", text)}\n`;
      }
      case "frame":
        return this.#frame(element);
      case "forms":
        return this.#learnControls(element);
      case "control":
        return this.#controls.get(attributes.control) ?? "";
      case "fieldmark": {
        if (!attributes.type?.endsWith("FORMCHECKBOX")) return "";
        const state = element.children.find((each) => each.attributes.name === "Checkbox_Checked");
        return isTrue(state?.attributes.value) ? TICKED : UNTICKED;
      }
      default:
        return descendants(element, "p", "h").length > 0
          ? this.blocks(element)
          : this.#inside(element, style);
    }
  }

  /** The children of an element that holds paragraphs, and so no text of its own. */
  blocks({ children }: Element): string {
    return children.map((each) => each.tag === TEXT ? "" : this.write(each)).join("");
  }

  #inside(element: Element, style: TextStyle): string {
    return element.children.map((each) => this.write(each, style)).join("");
  }

  #paragraph(element: Element, start: string): string {
    const text = this.#inside(element, this.#styles.text(element.attributes["style-name"]));
    return text.trim() && `${start}${text.replace(/^[ \n]+/, "").trimEnd()}\n`;
  }

  #counterOf({ attributes }: Element): Counter {
    const name = attributes["style-name"];
    const continued = isTrue(attributes["continue-numbering"]) ? name : attributes["continue-list"];
    const counts = continued && this.#counters.get(continued)?.counts || [];
    const counter = { levels: this.#styles.list(name), counts };
    this.#counters.set(name, counter).set(attributes.id, counter);
    return counter;
  }

  #list(list: Element, counter: Counter, level: number): string {
    return list.children.flatMap((item) =>
      item.children.filter(({ tag }) => tag !== TEXT && tag !== "number").map((each, index) => {
        if (each.tag === "list") return this.#list(each, counter, Math.min(level + 1, MAX_LEVEL));
        const text = this.write(each);
        if (index > 0 || item.tag !== "list-item" || !text) return text;
        const label = nextLabel(counter, level, item.attributes["start-value"]);
        if (each.tag === "h") return text.replace(/^#+ /, (hashes) => hashes + label);
        return (label === "- " ? "  ".repeat(level) : "") + label + text;
      })
    ).join("");
  }

  #table(table: Element): string {
    return tableText(
      descendants(table, "table-row").map((row) =>
        descendants(row, ...CELL_TAGS).flatMap((element) => {
          const { attributes } = element;
          const length = Math.min(Number(attributes["number-columns-repeated"] ?? 1), MAX_COLUMNS);
          return Array(length).fill({
            text: this.blocks(element),
            columns: Number(attributes["number-columns-spanned"] ?? 1),
            rows: Number(attributes["number-rows-spanned"] ?? 1),
          });
        })
      ),
    );
  }

  /** A frame may hold one thing in several forms, the best first. */
  #frame(frame: Element): string {
    const content = frame.children.find(({ tag }) => tag !== TEXT);
    if (!content || frame.attributes.class === "page-number") return "";
    const end = frame.attributes["anchor-type"] === "as-char" ? "" : "\n";
    if (content.tag === "image") {
      return picture(allText(child(frame, "desc") ?? child(frame, "title"))) + end;
    }
    if (!content.tag.startsWith("object")) {
      const text = this.write(content);
      if (frame.attributes["anchor-type"]) return `\n${text}`;
      return text && frame.attributes.class === "title" ? `# ${text}` : text;
    }
    const text = this.#objects.get(content.attributes.href?.replace(/^\.\/|\/$/g, "") ?? "");
    if (text === undefined) this.#reading.missing("its embedded objects are not read");
    return (text ?? "[embedded object, not read]").trimEnd() + end;
  }

  #learnControls(forms: Element): string {
    const kinds = "checkbox radio text textarea formatted-text combobox listbox date number";
    for (const control of descendants(forms, ...kinds.split(" "))) {
      const { id, label = "", ...state } = control.attributes;
      const isOn = state["current-state"] === "checked" || isTrue(state["current-selected"]);
      const chosen = descendants(control, "option")
        .filter(({ attributes }) => isTrue(attributes["current-selected"]))
        .map(({ attributes }) => attributes.label).join(", ");
      const isBox = control.tag === "checkbox" || control.tag === "radio";
      const text = isBox
        ? `${isOn ? TICKED : UNTICKED} ${label}`
        : state["current-value"] ?? chosen;
      this.#controls.set(id, ` ${text} `);
    }
    return "";
  }
}
