/**
 * The pieces that the report's parts share. The `html` tag escapes all that is put into it.
 * @module
 */

import { Buffer } from "node:buffer";
import { html, raw } from "hono/html";
import { highlightPython } from "../highlight.ts";
import type { Section } from "../outline.ts";
import type { CallRecord } from "../record.ts";

export { html, raw };
export type Markup = ReturnType<typeof html>;

/** A column with such a text keeps some width on a narrow screen. */
export const LONG_TEXT = 30;

export function textBlock({ text, style }: Omit<Section, "title">): Markup {
  const content = style === "code" ? raw(highlightPython(text)) : text;
  return html`<pre class="${style}"><code>${content}</code></pre>`;
}

/** A section of the page. `name` is also the text of the link to it. */
export interface Part {
  name: string;
  subtitle?: string;
  content: unknown;
  kind?: string;
}

export function download(name: string, content: string | Uint8Array): Markup {
  return html`<a download="${name}" href="${dataUrl(content)}"><bdi>${name}</bdi></a>`;
}

/** The largest size to which things can be cut so that they fit in `room` together. */
export function fairShare(sizes: number[], room: number): number {
  let left = sizes.length;
  for (const size of sizes.toSorted((a, b) => a - b)) {
    if (size * left > room) return Math.floor(room / left);
    [room, left] = [room - size, left - 1];
  }
  return Infinity;
}

/** A table that is too wide scrolls by itself, by keyboard too. */
export function scrolling(table: Markup): Markup {
  return html`<div class="scrolls" tabindex="0">${table}</div>`;
}

export function shareBar(part: number, whole: number): Markup {
  // deno-fmt-ignore
  return html`<svg height="8" aria-hidden="true"><rect height="8" width="${percent(part, whole)}"/></svg>`;
}

export function dataUrl(bytes: string | Uint8Array, type = "application/octet-stream"): string {
  return `data:${type};base64,${Buffer.from(bytes).toString("base64")}`;
}

export function anchorOf(call: CallRecord): string {
  return `call-${call.index}`;
}

/** For an SVG attribute, since the page's policy allows no `style` attribute. */
export function percent(part: number, whole: number): string {
  return `${Number((whole > 0 ? 100 * part / whole : 0).toFixed(3))}%`;
}
