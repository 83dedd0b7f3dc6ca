/**
 * An OpenDocument text, spreadsheet, presentation or drawing.
 * @module
 */

import type { DocumentPiece, FileBytes, Reading } from "../job.ts";
import { fromMathml } from "../math.ts";
import { UNMARKED_STRIKES } from "../notation.ts";
import { descendants, type Element } from "../xml.ts";
import { OdfSheet } from "./odf_sheet.ts";
import { OdfStyles, STYLE_TAGS } from "./odf_styles.ts";
import { OdfWriter } from "./odf_text.ts";
import { openPackage, type Package } from "./package.ts";

const TEXT_BLOCKS = ["p", "h", "list", "table", "frame", "forms", "tracked-changes", "page"];
const SHEET_PARTS = ["table-column", "table-row", "shapes", "forms", "tracked-changes"];
const MARGINS = /^(header|footer)(-left|-first)?$/;

export async function* readOpenDocument(
  source: FileBytes,
  reading: Reading,
): AsyncGenerator<DocumentPiece> {
  using file = await openPackage(source);
  const entries = await file.all("META-INF/manifest.xml", ["file-entry"]);
  if (entries.some((entry) => descendants(entry, "encryption-data").length > 0)) {
    throw new Error("it has a password");
  }
  if (!file.has("content.xml")) throw new Error("it holds no document");
  const styles = new OdfStyles();
  for (const style of await file.all("styles.xml", STYLE_TAGS)) styles.add(style);
  const writer = new OdfWriter(styles, await objectsOf(file, entries, reading), reading);

  const [kind] = await firstOf(file, ["text", "spreadsheet", "presentation", "drawing"]);
  const isWorkbook = kind?.tag === "spreadsheet";
  const wanted = {
    tags: [...STYLE_TAGS, "date-style", "number-style", ...isWorkbook ? SHEET_PARTS : TEXT_BLOCKS],
    starts: isWorkbook ? ["table"] : [],
    isMixed: true,
  };
  let sheet: OdfSheet | undefined;
  for await (const element of file.elements("content.xml", wanted, reading.progress)) {
    const { tag, attributes: { name = "", "style-name": style } } = element;
    if (tag.endsWith("style")) {
      styles.add(element);
      const strikes = (rule: Element): unknown =>
        styles.text(rule.attributes["apply-style-name"]).isStruck;
      if (descendants(element, "map").some(strikes)) reading.missing(UNMARKED_STRIKES);
    } else if (tag === "page") {
      const isHidden = styles.property(style, "drawing-page-properties", "visibility") === "hidden";
      yield { kind: "Slide", note: isHidden ? "hidden" : undefined };
      yield writer.blocks(element);
    } else if (tag === "table" && isWorkbook) {
      yield* sheet?.text() ?? [];
      const isHidden = styles.property(style, "table-properties", "display") === "false";
      sheet = new OdfSheet(writer, name, isHidden);
    } else if (tag === "table-column") sheet?.addColumn(element);
    else if (tag === "table-row") sheet?.addRow(element);
    else if (tag === "shapes") sheet?.addShapes(element);
    else yield writer.write(element);
  }
  yield* sheet?.text() ?? [];
  if (kind?.tag === "text") yield* await marginsOf(file, writer);
}

/** The start of the document's body, which says what kind it is. */
async function firstOf(file: Package, starts: string[]): Promise<Element[]> {
  for await (const start of file.elements("content.xml", { tags: ["automatic-styles"], starts })) {
    if (starts.includes(start.tag)) return [start];
  }
  return [];
}

/** Equations and charts are documents of their own, each in a folder. */
async function objectsOf(
  file: Package,
  entries: Element[],
  reading: Reading,
): Promise<Map<string, string>> {
  const objects = new Map<string, string>();
  for (const { attributes } of entries) {
    const folder = attributes["full-path"]?.match(/^(.+)\/content\.xml$/)?.[1];
    const [object] = await file.all(folder && `${folder}/content.xml`, ["math", "chart"], true);
    if (!folder || !object) continue;
    if (object.tag === "math") objects.set(folder, fromMathml(object));
    else {
      const writer = new OdfWriter(new OdfStyles(), objects, reading);
      objects.set(folder, `[chart]\n${writer.blocks(object)}`);
    }
  }
  return objects;
}

async function marginsOf(file: Package, writer: OdfWriter): Promise<Set<string>> {
  const margins = new Set<string>();
  for (const page of await file.all("styles.xml", ["master-page"], true)) {
    for (const margin of page.children) {
      const kind = margin.tag.match(MARGINS)?.[1];
      const text = kind && writer.blocks(margin).trim();
      if (text) margins.add(`[page ${kind}]: ${text}\n`);
    }
  }
  return margins;
}
