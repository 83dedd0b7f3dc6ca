/**
 * The text of a PDF, page by page, and which pages hold more than their text says.
 * @module
 */

import { typeOf } from "../../formats.ts";
import type { Flaw } from "../../places.ts";
import type { DocumentPiece, FileBytes, PageStart, Reading } from "../job.ts";
import { picture, remark } from "../notation.ts";
import { readAnnotations } from "./annotations.ts";
import { artOf } from "./art.ts";
import { readCharacters } from "./characters.ts";
import { rejoinWords } from "./hyphens.ts";
import { Layout } from "./layout.ts";
import { type Pdf, withPage, withPdf } from "./pdfium.ts";
import { SLANTED } from "./piece.ts";
import { strikesAmong } from "./strikes.ts";

const BLANK = "[blank page]\n";
const PICTURE = `${picture()}\n`;
const DYNAMIC_FORM = 2;
/** A scan may bear a stamp, a page number or its scanner's name as text. */
const MAX_STAMP_LENGTH = 100;
/** A court's or a registry's stamps are longer, but so is the text of a slide over a picture. */
const MAX_STAMP_LINES = { upright: 8, wide: 3 };
const INVISIBLE = 3;
/** Letters that were turned into outlines are many shapes. A rule or a border is a few. */
const MAX_BLANK_SHAPES = 20;
const MAX_LOGO_SHARE = 0.02;

export async function* readPdf(source: FileBytes, reading: Reading): AsyncGenerator<DocumentPiece> {
  const [starts, texts] = await withPdf(source, (pdf) => readPages(pdf, reading));
  for (const [index, text] of rejoinWords(texts).entries()) yield* [starts[index]!, text];
}

function readPages(pdf: Pdf, reading: Reading): [starts: PageStart[], texts: string[]] {
  const { engine, engine: { api }, document } = pdf;
  const total = api.FPDF_GetPageCount(document);
  if (total === 0) throw new Error("it has no pages");
  const layout = new Layout();
  const [starts, texts]: [PageStart[], string[]] = [[], []];
  for (let index = 0; index < total; index++) {
    const label = engine.text((to, size) => api.FPDF_GetPageLabel(document, index, to, size))
      .replace(/\s+/g, " ").trim();
    const note = label && label !== `${index + 1}` ? `printed as ${label}` : undefined;
    const [body, flaw] = withPage(pdf, index, (page) => pageText(pdf, page, layout)) ??
      ["", "damaged content"];
    starts.push({ kind: "Page", note, flaw });
    texts.push(flaw ? `${body}[${flaw}]\n` : body);
    reading.progress(index + 1, total);
  }

  if (texts.every((text) => text === BLANK)) reading.missing("all its pages are blank");
  if (api.FPDF_GetFormType(document) === DYNAMIC_FORM) {
    reading.missing("it is a dynamic form (XFA), which only Adobe's programs show");
  }
  texts[total - 1] += attachmentLines(pdf, reading);
  return [starts, texts];
}

function pageText(pdf: Pdf, page: number, layout: Layout): [text: string, flaw?: Flaw] {
  const { engine, engine: { api } } = pdf;
  const textPage = api.FPDFText_LoadPage(page);
  const plain = readCharacters(engine, page, textPage);
  const { pictureShare, lines: rules, shapes, textObjects } = artOf(engine, page);
  const strikes = strikesAmong(rules, plain.byDirection);
  const { byDirection, count, unknown, isScrambled } = strikes.some(({ length }) => length > 0)
    ? readCharacters(engine, page, textPage, strikes)
    : plain;
  const lengths = byDirection.map((pieces) =>
    pieces.reduce((sum, { text }) => sum + text.length, 0)
  );
  const order = [0, 1, 2, 3].sort((a, b) => lengths[b]! - lengths[a]!);
  const { fields, remarks } = readAnnotations(pdf, { page, textPage, direction: order[0]! });
  const hasCharacters = api.FPDFText_CountChars(textPage) > 0;
  api.FPDFText_ClosePage(textPage);

  byDirection[order[0]!] = byDirection[order[0]!]!.concat(fields);
  const slanted = byDirection[SLANTED]!
    .map(({ text, followsSpace }) => followsSpace ? ` ${text}` : text).join("");
  const text = order.filter((direction) => byDirection[direction]!.length > 0)
    .map((direction) => layout.text(byDirection[direction]!)).join("")
    .replace(/^\t*\ufffd[\ufffd\s]*\n/gm, "\ufffd\n") +
    [...slanted ? [remark("slanted text", slanted)] : [], ...new Set(remarks), ""].join("\n");

  if (isScrambled || unknown > Math.max(count / 10, 3)) {
    return [text, "text that cannot be decoded"];
  }
  const isWide = api.FPDF_GetPageWidthF(page) > api.FPDF_GetPageHeightF(page);
  const lines = text.split("\n").filter((line) => line && !remarks.includes(line)).length;
  const isShort = count <= MAX_STAMP_LENGTH;
  const hasFewLines = lines <= MAX_STAMP_LINES[isWide ? "wide" : "upright"];
  const isDrawn = (object: number): boolean => {
    const [left, bottom, right, top] = engine.boundsOf(object);
    return right > left && top > bottom;
  };
  if (!hasCharacters && textObjects.some(isDrawn)) return [text, "text that cannot be decoded"];
  if (count === 0) {
    if (pictureShare > MAX_LOGO_SHARE || shapes > MAX_BLANK_SHAPES) return [text, "no text layer"];
    return [text || (pictureShare > 0 ? PICTURE : BLANK)];
  }
  if (pictureShare <= MAX_LOGO_SHARE) return [text];
  // OCR lays the text that it has read over the scan, unseen.
  const hasOcr = textObjects.some((each) => api.FPDFTextObj_GetTextRenderMode(each) === INVISIBLE);
  if (pictureShare > 0.6 && (isShort || hasFewLines && !hasOcr)) {
    return [text, "mostly a picture, with little text"];
  }
  return [hasOcr ? text : text + PICTURE];
}

function attachmentLines({ engine, engine: { api }, document }: Pdf, reading: Reading): string {
  const length = api.FPDFDoc_GetAttachmentCount(document);
  return Array.from({ length }, (_, index) => {
    const attachment = api.FPDFDoc_GetAttachment(document, index);
    const name = engine.text((to, size) => api.FPDFAttachment_GetName(attachment, to, size));
    // An invoice's XML or a printer's settings only repeat the pages.
    if (typeOf(name).format.readers) reading.missing("the documents attached to it are not read");
    return `${remark("attached file, not read", name)}\n`;
  }).join("");
}
