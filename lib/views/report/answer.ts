/**
 * The answer, what must be read with it, and the sources that its markers lead to.
 * @module
 */

import { withOutputPaths } from "../../core/output.ts";
import type { JsonText } from "../../core/repl.ts";
import { type Citation, citingMarkers } from "../../core/sources.ts";
import { countOf } from "../../core/text.ts";
import { joinFacts, remarksOn } from "../format.ts";
import type { RunRecord } from "../record.ts";
import type { filesOf } from "./files.ts";
import { markdownOf, type WriteText } from "./markdown.ts";
import { download, html, type Markup, type Part } from "./markup.ts";
import { recordsOf } from "./records.ts";

/** On each side of a quote, with the rest of its own line. */
const LINES_AROUND = 4;
/** A shorter text beside a quote has met an end of its file. See helpers/cite/quote.ts. */
const CUT_LENGTH = 400;
/** Whoever reads the page cannot run the command. */
const FLAG_ADVICE = /[;.] raise it with --[\w-]+/gi;
/** Markers that a model has joined, as in `[1, 2]`. */
const JOINED_MARKERS = /(?<![\p{L}\d_\]])\[\d+(?:, ?\d+)+\]/gu;

/** Adds to `linked` the number of each marker that it shows. */
export function answerOf(
  run: RunRecord,
  { pictures, names }: ReturnType<typeof filesOf>,
  linked: Set<number>,
): Part {
  const { answer, status, ending, gaps, caveats } = run;
  const remarks = [
    status === "unfinished" &&
    "The run had not ended when this page was made: it was killed, or was still going.",
    ending?.error,
    ...remarksOn({ ...ending, gaps, caveats }),
  ].flatMap((text) => text ? html`<li>${text.replace(FLAG_ADVICE, "")}</li>` : []);
  const heading = status === "answered" ? "Answer" : "Answer (a best effort)";
  const content = [
    remarks.length > 0 && html`<ul class="missing">${remarks}</ul>`,
    answer !== undefined &&
    html`<div class="document">${
      bodyOf(withOutputPaths(answer, names), markerLinks(run, linked))
    }</div>`,
    pictures,
  ];
  return { name: answer === undefined ? "No answer" : heading, content, kind: "answer" };
}

function bodyOf(answer: JsonText, write: WriteText): unknown {
  if (answer.startsWith('"')) {
    const text: string = JSON.parse(answer);
    return text.trim() ? markdownOf(text, write) : html`<p class="note">It is an empty text.</p>`;
  }
  const { markup, isCut, count } = recordsOf(answer, write);
  if (count === undefined) return markup;
  const size = joinFacts(
    [`${countOf(count, "row")}.`, isCut && "This is too long to show whole."],
    " ",
  );
  return [
    markup,
    html`<p class="note">${size} All of it is in ${download("answer.json", answer)}.</p>`,
  ];
}

/** Only a marker that `cite` made becomes a link. The first of each is where its source leads back to. */
function markerLinks({ citations, agents }: RunRecord, linked: Set<number>): WriteText {
  if (citations.length === 0) return (text) => text;
  const known = new Set(citations.map(({ n }) => n));
  const steps = [...agents.values()].flatMap(({ steps }) => [...steps.values()]);
  const code = steps.map(({ result }) => result?.code).join("\n");
  return (text) => {
    const alone = citingMarkers(text, code).filter(({ n }) => known.has(n))
      .map(({ n, index }) => ({ n, index, end: text.indexOf("]", index) + 1 }));
    // The text stays as it was written, since such a list may be data.
    const joined = [...text.matchAll(JOINED_MARKERS)].flatMap(({ 0: list, index: start }) => {
      const numbers = [...list.matchAll(/\d+/g)].map(({ 0: digits, index }) => (
        { n: Number(digits), index: start + index, end: start + index + digits.length }
      ));
      return numbers.every(({ n }) => known.has(n)) ? numbers : [];
    });
    let done = 0;
    const markers = [...alone, ...joined].sort((a, b) => a.index - b.index);
    const pieces = markers.flatMap(({ n, index, end }) => {
      const before = text.slice(done, index);
      done = end;
      const isFirst = !linked.has(n);
      linked.add(n);
      // deno-fmt-ignore
      return [before, html`<a class="marker"${isFirst && html` id="marker-${n}"`} href="#source-${n}">${text.slice(index, end)}</a>`];
    });
    return [...pieces, text.slice(done)];
  };
}

/** `linked` has the numbers of the markers that the answer shows. */
export function sourcesOf(citations: Citation[], linked: Set<number>): Markup[] {
  return citations.map((citation) => {
    const { n, file, page, line } = citation;
    const place = joinFacts([page !== null && `page ${page}`, `line ${line}`], ", ");
    // deno-fmt-ignore
    return html`<div class="source" id="source-${n}" tabindex="-1"><b>[${n}]</b> <bdi>${file}</bdi>, ${place} ${
      linked.has(n) && html`<a class="back" href="#marker-${n}">Back to the answer</a>`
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
