/**
 * The answer, what must be read with it, and the sources that its markers lead to.
 * @module
 */

import type { JsonText } from "../../core/repl.ts";
import { type Citation, citingMarkers } from "../../core/sources.ts";
import { joinFacts, remarksOn } from "../format.ts";
import type { RunRecord } from "../record.ts";
import { markdownOf, type WriteText } from "./markdown.ts";
import { dataUrl, html, type Markup, part } from "./markup.ts";
import { recordsOf } from "./records.ts";

/** On each side of a quote, with the rest of its own line. */
const LINES_AROUND = 4;
/** A shorter text beside a quote has met an end of its file. See helpers/cite/quote.ts. */
const CUT_LENGTH = 400;

export function answerOf(run: RunRecord, pictures: Markup[]): Markup {
  const { answer, status, ending, gaps, caveats } = run;
  const remarks = [
    status === "unfinished" &&
    "The log ends before the run does: it was killed, or is still going.",
    ending?.error,
    ...remarksOn({ ...ending, gaps, caveats }),
  ].filter(Boolean).map((text) => html`<li>${text}</li>`);
  const heading = status === "answered" ? "Answer" : "Answer (a best effort)";
  return part(answer === undefined ? "No answer" : heading, [
    remarks.length > 0 && html`<ul class="missing">${remarks}</ul>`,
    answer !== undefined && html`<div class="document">${bodyOf(answer, markerLinks(run))}</div>`,
    pictures,
  ], "answer");
}

function bodyOf(answer: JsonText, write: WriteText): unknown {
  if (answer.startsWith('"')) {
    const text: string = JSON.parse(answer);
    return text.trim() ? markdownOf(text, write) : html`<p class="note">It is an empty text.</p>`;
  }
  const { markup, isCut } = recordsOf(answer, write);
  if (!isCut) return markup;
  const url = dataUrl(new TextEncoder().encode(answer));
  const link = html`<a download="answer.json" href="${url}">answer.json</a>`;
  return [html`<p class="note">This is too long to show whole. ${link} has all of it.</p>`, markup];
}

/** Only a marker that `cite` made becomes a link. */
function markerLinks({ citations, agents }: RunRecord): WriteText {
  if (citations.length === 0) return (text) => text;
  const byNumber = new Map(citations.map((citation) => [citation.n, citation]));
  const steps = [...agents.values()].flatMap(({ steps }) => [...steps.values()]);
  const code = steps.map(({ result }) => result?.code).join("\n");
  return (text) => {
    let done = 0;
    const pieces = citingMarkers(text, code).flatMap(({ n, index }) => {
      if (!byNumber.has(n)) return [];
      const before = text.slice(done, index);
      done = text.indexOf("]", index) + 1;
      return [before, html`<a class="marker" href="#source-${n}">[${n}]</a>`];
    });
    return [...pieces, text.slice(done)];
  };
}

export function sourcesOf(citations: Citation[]): Markup[] {
  return citations.map((citation) => {
    const { n, file, page, line } = citation;
    const place = joinFacts([page !== null && `page ${page}`, `line ${line}`], ", ");
    // deno-fmt-ignore
    return html`<div class="source" id="source-${n}" tabindex="-1"><b>[${n}]</b> <bdi>${file}</bdi>, ${
      place
    }${quoteInText(citation)}</div>`;
  });
}

export function quoteInText(
  { quote, before, after }: Pick<Citation, "quote" | "before" | "after">,
): Markup {
  const lead = nearestLines(before.split("\n").reverse(), (line) => `…${line}`).reverse();
  const tail = nearestLines(after.split("\n"), (line) => `${line}…`);
  // deno-fmt-ignore
  return html`<blockquote dir="auto">${lead.join("\n")}<mark>${quote}</mark>${tail.join("\n")}</blockquote>`;
}

/** The farthest line on record may be only part of one, so it is left out or marked. */
function nearestLines(lines: string[], markCut: (line: string) => string): string[] {
  if (lines.length > LINES_AROUND) return lines.slice(0, LINES_AROUND);
  return lines.join().length < CUT_LENGTH ? lines : lines.with(-1, markCut(lines.at(-1)!));
}
