/**
 * The SQL queries that ran. A computed figure has no quote, so these are its evidence.
 * @module
 */

import type { SqlQuery } from "../../core/events.ts";
import { isJson } from "../../core/json.ts";
import { countOf, listOf } from "../../core/text.ts";
import { html, type Markup, type Part, textBlock } from "./markup.ts";
import { recordsOf } from "./records.ts";

export function queriesOf(queries: SqlQuery[]): Part {
  const distinct = new Map(queries.map((query) => [query.sql + query.rows, query]));
  const isCut = queries.some(({ isLastLogged }) => isLastLogged);
  const rest = isCut && html`<p class="note">Any later queries are not on record.</p>`;
  return { name: "Queries", content: [...distinct.values().map(queryOf), rest], kind: "queries" };
}

function queryOf({ sql, tables, guesses, count, rows }: SqlQuery, index: number): Markup {
  const shown = isJson(rows) ? JSON.parse(rows).length : 0;
  const from = tables.length > 0 ? ` from ${listOf(tables)}` : "";
  const start = shown > 0 && shown < count ? `, of which the first ${shown}` : "";
  // deno-fmt-ignore
  return html`<div id="query-${index + 1}">${textBlock({ text: sql.trim(), style: "plain" })}${
    guesses.length > 0 && html`<ul>${guesses.map((guess) => html`<li dir="auto">${guess}</li>`)}</ul>`
  }<p class="note">${countOf(count, "row")}${from}${start}</p>${
    shown > 0 && recordsOf(rows, (text) => text).markup
  }</div>`;
}
