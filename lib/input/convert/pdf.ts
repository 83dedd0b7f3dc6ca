/**
 * The text layer of a PDF, page by page, with what has been typed into its forms and notes.
 * @module
 */

import { getDocumentProxy } from "unpdf";
import { countOf, formatCount } from "../../core/text.ts";
import { checkSize, MAX_PDF_BYTES } from "../limits.ts";
import type { DocumentText } from "./file.ts";
import type { Progress } from "./worker.ts";

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

/** A gap of this many times the font's size parts the columns of a table. */
const COLUMN_GAP = 1.5;
const LOST_TEXT = "some East Asian text is missing, as the PDF lacks its fonts' character maps";

export async function* readPdf(path: string, progress: Progress): DocumentText {
  checkSize("is a PDF of", Deno.statSync(path).size, MAX_PDF_BYTES);
  const caveats = new Set<string>();
  // PDF.js asks this for what it does not bundle, and drops the text that needed it in silence.
  class BinaryDataFactory {
    fetch({ kind }: { kind: string }): Promise<never> {
      if (kind === "cMapUrl") caveats.add(LOST_TEXT);
      return Promise.reject(new Error("not available"));
    }
  }
  const pdf = await getDocumentProxy(await Deno.readFile(path), {
    verbosity: 0,
    BinaryDataFactory,
  });
  try {
    const labels = await pdf.getPageLabels();
    let blank = 0;
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const text = await textOf(page);
      const label = labels?.[number - 1];
      const printed = label && label !== `${number}` ? ` (printed as ${label})` : "";
      if (!text) blank++;
      yield `--- Page ${number}${printed} ---\n${text || "[no text layer]"}\n`;
      page.cleanup();
      progress(number, pdf.numPages);
    }
    if (blank === pdf.numPages) {
      throw new Error(caveats.size ? LOST_TEXT : "it has no text layer; a scan needs OCR first");
    }
    if (caveats.size) yield `[${LOST_TEXT}]\n`;
    if (blank) {
      caveats.add(`no text layer on ${formatCount(blank)} of ${countOf(pdf.numPages, "page")}`);
    }
    return [...caveats].join("; ");
  } finally {
    await pdf.loadingTask.destroy();
  }
}

async function textOf(page: Page): Promise<string> {
  let text = "";
  for (const item of (await page.getTextContent()).items) {
    if (!("str" in item)) continue;
    const isGap = item.str === " " &&
      item.width > COLUMN_GAP * Math.hypot(item.transform[2], item.transform[3]);
    text += (isGap ? "\t" : item.str) + (item.hasEOL ? "\n" : "");
  }
  for (const { subtype, fieldName, fieldValue, contentsObj } of await page.getAnnotations()) {
    if (fieldValue?.length) text += `\n[field ${fieldName}]: ${fieldValue}`;
    else if (contentsObj?.str && subtype !== "Popup" && subtype !== "Link") {
      text += `\n[note]: ${contentsObj.str}`;
    }
  }
  // A glyph with no known character comes as NUL.
  return text.replaceAll("\0", "\ufffd").trim();
}
