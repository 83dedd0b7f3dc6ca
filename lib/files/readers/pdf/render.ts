/**
 * A PDF's page as a reader sees it, with its form and its notes.
 * @module
 */

import { countOf } from "../../../core/text.ts";
import type { FileBytes } from "../job.ts";
import { withPage, withPdf } from "./pdfium.ts";

export interface Pixels {
  /** Red, green, blue and opacity. */
  data: Uint8Array;
  width: number;
  height: number;
}

const [WITH_ANNOTATIONS, RED_FIRST] = [0x01, 0x10];
const WHITE = 0xffffffff;

/** Pages count from 1. The longer side has `edge` pixels. */
export async function renderPage(source: FileBytes, number: number, edge: number): Promise<Pixels> {
  const [total, pixels] = await withPdf(source, (pdf) => {
    const { engine, engine: { api } } = pdf;
    const pixels = withPage(pdf, number - 1, (page): Pixels => {
      const sides = [api.FPDF_GetPageWidthF(page), api.FPDF_GetPageHeightF(page)];
      const [width = 1, height = 1] = sides.map((side) =>
        Math.ceil(edge * side / Math.max(...sides))
      );
      const bitmap = api.FPDFBitmap_Create(width, height, 1);
      const drawing = [bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | RED_FIRST];
      api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
      api.FPDF_RenderPageBitmap(...drawing);
      api.FPDF_FFLDraw(pdf.form, ...drawing);
      const data = engine.bytes(api.FPDFBitmap_GetBuffer(bitmap), 4 * width * height).slice();
      api.FPDFBitmap_Destroy(bitmap);
      return { data, width, height };
    });
    return [api.FPDF_GetPageCount(pdf.document), pixels] as const;
  });
  if (pixels) return pixels;
  throw new Error(number > total ? `it has only ${countOf(total, "page")}` : "the page is damaged");
}
