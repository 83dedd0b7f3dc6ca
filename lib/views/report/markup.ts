/**
 * The pieces that the report's parts share. The `html` tag escapes all that is put into it.
 * @module
 */

import { html, raw } from "hono/html";
import { highlightPython } from "../highlight.ts";
import type { Section } from "../outline.ts";
import type { CallRecord } from "../record.ts";
import { printable } from "../terminal.ts";

export { html, raw };
export type Markup = ReturnType<typeof html>;

export function textBlock({ text, style }: Omit<Section, "title">): Markup {
  const content = style === "code" ? raw(highlightPython(printable(text))) : printable(text);
  return html`<pre class="${style}"><code>${content}</code></pre>`;
}

export function anchorOf(call: CallRecord): string {
  return `call-${call.index}`;
}

/** For an SVG attribute, since the page's policy allows no `style` attribute. */
export function percent(part: number, whole: number): string {
  return `${Number((whole > 0 ? 100 * part / whole : 0).toFixed(3))}%`;
}
