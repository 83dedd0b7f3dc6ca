/**
 * A review table as a grid. A cell opens on its quote in the surrounding text, and a box narrows
 * the grid to the rows that have a doubtful cell.
 * @module
 */

import { type Cell, isDoubtful, type Review, STATE_MEANINGS } from "../../core/review.ts";
import { countOf, formatCount } from "../../core/text.ts";
import { joinFacts } from "../format.ts";
import { resultText } from "../maps.ts";
import { quoteInText } from "./answer.ts";
import { html, type Markup, type Part, scrolling } from "./markup.ts";

/** A browser takes seconds to lay out more. Rows with doubtful cells are the last to be left out. */
const MOST_CELLS = 20_000;

export function reviewsOf(reviews: Review[]): Part[] {
  return finalReviews(reviews).map((review) => ({
    name: "Review table",
    content: gridOf(review),
    kind: "review",
  }));
}

/** Joins those that have the same fields, and leaves out a trial on documents that a later one covers. */
function finalReviews(reviews: Review[]): Review[] {
  const joined = [...Map.groupBy(reviews, ({ fields }) => JSON.stringify(fields)).values()].map((
    alike,
  ) => ({
    fields: alike[0]!.fields,
    rows: [...new Map(alike.flatMap(({ rows }) => rows).map((row) => [row.file, row])).values()],
  }));
  const namesOf = (
    { fields, rows }: Review,
  ): Set<string>[] => [
    new Set(rows.map(({ file }) => file)),
    new Set(fields.map(({ name }) => name)),
  ];
  return joined.filter((review, n) => {
    const [files, fields] = namesOf(review);
    return !joined.slice(n + 1).map(namesOf).some(([laterFiles, laterFields]) =>
      files!.isSubsetOf(laterFiles!) &&
      (files!.size < laterFiles!.size || fields!.isSubsetOf(laterFields!))
    );
  });
}

// deno-fmt-ignore
function gridOf({ fields, rows }: Review): Markup {
  const hasDoubt = ({ cells }: Review["rows"][number]): boolean => cells.some(({ state }) => isDoubtful(state));
  const shown = new Set(rows.toSorted((a, b) => Number(hasDoubt(b)) - Number(hasDoubt(a))).slice(0, MOST_CELLS / fields.length));
  const byState = Map.groupBy(rows.flatMap(({ cells }) => cells), ({ state }) => state);
  const doubts = [...byState].reduce((sum, [state, { length }]) => sum + (isDoubtful(state) ? length : 0), 0);
  const lines = rows.filter((row) => shown.has(row)).map((row) =>
    html`<tr${!hasDoubt(row) && html` class="sure"`}><th scope="row" dir="auto">${row.file}</th>${row.cells.map(cellOf)}</tr>`
  );
  return html`<p class="note">${countOf(rows.length, "document")}${
    shown.size < rows.length && `, of which this page has room for ${formatCount(shown.size)}`
  }. Open a cell to see its quote.</p>${
    doubts > 0 && html`<label><input type="checkbox"> Only the ${countOf(doubts, "doubtful cell")}</label>`
  }${scrolling(html`<table class="records"><thead><tr><th>Document</th>${
    fields.map(({ name }) => html`<th dir="auto">${name.replaceAll("_", " ")}</th>`)
  }</tr></thead><tbody>${lines}</tbody></table>`)}<dl class="facts">${
    fields.map(({ name, description }) => html`<dt dir="auto">${name}</dt><dd dir="auto">${description}</dd>`)
  }</dl><dl class="facts note">${
    [...byState].map(([state, { length }]) => html`<dt>${formatCount(length)} ${state}</dt><dd>${STATE_MEANINGS[state]}</dd>`)
  }</dl>`;
}

// deno-fmt-ignore
function cellOf({ value, state, quotes, note }: Cell): Markup {
  const evidence = quotes.map((quote) => html`<div class="source">${
    joinFacts([quote.page !== null && `page ${quote.page}`, quote.line !== null && `line ${quote.line}`], ", ")
  }${quoteInText(quote)}</div>`);
  return html`<td class="${isDoubtful(state) ? "doubtful" : "sure"}"><details><summary dir="auto">${textOf(value)}${
    state !== "found" && html` <small>${state}</small>`
  }</summary>${state !== "found" && html`<p class="note" dir="auto">${note ?? STATE_MEANINGS[state]}</p>`}${evidence}</details></td>`;
}

function textOf(value: string): string {
  if (value === "null") return "";
  return /^\["[^{[]*"\]$/.test(value) ? JSON.parse(value).join("; ") : resultText(value);
}
