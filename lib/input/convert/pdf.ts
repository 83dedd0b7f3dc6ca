/**
 * The text layer of a PDF, page by page.
 * @module
 */

import { getDocumentProxy } from "unpdf";
import { countOf, formatCount } from "../../core/text.ts";
import { checkSize, MAX_PDF_BYTES } from "../limits.ts";
import type { DocumentText } from "./file.ts";
import type { Progress } from "./worker.ts";

export async function* readPdf(path: string, progress: Progress): DocumentText {
  checkSize("is a PDF of", Deno.statSync(path).size, MAX_PDF_BYTES);
  const pdf = await getDocumentProxy(await Deno.readFile(path), { verbosity: 0 });
  try {
    const labels = await pdf.getPageLabels();
    let blank = 0;
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      page.cleanup();
      const pieces = items.map((item) => "str" in item ? item.str + (item.hasEOL ? "\n" : "") : "");
      const text = pieces.join("").replaceAll("\0", "\ufffd").trim();
      const label = labels?.[number - 1];
      const printed = label && label !== `${number}` ? ` (printed as ${label})` : "";
      if (!text) blank++;
      yield `--- Page ${number}${printed} ---\n${text || "[no text layer]"}\n`;
      progress(number, pdf.numPages);
    }
    if (blank === pdf.numPages) throw new Error("it has no text layer; a scan needs OCR first");
    if (blank) return `no text layer on ${formatCount(blank)} of ${countOf(pdf.numPages, "page")}`;
  } finally {
    await pdf.loadingTask.destroy();
  }
}
