/**
 * A Word document as text, with its tracked changes accepted. It has no fixed pages, so what a
 * reader cites is kept instead: headings, clause numbers, table rows and notes.
 * @module
 */

import type { DocumentText } from "./file.ts";
import { Numbering, setting } from "./numbering.ts";
import { child, type Element, openOffice, rowLine } from "./office.ts";
import type { Progress } from "./worker.ts";

const NOTES = ["footnote", "endnote", "comment"];
const BLOCKS = ["p", "tbl"];
/** Deleted text, properties, and the second copy of a text box. */
const SKIPPED = new Set(["del", "moveFrom", "pPr", "rPr", "Fallback"]);
const CHARACTERS = new Map([["tab", "\t"], ["br", "\n"], ["cr", "\n"], ["noBreakHyphen", "-"]]);

export async function* readDocx(path: string, progress: Progress): DocumentText {
  using file = await openOffice(path);
  const parts = await file.related(file.main);
  const writer = new Writer(
    new Numbering(
      await Array.fromAsync(file.elements(parts.get("styles"), ["style"])),
      await Array.fromAsync(file.elements(parts.get("numbering"), ["abstractNum", "num"])),
    ),
  );
  let hasText = false;
  for await (const block of file.elements(file.main, BLOCKS, progress)) {
    const text = writer.write(block);
    hasText ||= text.trim() !== "";
    yield text;
  }
  if (!hasText) throw new Error("it holds no text; a scan needs OCR first");
  for (const kind of NOTES) {
    for await (const note of file.elements(parts.get(`${kind}s`), [kind])) {
      const mark = writer.marks.get(kind)?.get(note.attributes.id);
      if (mark) yield `${mark}: ${writer.write(note).trim()}\n`;
    }
  }
  const margins = new Set<string>();
  for (const part of new Set(parts.values())) {
    const kind = part.match(/\/(header|footer)\d*\.xml$/)?.[1];
    for await (const margin of file.elements(kind && part, ["hdr", "ftr"])) {
      const text = writer.write(margin).trim();
      if (text) margins.add(`[page ${kind}]: ${text}\n`);
    }
  }
  yield* margins;
}

function isStruck(run: Element): boolean {
  const strike = child(run, "rPr", "strike") ?? child(run, "rPr", "dstrike");
  return strike !== undefined && !["0", "false"].includes(strike.attributes.val ?? "");
}

class Writer {
  /** For each kind of note, the marks that the text has used, by the note's id. */
  readonly marks = new Map<string, Map<string | undefined, string>>();
  readonly #numbering: Numbering;

  constructor(numbering: Numbering) {
    this.#numbering = numbering;
  }

  write(element: Element): string {
    const { tag, attributes } = element;
    if (SKIPPED.has(tag)) return "";
    if (tag === "t") return element.text;
    if (tag === "p") return this.#paragraph(element);
    if (tag === "r" && isStruck(element)) return `~~${this.#inside(element)}~~`;
    if (tag === "tr") return this.#row(element);
    if (tag === "tbl") return `--- Table ---\n${this.#inside(element)}--- End of table ---\n`;
    if (tag === "br" && attributes.type === "page") return "\n--- Page break ---\n";
    const note = NOTES.find((kind) => tag === `${kind}Reference`);
    if (note) return this.#mark(note, attributes.id);
    return CHARACTERS.get(tag) ?? this.#inside(element);
  }

  #inside(element: Element): string {
    return element.children.map((each) => this.write(each)).join("");
  }

  #paragraph(paragraph: Element): string {
    const properties = child(paragraph, "pPr");
    const isDeleted = child(properties, "rPr", "del") ?? child(properties, "rPr", "moveFrom");
    const start = isDeleted ? "" : this.#numbering.startOf(properties);
    const text = this.#inside(paragraph).replace(/^\n+|\n+$/g, "");
    return text.trim() ? `${start}${text}\n` : "";
  }

  #row(row: Element): string {
    if (child(row, "trPr", "del")) return "";
    const cellsIn = (parent: Element): Element[] =>
      parent.children.flatMap((each) => each.tag === "tc" ? [each] : cellsIn(each));
    // A merged cell is followed by empty ones, so that columns stay in line.
    return rowLine(
      cellsIn(row).flatMap((cell) => {
        const span = Math.min(Number(setting(cell, "tcPr", "gridSpan")) || 1, 64);
        return [this.#inside(cell).trim(), ...Array(Math.max(span - 1, 0)).fill("")];
      }),
    );
  }

  #mark(kind: string, id: string | undefined): string {
    const marks = this.marks.getOrInsert(kind, new Map());
    return marks.getOrInsert(id, `[${kind} ${marks.size + 1}]`);
  }
}
