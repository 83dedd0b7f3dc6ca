/**
 * A Word document as text, with its tracked changes accepted. It has no fixed pages, so what a
 * reader cites is kept instead: headings, clause numbers, table rows and notes.
 * @module
 */

import { type Cell, tableText, withCovered } from "../grid.ts";
import type { FileBytes, Reading } from "../job.ts";
import { fromOmml } from "../math.ts";
import {
  fromSymbolFont,
  linked,
  picture,
  remark,
  styled,
  type TextStyle,
  TICKED,
  UNTICKED,
} from "../notation.ts";
import { child, descendants, type Element, isTrue, setting } from "../xml.ts";
import { embeddedObject, figureText, type Referred, referredBy } from "./drawing.ts";
import { Numbering } from "./numbering.ts";
import { openPackage } from "./package.ts";

const NOTES = ["footnote", "endnote", "comment"];
const BLOCKS = ["p", "tbl", "altChunk"];
/** Deleted text, properties, phonetic guides, and the second copy of a text box. */
const SKIPPED = new Set(["del", "moveFrom", "pPr", "rPr", "sdtPr", "rt", "Fallback"]);
const CHARACTERS = new Map(
  Object.entries({ tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" }),
);

export async function* readDocx(source: FileBytes, reading: Reading): AsyncGenerator<string> {
  using file = await openPackage(source);
  const main = await file.mainPart();
  const referred = await referredBy(file, main, reading);
  const { ofType } = referred.relations;
  const numbering = new Numbering(
    await file.all(ofType("styles")[0], ["style"]),
    await file.all(ofType("numbering")[0], ["abstractNum", "num"]),
  );
  const marks: Marks = new Map();
  const writerOf = async (part: string): Promise<Writer> =>
    new Writer({ numbering, marks, referred: await referredBy(file, part, reading) });

  const body = new Writer({ numbering, marks, referred });
  let [hasBlocks, hasText, hasPictures] = [false, false, false];
  for await (const block of file.elements(main, { tags: BLOCKS }, reading.progress)) {
    const text = body.write(block);
    hasBlocks = true;
    hasPictures ||= text.includes("[picture");
    hasText ||= text.replace(/\[picture.*?\]/g, "").trim() !== "";
    yield text;
  }
  if (!hasBlocks && !main.startsWith("word/")) throw new Error("it is in another format");
  if (hasPictures && !hasText) reading.missing("it holds pictures and no text, as a scan does");

  for (const kind of NOTES) {
    for (const part of ofType(`${kind}s`)) {
      const writer = await writerOf(part);
      for (const note of await file.all(part, [kind])) {
        const { id, author } = note.attributes;
        const mark = marks.get(kind)?.get(id);
        if (mark) yield `${mark}${author ? ` by ${author}` : ""}: ${writer.write(note).trim()}\n`;
      }
    }
  }
  const margins = new Set<string>();
  for (const kind of ["header", "footer"]) {
    for (const part of ofType(kind)) {
      const writer = await writerOf(part);
      const text = (await file.all(part, BLOCKS)).map((each) => writer.write(each)).join("").trim();
      if (text) margins.add(`[page ${kind}]: ${text}\n`);
    }
  }
  yield* margins;
}

/** For each kind of note, the marks that the text has used, by the note's id. */
type Marks = Map<string, Map<string | undefined, string>>;

/** A setting that is on when it is there, unless its value says otherwise. */
function isOn(element: Element | undefined): boolean {
  return element !== undefined && isTrue(element.attributes.val ?? "1");
}

function addressIn(instruction = ""): string | undefined {
  return instruction.match(/^\s*HYPERLINK\s+"?([^"\\\s][^"]*)/)?.[1]?.trim();
}

/** The forms of Word 2003, which many templates still use. */
function formFieldText(field: Element | undefined): string {
  const [box, list] = [child(field, "checkBox"), child(field, "ddList")];
  if (box) return isOn(child(box, "checked") ?? child(box, "default")) ? TICKED : UNTICKED;
  const chosen = Number(setting(list, "result") ?? setting(list, "default") ?? 0);
  return descendants(list, "listEntry")[chosen]?.attributes.val ?? "";
}

class Writer {
  readonly #numbering: Numbering;
  readonly #marks: Marks;
  readonly #referred: Referred;
  /** The instructions of the fields that have begun and not ended. */
  readonly #fields: string[] = [];

  constructor(parts: { numbering: Numbering; marks: Marks; referred: Referred }) {
    this.#numbering = parts.numbering;
    this.#marks = parts.marks;
    this.#referred = parts.referred;
  }

  write(element: Element): string {
    const { tag, attributes } = element;
    if (SKIPPED.has(tag)) return "";
    switch (tag) {
      case "t":
        return element.text;
      case "r":
        return this.#run(element);
      case "p":
        return this.#paragraph(element);
      case "tbl":
        return this.#table(element);
      case "oMath":
      case "oMathPara":
        return fromOmml(element);
      case "sym": {
        const symbol = String.fromCharCode(parseInt(attributes.char ?? "FFFD", 16));
        return fromSymbolFont(symbol, attributes.font ?? "");
      }
      case "hyperlink":
        return linked(this.#inside(element), this.#referred.relations.byId.get(attributes.id));
      case "fldSimple":
        return linked(this.#inside(element), addressIn(attributes.instr));
      case "fldChar":
      case "instrText":
        return this.#field(element);
      case "sdt":
        if (!isOn(child(element, "sdtPr", "showingPlcHdr"))) break;
        return this.#inside(element).replace(/.+/g, (hint) => remark("not filled in", hint));
      case "inline":
      case "anchor":
        if (descendants(element, "pic").length === 0) break;
        return picture(child(element, "docPr")?.attributes.descr) + this.#inside(element);
      case "imagedata":
        return picture(attributes.title);
      case "txbxContent":
        return `\n${this.#inside(element)}`;
      case "chart":
      case "relIds":
        return `\n${figureText(element, this.#referred)}`;
      case "object":
        return embeddedObject(child(element, "OLEObject")?.attributes.ProgID, this.#referred);
      case "altChunk":
        return `${embeddedObject("document", this.#referred)}\n`;
    }
    if (tag === "br" && attributes.type === "page") return "\n--- Page break ---\n";
    const note = NOTES.find((kind) => tag === `${kind}Reference`);
    if (note) return this.#mark(note, attributes.id);
    return CHARACTERS.get(tag) ?? this.#inside(element);
  }

  #inside(element: Element): string {
    return element.children.map((each) => this.write(each)).join("");
  }

  #run(run: Element): string {
    const properties = child(run, "rPr");
    if (!properties) return this.#inside(run);
    const style = this.#styleOf(properties);
    return run.children
      .map((each) => each.tag === "t" ? styled(each.text, style) : this.write(each)).join("");
  }

  #styleOf(properties: Element): TextStyle {
    const styles = this.#numbering.stylesFrom(setting(properties, "rStyle"));
    const layers = [properties, ...styles.map((style) => child(style, "rPr"))];
    const find = (tag: string): Element | undefined =>
      layers.values().map((layer) => child(layer, tag)).find(Boolean);
    const alignment = find("vertAlign")?.attributes.val;
    // In half points. Programs that turn a PDF into a Word file raise text this way.
    const shift = Number(find("position")?.attributes.val ?? 0);
    const isRaised = alignment === "superscript" || shift >= 6;
    return {
      position: isRaised ? "raised" : alignment === "subscript" ? "lowered" : undefined,
      isStruck: isOn(find("strike")) || isOn(find("dstrike")),
      isHidden: isOn(find("vanish")),
      font: find("rFonts")?.attributes.ascii,
    };
  }

  #paragraph(paragraph: Element): string {
    const properties = child(paragraph, "pPr");
    const isDeleted = child(properties, "rPr", "del") ?? child(properties, "rPr", "moveFrom");
    const start = isDeleted ? "" : this.#numbering.startOf(properties);
    // Word splits runs anywhere, so the marks of neighbours that are both struck are joined.
    const text = this.#inside(paragraph).replace(/^\n+|\n+$/g, "").replace(/~~( ?)~~/g, "$1");
    return text.trim() ? `${start}${text}\n` : "";
  }

  #field(element: Element): string {
    const type = element.attributes.fldCharType;
    if (type === "begin") this.#fields.push("");
    else if (type !== "end") this.#fields.push((this.#fields.pop() ?? "") + element.text);
    const address = type === "end" && addressIn(this.#fields.pop());
    return address ? ` <${address}>` : formFieldText(child(element, "ffData"));
  }

  #table(table: Element): string {
    /** For each column, the cell that a vertical merge would go on from. */
    const above: Cell[] = [];
    const rows = descendants(table, "tr").filter((row) => !child(row, "trPr", "del"));
    return tableText(rows.map((row) => {
      const before = Number(setting(row, "trPr", "gridBefore")) || 0;
      const cells = before > 0 ? withCovered({ text: "", columns: before }) : [];
      for (const element of descendants(row, "tc")) {
        const columns = Number(setting(element, "tcPr", "gridSpan")) || 1;
        const cell = { text: this.#inside(element), columns, rows: 1 };
        const merge = child(element, "tcPr", "vMerge");
        const origin = merge && merge.attributes.val !== "restart" && above[cells.length];
        if (origin) origin.rows!++;
        else above[cells.length] = cell;
        cells.push(...withCovered(cell));
      }
      return cells;
    }));
  }

  #mark(kind: string, id: string | undefined): string {
    const marks = this.#marks.getOrInsert(kind, new Map());
    return marks.getOrInsert(id, `[${kind} ${marks.size + 1}]`);
  }
}
