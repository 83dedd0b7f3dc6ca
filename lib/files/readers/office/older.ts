/**
 * DOC, PPT and RTF, through the library anydoc.
 * @module
 */

import { Buffer } from "node:buffer";
import * as anydoc from "@firecrawl/anydoc-wasm";
import type { Block, Document, Format, Inline } from "@firecrawl/anydoc-wasm";
import { tableText } from "../grid.ts";
import { bytesOf, type FileBytes, type Reading } from "../job.ts";
import { linked, picture, styled, TICKED, UNTICKED } from "../notation.ts";
import { spell } from "./numbering.ts";
import { lossesOfPpt } from "./ppt_records.ts";

anydoc.initSync({
  module: Deno.readFileSync(
    new URL("anydoc_wasm_bg.wasm", import.meta.resolve("@firecrawl/anydoc-wasm")),
  ),
});

const NO_SLIDE_MARKS = "[In this old PowerPoint format, slides are not marked]\n";

/** For each style that anydoc does not report, an edit of the file that strikes out such text. */
type Markers = Record<"raised" | "hidden" | "symbol", (file: string) => string>;

/** The bytes are the codes of a run's properties: raised, hidden and struck out. */
const DOC_MARKERS: Markers = {
  raised: (file) => file.replaceAll("\x48\x2a\x01", "\x37\x08\x01"),
  hidden: (file) =>
    ["\x01", "\x81"].reduce((all, on) => all.replaceAll(`\x3c\x08${on}`, `\x37\x08${on}`), file),
  // A run names its font twice. The last five bytes of the replacement are a code that means
  // nothing.
  symbol: (file) =>
    symbolFontsOf(file).map((number) => String.fromCharCode(number)).reduce(
      (all, font) =>
        all.replaceAll(`\x4f\x4a${font}\0\x51\x4a${font}\0`, "\x37\x08\x01\0\xe8\0\0\0"),
      file,
    ),
};
const RTF_MARKERS: Markers = {
  raised: (file) =>
    file.replace(/(?<!\\)\\(super\b|up[1-9]\d*)/g, "\\strike")
      .replace(/(?<!\\)\\(nosupersub\b|up0)/g, "\\strike0"),
  hidden: (file) => file.replace(/(?<!\\)\\v(?![a-z])/g, "\\strike"),
  symbol(file) {
    const entries = file.matchAll(/\{\\f(\d+)\\(?:[^;{}]|\{[^{}]*\}){0,200}?[ }]Symbol[;{]/g);
    const fonts = new Set(entries.map(([, id]) => id));
    if (fonts.size === 0) return file;
    return file.replace(
      /(?<!\\)\\f(\d+)/g,
      (word, id) => `\\strike${Number(fonts.has(id))}${word}`,
    );
  },
};

/**
 * Word's list of fonts starts with Times New Roman. An entry has its length, 39 bytes and its name.
 */
function symbolFontsOf(file: string): number[] {
  const wide = (name: string): string => Buffer.from(`${name}\0`, "utf16le").toString("latin1");
  let at = file.indexOf(wide("Times New Roman")) - 40;
  const isList = at >= 4 && file.slice(at - 3, at) === "\0\0\0";
  const numbers: number[] = [];
  for (let number = 0, count = isList ? file.charCodeAt(at - 4) : 0; number < count; number++) {
    if (file.startsWith(wide("Symbol"), at + 40)) numbers.push(number);
    at += file.charCodeAt(at) + 1;
  }
  return numbers;
}

export async function* readDoc(source: FileBytes, reading: Reading): AsyncGenerator<string> {
  const bytes = bytesOf(source);
  yield textOf(bytes.toString("latin1"), "doc", { markers: DOC_MARKERS, reading });
  const holds = (word: string): boolean =>
    bytes.includes(word) || bytes.includes(word, 0, "utf16le");
  if (holds("FORMCHECKBOX") || holds("FORMDROPDOWN")) {
    reading.missing(lost("boxes and lists to choose from"));
  }
  if (holds(" EMBED ")) reading.missing(lost("equations and embedded objects"));

  // anydoc leaves these out.
  const { default: WordExtractor } = await import("word-extractor");
  const document = await new WordExtractor().extract(bytes).catch(() => {
    reading.missing("its comments, headers and text boxes cannot be read");
  });
  const plain = { filterUnicode: false };
  const extras = {
    "text boxes": document?.getTextboxes(plain),
    "comments": document?.getAnnotations(plain),
    "page header": document?.getHeaders({ ...plain, includeFooters: false }),
    "page footer": document?.getFooters(plain),
  };
  for (const [kind, text] of Object.entries(extras)) {
    if (text?.trim()) yield `[${kind}]: ${text.trim()}\n`;
  }
}

export function* readRtf(source: FileBytes, reading: Reading): Generator<string> {
  // anydoc passes over comments, page headers and boxes, but reads footnotes and plain text.
  const rtf = bytesOf(source).toString("latin1")
    .replace(/\{\\\*\\annotation\b/g, "{\\footnote comment: ")
    .replace(/\{\\(header|footer)[lrf]?\b/g, "{\\footnote page $1: ")
    .replace(
      /\{\\field\b(?=(?:(?!\\field\b)[^]){0,3000}?\\fftype1([^{}]*))/g,
      (field, options) => `{\\uc0\\u${isTicked(options) ? 9746 : 9744} }${field}`,
    );
  yield textOf(rtf, "rtf", { markers: RTF_MARKERS, reading });
  if (/\\objemb\b/.test(rtf)) reading.missing(lost("embedded objects"));
}

function lost(what: string, newer = "DOCX"): string {
  return `its ${what} are not read, as they would be from a ${newer} file`;
}

/** A result of 25 means that the box is as it was made. */
function isTicked(options: string): boolean {
  return /\\ffres1\b/.test(options) || (!/\\ffres0\b/.test(options) && /\\ffdefres1/.test(options));
}

export async function* readPpt(source: FileBytes, reading: Reading): AsyncGenerator<string> {
  const bytes = bytesOf(source);
  yield NO_SLIDE_MARKS +
    withoutSymbols(
      new Writer(parse(bytes, "ppt")).text(),
      () => reading.missing(lost("symbols", "PPTX")),
    );
  // Its library is slow to load, and DOC and RTF do without it.
  const { streamOf } = await import("./ole.ts");
  const { losses, hasPictures } = lossesOfPpt(streamOf(bytes, "PowerPoint Document"));
  if (losses.size > 0) reading.missing(lost([...losses].sort().join(", "), "PPTX"));
  if (hasPictures) yield `${picture()}\n`;
}

function parse(bytes: Uint8Array, format: Format): Document {
  try {
    return anydoc.toDocument(bytes, format);
  } catch (cause) {
    // An Office file of any age is in this container once it has a password.
    const isLocked = Object(cause).code === "encrypted" ||
      Buffer.from(bytes).includes("EncryptedPackage", 0, "utf16le");
    throw isLocked ? new Error("it has a password", { cause }) : cause;
  }
}

/** Places in a document's text. */
type Places = Partial<Record<keyof Markers, Set<number>>>;

/**
 * anydoc does not say which text is raised, hidden or in the font Symbol, and would give 10⁶ as
 * 106. It does say which is struck out. So it also reads a copy in which such text is struck out,
 * and the two are compared. `file` has a character for each byte.
 */
function textOf(
  file: string,
  format: Format,
  { markers, reading }: { markers: Markers; reading: Reading },
): string {
  const read = (file: string): Document => parse(Buffer.from(file, "latin1"), format);
  const document = read(file);
  const plain = charactersOf(document);
  const places: Places = {};
  for (const style of ["raised", "hidden", "symbol"] as const) {
    const marked = markers[style](file);
    const twin = marked === file ? plain : charactersOf(read(marked));
    if (twin.text === plain.text) places[style] = twin.struck.difference(plain.struck);
    else reading.missing(`${style} text may look like any other`);
  }
  return withoutSymbols(
    new Writer(document, places).text(),
    () => reading.missing(lost("symbols")),
  );
}

/** Without its font, which anydoc does not give, such a code may be ≥ or a tick. */
function withoutSymbols(text: string, onLoss: () => void): string {
  return text.replace(/^[\uf020-\uf0ff](?=\s)/gm, "-").replace(/[\uf020-\uf0ff]/g, () => {
    onLoss();
    return "\ufffd";
  });
}

function charactersOf(document: Document): { text: string; struck: Set<number> } {
  const writer = new Writer(document);
  writer.text();
  return { text: writer.characters, struck: writer.struck };
}

class Writer {
  /** The document's own text so far, and the places in it that are struck out. */
  characters = "";
  readonly struck = new Set<number>();
  readonly #document: Document;
  readonly #places: Places;

  constructor(document: Document, places: Places = {}) {
    this.#document = document;
    this.#places = places;
  }

  text(): string {
    const { blocks, notes } = this.#document;
    return this.#blocks(blocks) +
      notes.map(({ id, blocks }) => `${this.#mark(id)}: ${this.#blocks(blocks).trim()}\n`).join("");
  }

  #blocks(blocks: Block[] = []): string {
    return blocks.map((block) => this.#block(block)).join("");
  }

  #block({ kind, level = 1, content, list, table, blocks, text }: Block): string {
    if (table) {
      return tableText(table.grid.map((row) =>
        row.map(({ cell }) => ({
          text: this.#blocks(cell?.blocks),
          columns: cell?.colSpan,
          rows: cell?.rowSpan,
        }))
      ));
    }
    if (list) {
      return list.items.map(({ blocks, markerLabel }, index) => {
        const label = list.marker === "bullet" ? "-" : `${spell(list.start + index, list.marker)}.`;
        return `${markerLabel ?? label} ${this.#blocks(blocks).trimEnd()}\n`;
      }).join("");
    }
    if (blocks) return this.#blocks(blocks);
    const line = text ?? this.#inlines(content);
    return line.trim() && `${kind === "heading" ? `${"#".repeat(level)} ` : ""}${line}\n`;
  }

  #inlines(inlines: Inline[] = []): string {
    return inlines.map((inline) => this.#inline(inline)).join("");
  }

  #inline({ kind, text = "", style, content, target, alt, noteId, checked }: Inline): string {
    switch (kind) {
      case "text":
        return this.#run(text, style?.strike);
      case "link":
        return linked(this.#inlines(content), target?.kind === "anchor" ? "" : target?.value);
      case "image":
        return picture(alt);
      case "noteRef":
        return this.#mark(noteId);
      case "lineBreak":
        return "\n";
      case "checkbox":
        return checked ? TICKED : UNTICKED;
      default:
        return text;
    }
  }

  #run(text: string, isStruck = false): string {
    const start = this.characters.length;
    this.characters += text;
    const { raised, hidden, symbol } = this.#places;
    const stylesAt = (at: number): string =>
      [raised, hidden, symbol].map((places) => places?.has(start + at)).join();
    let [result, from] = ["", 0];
    for (let at = 0; at < text.length; at++) {
      if (isStruck) this.struck.add(start + at);
      if (at + 1 < text.length && stylesAt(at) === stylesAt(at + 1)) continue;
      const position = raised?.has(start + at) ? "raised" : undefined;
      const isHidden = hidden?.has(start + at);
      const font = symbol?.has(start + at) ? "Symbol" : undefined;
      result += styled(text.slice(from, from = at + 1), { position, isHidden, isStruck, font });
    }
    return result;
  }

  #mark(id: string | undefined): string {
    return `[note ${this.#document.notes.findIndex((note) => note.id === id) + 1}]`;
  }
}
