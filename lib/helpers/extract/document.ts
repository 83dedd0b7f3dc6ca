/**
 * A document that `llm_extract` reads, and the parts of it that go into one call each.
 * @module
 */

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { digestOf } from "../../core/operations/keys.ts";
import type { Evidence } from "../../core/review.ts";
import { BYTES_PER_TOKEN } from "../../core/usage.ts";
import type { Catalog } from "../../files/catalog.ts";
import type { OpenFile } from "../../files/file.ts";
import { pageAt } from "../../files/places.ts";
import { AROUND_LENGTH } from "../cite/quote.ts";
import { blocksOf, readSpan, type Span } from "../../files/spans.ts";

/** Indexes into a document's text. The end is left out. */
export type TextRange = [start: number, end: number];

/** What one call is shown: ranges of the text, or pages as pictures. A picture file has page null. */
export type Part = { ranges: TextRange[] } | { pages: (number | null)[] };

/** Each part starts this much before the last one ends, so that no clause is only ever seen cut. */
const OVERLAP_LENGTH = 1000;
const PAGES_PER_CALL = 20;

export class Document {
  readonly tokens: number;
  /** The pages that only a picture shows whole. */
  readonly scans: (number | null)[];
  /** Equal for equal content, whatever the file's name. */
  readonly digest: string;

  constructor(readonly file: OpenFile, catalog: Catalog) {
    this.tokens = file.problem ? 0 : Math.ceil((file.end - file.start) / BYTES_PER_TOKEN);
    this.scans = file.format.image === "picture"
      ? [null]
      : file.pages.filter(({ flaw }) => flaw && file.format.image).map(({ number }) => number);
    const { path, size } = catalog.files[file.file]!;
    const spans: Span[] = [
      ...this.tokens > 0 ? [file] : [],
      ...this.scans.length > 0 ? [{ path, start: 0, end: size }] : [],
    ];
    const hash = createHash("sha256");
    for (const span of spans) for (const block of blocksOf(span)) hash.update(block);
    this.digest = hash.digest("hex");
  }

  /** Whether there is anything but the marks of pages that have no text. */
  get hasText(): boolean {
    const { pages, problem } = this.file;
    return !problem && (pages.length === 0 || pages.some(({ flaw }) => flaw !== "no text layer"));
  }

  /** Read anew each time, since thousands of texts would not fit in memory together. */
  text(): string {
    return readSpan(this.file);
  }

  /** All of the text, in parts of at most about so many tokens. */
  wholeParts(tokens: number): Part[] {
    if (this.tokens <= tokens) return [{ ranges: [[0, Infinity]] }];
    const text = this.text();
    const length = Math.ceil(text.length / Math.ceil(this.tokens / tokens));
    const lineStart = (index: number): number => {
      const found = text.lastIndexOf("\n", index) + 1;
      return index >= text.length ? Infinity : index - found < OVERLAP_LENGTH ? found : index;
    };
    return Array.from({ length: Math.ceil(text.length / length) }, (_, n) => ({
      ranges: [[
        n && lineStart(Math.max(0, n * length - OVERLAP_LENGTH)),
        lineStart((n + 1) * length),
      ]],
    }));
  }

  scanParts(): Part[] {
    return Array.from({ length: Math.ceil(this.scans.length / PAGES_PER_CALL) }, (_, n) => ({
      pages: this.scans.slice(n * PAGES_PER_CALL, (n + 1) * PAGES_PER_CALL),
    }));
  }

  /** Names something that is read of this document, for the cache. */
  digestOf(what: unknown): string {
    return digestOf(this.digest, JSON.stringify(what));
  }

  evidenceAt(text: string, [start, end]: TextRange): Evidence {
    const above = text.slice(0, start);
    return {
      quote: text.slice(start, end),
      page: pageAt(this.file.pages, this.file.start + Buffer.byteLength(above))?.number ?? null,
      line: above.split("\n").length,
      before: above.slice(-AROUND_LENGTH).toWellFormed(),
      after: text.slice(end, end + AROUND_LENGTH).toWellFormed(),
    };
  }
}
