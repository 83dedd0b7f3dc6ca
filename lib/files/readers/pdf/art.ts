/**
 * What is drawn on a page beside its text: pictures, lines and shapes. Embedded drawings (form
 * XObjects) are looked into.
 * @module
 */

import { FORM_OBJECT, IMAGE_OBJECT, PATH_OBJECT, type Pdfium, TEXT_OBJECT } from "./pdfium.ts";
import { around, type Box } from "./piece.ts";

export interface Art {
  /** How much of the page its pictures cover. */
  pictureShare: number;
  /** The straight lines that run across or down it. */
  lines: Box[];
  /** The size of its paths, where a rectangle counts as 1. */
  shapes: number;
  textObjects: number[];
}

type Matrix = [a: number, b: number, c: number, d: number, e: number, f: number];

/** In points. The bounds of a stroked line include twice its width. */
const MAX_THICKNESS = 3;
const RECTANGLE_SEGMENTS = 5;
/** A longer path is a drawing, and not a set of lines. */
const MAX_SEGMENTS = 500;
const MOVE = 2;

export function artOf(engine: Pdfium, page: number): Art {
  const { api, out } = engine;
  const art: Art = { pictureShare: 0, lines: [], shapes: 0, textObjects: [] };
  const pageArea = api.FPDF_GetPageWidthF(page) * api.FPDF_GetPageHeightF(page);

  function matrixOf(object: number): Matrix {
    api.FPDFPageObj_GetMatrix(object, out);
    return [...engine.floats(6)] as Matrix;
  }
  /** `matrices` lead from the object's space to the page's. */
  function visit(object: number, matrices: Matrix[]): void {
    const type = api.FPDFPageObj_GetType(object);
    if (type === TEXT_OBJECT) art.textObjects.push(object);
    else if (type === PATH_OBJECT) visitPath(object, matrices);
    else if (type === IMAGE_OBJECT) {
      const [left, top, right, bottom] = placed(engine.boundsOf(object), matrices);
      art.pictureShare += (right - left) * (top - bottom) / pageArea;
    } else if (type === FORM_OBJECT) {
      const inner = [matrixOf(object), ...matrices];
      for (let at = api.FPDFFormObj_CountObjects(object); at-- > 0;) {
        visit(api.FPDFFormObj_GetObject(object, at), inner);
      }
    }
  }
  function visitPath(object: number, matrices: Matrix[]): void {
    const count = api.FPDFPath_CountSegments(object);
    art.shapes += count / RECTANGLE_SEGMENTS;
    const whole = placed(engine.boundsOf(object), matrices);
    const isSingle = count < 4 || count === RECTANGLE_SEGMENTS || count > MAX_SEGMENTS;
    if (isSingle) return void (isLine(whole) && art.lines.push(whole));
    const inner = [matrixOf(object), ...matrices];
    for (const part of partsOf(engine, count, (at) => api.FPDFPath_GetPathSegment(object, at))) {
      const box = placed(part, inner);
      if (isLine(box)) art.lines.push(box);
    }
  }
  for (let at = api.FPDFPage_CountObjects(page); at-- > 0;) {
    visit(api.FPDFPage_GetObject(page, at), []);
  }
  return art;
}

/** A web page that is printed can hold a second copy of a paragraph, where it cannot be seen. */
export function isClippedAway(engine: Pdfium, object: number): boolean {
  const { api } = engine;
  const [left, bottom, right, top] = engine.boundsOf(object);
  const clip = api.FPDFPageObj_GetClipPath(object);
  for (let path = 0; path < api.FPDFClipPath_CountPaths(clip); path++) {
    const count = api.FPDFClipPath_CountPathSegments(clip, path);
    const parts = partsOf(engine, count, (at) => api.FPDFClipPath_GetPathSegment(clip, path, at));
    const isOutside = (box: Box): boolean =>
      box[0] > right || box[1] < bottom || box[2] < left || box[3] > top;
    if (parts.map(around).every(isOutside)) return true;
  }
  return false;
}

/** The points of each stroke of a path, as x and y in turn. */
function partsOf(engine: Pdfium, count: number, segmentAt: (at: number) => number): number[][] {
  const { api, out } = engine;
  const parts: number[][] = [];
  for (let at = 0; at < count; at++) {
    const segment = segmentAt(at);
    if (at === 0 || api.FPDFPathSegment_GetType(segment) === MOVE) parts.push([]);
    api.FPDFPathSegment_GetPoint(segment, out, out + 4);
    parts.at(-1)!.push(...engine.floats(2));
  }
  return parts;
}

function placed(points: number[], matrices: Matrix[]): Box {
  let box = around(points);
  for (const [a, b, c, d, e, f] of matrices) {
    const corners = [0, 2].flatMap((x) => [1, 3].map((y) => [box[x]!, box[y]!] as const));
    box = around(corners.flatMap(([x, y]) => [a * x + c * y + e, b * x + d * y + f]));
  }
  return box;
}

function isLine([left, top, right, bottom]: Box): boolean {
  return top - bottom < MAX_THICKNESS !== right - left < MAX_THICKNESS;
}
