/**
 * PDFium, the PDF engine of Chrome, as WebAssembly. It reads a file in pieces, and its memory is
 * capped, so that a small file which inflates to gigabytes is refused within seconds.
 * @module
 */

import { closeSync, openSync, readSync } from "node:fs";
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";
import { formatCount } from "../../../core/text.ts";
import { checkSize, LimitError, MAX_PDF_BYTES, MAX_PDF_MEMORY_BYTES, MB } from "../../limits.ts";
import type { FileBytes } from "../job.ts";

/** PDFium's functions, without wrappers, which would cost more than most calls do. */
type Api = Record<Exclude<keyof WrappedPdfiumModule, "pdfium">, (...args: number[]) => number> & {
  malloc(size: number): number;
  free(address: number): void;
  memory: WebAssembly.Memory;
};

export const [TEXT_OBJECT, PATH_OBJECT, IMAGE_OBJECT, FORM_OBJECT] = [1, 2, 3, 5];
const PASSWORD_ERROR = 4;
/** An engine that has grown past this is not kept, since its memory never shrinks. */
const MAX_KEPT_BYTES = 200 * MB;

const code = new WebAssembly.Module(
  Deno.readFileSync(new URL(import.meta.resolve("@embedpdf/pdfium/pdfium.wasm"))),
);

export class Pdfium {
  /** The address of 64 bytes that a call can write its results to. */
  readonly out: number;
  /** Serves the bytes of the open file. */
  readonly readBlock: number;
  descriptor = -1;

  constructor(readonly api: Api, addFunction: WrappedPdfiumModule["pdfium"]["addFunction"]) {
    api.PDFiumExt_Init();
    this.out = api.malloc(64);
    this.readBlock = addFunction((_: number, position: number, address: number, size: number) => {
      return Number(
        readSync(this.descriptor, this.bytes(address, size), 0, size, position) === size,
      );
    }, "iiiii");
  }

  /** A view, which is valid until the next call that allocates. */
  bytes(address: number, size: number): Uint8Array {
    return new Uint8Array(this.api.memory.buffer, address, size);
  }

  floats(count: number): Float32Array {
    return new Float32Array(this.api.memory.buffer, this.out, count);
  }

  boundsOf(object: number): [left: number, bottom: number, right: number, top: number] {
    const { api, out } = this;
    api.FPDFPageObj_GetBounds(object, out, out + 4, out + 8, out + 12);
    return [...this.floats(4)] as [number, number, number, number];
  }

  /** For the functions that fill a buffer with text, and give its size when they are given none. */
  text(fill: (address: number, size: number) => number, encoding = "utf-16le"): string {
    const size = fill(0, 0);
    if (size <= 0) return "";
    const address = this.api.malloc(size);
    fill(address, size);
    const text = new TextDecoder(encoding).decode(this.bytes(address, size));
    this.api.free(address);
    return text.replace(/\0+$/, "");
  }

  /** The address of an ASCII name, until the next use of `out`. */
  name(text: string): number {
    this.bytes(this.out, 64).set(new TextEncoder().encode(`${text}\0`));
    return this.out;
  }
}

export interface Pdf {
  engine: Pdfium;
  document: number;
  /** PDFium's handle on the document's form, or 0. */
  form: number;
}

let kept: Pdfium | undefined;
let ranOutOfMemory = false;

async function startEngine(): Promise<Pdfium> {
  const { pdfium } = await init({
    instantiateWasm(imports, receive) {
      const grow = imports.env!.emscripten_resize_heap as (bytes: number) => boolean;
      imports.env!.emscripten_resize_heap = (bytes: number): boolean => {
        ranOutOfMemory ||= bytes >>> 0 > MAX_PDF_MEMORY_BYTES;
        return !ranOutOfMemory && grow(bytes);
      };
      const instance = new WebAssembly.Instance(code, imports);
      receive(instance);
      return instance.exports;
    },
  });
  return new Pdfium(pdfium.wasmExports as unknown as Api, pdfium.addFunction);
}

export async function withPdf<T>(source: FileBytes, use: (pdf: Pdf) => T): Promise<T> {
  checkSize("is a PDF of", source.size, MAX_PDF_BYTES);
  const engine = kept ?? await startEngine();
  // After a failure the engine's state is unknown, so it is reused only after a success.
  [kept, ranOutOfMemory] = [undefined, false];
  engine.descriptor = openSync(source.path, "r");
  try {
    const result = useDocument(engine, source.size, use);
    if (!ranOutOfMemory) {
      if (engine.api.memory.buffer.byteLength <= MAX_KEPT_BYTES) kept = engine;
      return result;
    }
  } catch (error) {
    if (!ranOutOfMemory) throw error;
  } finally {
    closeSync(engine.descriptor);
  }
  const limit = formatCount(MAX_PDF_MEMORY_BYTES / MB);
  throw new LimitError(`it needs more than the limit of ${limit} MB of memory to read`);
}

function useDocument<T>(engine: Pdfium, size: number, use: (pdf: Pdf) => T): T {
  const { api } = engine;
  const access = api.malloc(12);
  new Uint32Array(api.memory.buffer, access, 3).set([size, engine.readBlock, 0]);
  const document = api.FPDF_LoadCustomDocument(access, 0);
  if (!document) {
    const isLocked = api.FPDF_GetLastError() === PASSWORD_ERROR;
    throw new Error(isLocked ? "it has a password" : "it is damaged, or in another format");
  }
  const formInfo = api.PDFiumExt_OpenFormFillInfo();
  const form = api.PDFiumExt_InitFormFillEnvironment(document, formInfo);
  const result = use({ engine, document, form });
  api.PDFiumExt_ExitFormFillEnvironment(form);
  api.PDFiumExt_CloseFormFillInfo(formInfo);
  api.FPDF_CloseDocument(document);
  api.free(access);
  return result;
}

/** Null for a page that is damaged. Pages count from 0. */
export function withPage<T>(pdf: Pdf, index: number, use: (page: number) => T): T | null {
  const { engine: { api }, document, form } = pdf;
  const page = api.FPDF_LoadPage(document, index);
  if (!page) return null;
  api.FORM_OnAfterLoadPage(page, form);
  const result = use(page);
  api.FORM_OnBeforeClosePage(page, form);
  api.FPDF_ClosePage(page);
  return result;
}
