/**
 * Highlights Python.
 * @module
 */

import hljs from "highlight.js/lib/core";
import python from "highlight.js/lib/languages/python";

/** Longer code stays plain, since the highlighter's time grows faster than its input. */
const LONGEST_CODE = 20_000;

const highlighter = hljs.newInstance();
highlighter.registerLanguage("python", python);
highlighter.registerLanguage("plain", () => ({ contains: [] }));

/** Escaped HTML, whose only tags are `<span class="hljs-SCOPE">` and their ends. */
export function highlightPython(code: string): string {
  const language = code.length <= LONGEST_CODE ? "python" : "plain";
  return highlighter.highlight(code, { language }).value;
}
