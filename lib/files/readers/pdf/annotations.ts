/**
 * What lies on top of a page: the fields of its form, its links, and the notes of its readers.
 * @module
 */

import { remark, showsAddress, TICKED, UNTICKED } from "../notation.ts";
import { type Pdf, type Pdfium, withPage } from "./pdfium.ts";
import { around, type Piece, turned } from "./piece.ts";

export interface Annotations {
  /** They take their place in the text, beside their labels. */
  fields: Piece[];
  /** Lines that follow the page's text. */
  remarks: string[];
}

const [LINK, HIGHLIGHT, STRIKE_OUT, STAMP, POPUP, WIDGET] = [2, 9, 12, 13, 16, 20];
const [BUTTON, CHECK_BOX, RADIO_BUTTON, SIGNATURE] = [1, 2, 3, 7];
const HIDDEN_FLAG = 2;
const FIELD_TEXT_SIZE = 10;

export function readAnnotations(
  pdf: Pdf,
  { page, textPage, direction }: { page: number; textPage: number; direction: number },
): Annotations {
  const { engine, engine: { api, out } } = pdf;
  const result: Annotations = { fields: [], remarks: [] };
  for (let index = 0; index < api.FPDFPage_GetAnnotCount(page); index++) {
    const annotation = api.FPDFPage_GetAnnot(page, index);
    const kind = api.FPDFAnnot_GetSubtype(annotation);
    api.FPDFAnnot_GetRect(annotation, out);
    const box = around(engine.floats(4));
    const entry = (key: string): string =>
      engine.text((to, size) =>
        api.FPDFAnnot_GetStringValue(annotation, engine.name(key), to, size)
      );
    const covered = (): string => coveredText(engine, { annotation, textPage, box });

    if (kind === WIDGET && !(api.FPDFAnnot_GetFlags(annotation) & HIDDEN_FLAG)) {
      // A button answers no label, and one in a margin would upset the page's columns.
      const isButton = api.FPDFAnnot_GetFormFieldType(pdf.form, annotation) === BUTTON;
      const text = isButton ? captionOf(engine, annotation) : fieldText(pdf, annotation, entry);
      const [left, top, right, bottom] = turned(box, direction);
      const y = top + Math.min((bottom - top + 0.7 * FIELD_TEXT_SIZE) / 2, 1.5 * FIELD_TEXT_SIZE);
      if (text && isButton) result.remarks.push(text);
      else if (text) {
        result.fields.push({ text, left, right, y, size: FIELD_TEXT_SIZE, followsSpace: true });
      }
    } else if (kind === LINK) {
      const action = api.FPDFLink_GetAction(api.FPDFAnnot_GetLink(annotation));
      const address = engine.text(
        (to, size) => api.FPDFAction_GetURIPath(pdf.document, action, to, size),
        "utf-8",
      );
      if (address && !showsAddress(covered(), address)) {
        result.remarks.push(remark("link", `${covered()} <${address}>`));
      }
    } else if (kind !== POPUP && kind !== WIDGET) {
      const mark = { [HIGHLIGHT]: "highlighted", [STRIKE_OUT]: "struck out" }[kind];
      if (mark && covered()) result.remarks.push(remark(mark, covered()));
      if (kind === STAMP) {
        result.remarks.push(remark("stamp", entry("Subj") || entry("Name") || "a picture"));
      }
      if (entry("Contents").trim()) {
        result.remarks.push(remark("note", entry("Contents"), entry("T")));
      }
    }
    api.FPDFPage_CloseAnnot(annotation);
  }
  return result;
}

/** A mark that runs over several lines has a box for each. */
function coveredText(
  engine: Pdfium,
  { annotation, textPage, box }: { annotation: number; textPage: number; box: number[] },
): string {
  const { api, out } = engine;
  const boxes = Array.from({ length: api.FPDFAnnot_CountAttachmentPoints(annotation) }, (_, at) => {
    api.FPDFAnnot_GetAttachmentPoints(annotation, at, out);
    return around(engine.floats(8));
  });
  return (boxes.length > 0 ? boxes : [box]).map((each) =>
    engine.text((to, size) => 2 * api.FPDFText_GetBoundedText(textPage, ...each, to, size / 2))
  ).join(" ").trim();
}

/** PDFium reads a button's text only as a page of its own. */
function captionOf(engine: Pdfium, annotation: number): string {
  const { api } = engine;
  const document = api.EPDFAnnot_ExportAppearanceAsDocument(annotation);
  if (!document) return "";
  const caption = withPage({ engine, document, form: 0 }, 0, (page) => {
    const textPage = api.FPDFText_LoadPage(page);
    const length = api.FPDFText_CountChars(textPage);
    const text = Array.from(
      { length },
      (_, at) => String.fromCharCode(api.FPDFText_GetUnicode(textPage, at)),
    ).join("");
    api.FPDFText_ClosePage(textPage);
    return text;
  });
  api.FPDF_CloseDocument(document);
  return caption?.trim() ? remark("button", caption) : "";
}

/** Empty for a field that has not been filled in. */
function fieldText(pdf: Pdf, annotation: number, entry: (key: string) => string): string {
  const { engine, engine: { api }, form } = pdf;
  const kind = api.FPDFAnnot_GetFormFieldType(form, annotation);
  const ask = (call: (...args: number[]) => number, ...more: number[]): string =>
    engine.text((to, size) => call(form, annotation, ...more, to, size));
  if (kind === SIGNATURE) {
    return api.FPDFAnnot_HasKey(annotation, engine.name("V")) ? "[signed]" : "";
  }
  if (kind === CHECK_BOX || kind === RADIO_BUTTON) {
    // What a reader sees is the state that is drawn, where the file gives one.
    const state = entry("AS");
    return (state ? state !== "Off" : api.FPDFAnnot_IsChecked(form, annotation))
      ? TICKED
      : UNTICKED;
  }
  const chosen: string[] = [];
  for (let option = 0; option < api.FPDFAnnot_GetOptionCount(form, annotation); option++) {
    if (!api.FPDFAnnot_IsOptionSelected(form, annotation, option)) continue;
    chosen.push(ask(api.FPDFAnnot_GetOptionLabel, option));
  }
  const value = chosen.join(", ") || ask(api.FPDFAnnot_GetFormFieldValue) || entry("V");
  const name = ask(api.FPDFAnnot_GetFormFieldName) || entry("T");
  return value.trim() && remark(`field ${name.split(".").at(-1)}`, value);
}
