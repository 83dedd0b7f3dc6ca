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

export function part(heading: string, content: unknown, kind = ""): Markup {
  return html`<section class="${kind}"><h2>${heading}</h2>${content}</section>`;
}

/** A table that is too wide scrolls by itself, by keyboard too. */
export function scrolling(table: Markup): Markup {
  return html`<div class="scrolls" tabindex="0">${table}</div>`;
}

export function shareBar(part: number, whole: number): Markup {
  // deno-fmt-ignore
  return html`<svg height="8" aria-hidden="true"><rect height="8" width="${percent(part, whole)}"/></svg>`;
}

export function dataUrl(bytes: Uint8Array, type = "application/octet-stream"): string {
  return `data:${type};base64,${Buffer.from(bytes).toString("base64")}`;
}

export function anchorOf(call: CallRecord): string {
  return `call-${call.index}`;
}

/** For an SVG attribute, since the page's policy allows no `style` attribute. */
export function percent(part: number, whole: number): string {
  return `${Number((whole > 0 ? 100 * part / whole : 0).toFixed(3))}%`;
}
