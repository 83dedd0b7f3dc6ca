/**
 * PDFium drops a letter that is drawn on its own and overlaps a twin, as is done to fake bold type.
 * Two italic f's overlap too, so "affect" would lose one. This finds them among the page's objects.
 * @module
 */

import { type Pdfium, TEXT_OBJECT } from "./pdfium.ts";

export class DroppedDoubles {
  readonly #engine: Pdfium;
  readonly #page: number;
  readonly #textPage: number;
  /** For each object of the page, the next. It is made on first use. */
  #following: Map<number, number> | undefined;

  constructor(engine: Pdfium, page: number, textPage: number) {
    this.#engine = engine;
    this.#page = page;
    this.#textPage = textPage;
  }

  /** How far to the right of a character its dropped twin stands, or 0 if it has none. */
  after(index: number, size: number): number {
    const { api } = this.#engine;
    const [before, own, next, afterNext] = [-1, 0, 1, 2]
      .map((step) => api.FPDFText_GetTextObject(this.#textPage, index + step));
    if (own === before || own === next) return 0;
    const twin = (this.#following ??= this.#listObjects()).get(own!);
    if (!twin || twin === next || twin === afterNext) return 0;
    if (api.FPDFPageObj_GetType(twin) !== TEXT_OBJECT) return 0;
    const [[left, width], [twinLeft, twinWidth]] = [this.#placeOf(own!), this.#placeOf(twin)];
    const shift = twinLeft - left;
    return Math.abs(width - twinWidth) < 0.01 && shift > 0.15 * size && shift < width ? shift : 0;
  }

  #placeOf(object: number): [left: number, width: number] {
    const [left, , right] = this.#engine.boundsOf(object);
    return [left, right - left];
  }

  #listObjects(): Map<number, number> {
    const { api } = this.#engine;
    const length = api.FPDFPage_CountObjects(this.#page);
    const objects = Array.from({ length }, (_, at) => api.FPDFPage_GetObject(this.#page, at));
    return new Map(objects.map((object, at) => [object, objects[at + 1] ?? 0]));
  }
}
