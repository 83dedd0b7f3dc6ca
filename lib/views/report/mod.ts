/**
 * `fast-rlm log --html`: a run as one page, the answer first. It has no script, and its policy lets
 * it load nothing.
 * @module
 */

import { createHash } from "node:crypto";
import { countOf, excerpt, formatCount } from "../../core/text.ts";
import { cacheHits, costCaveats, formatDuration, shortCost, shortCount } from "../format.ts";
import { stateOf } from "../outline.ts";
import type { RunRecord } from "../record.ts";
import { printable } from "../terminal.ts";
import { answerOf, sourcesOf } from "./answer.ts";
import { costsOf } from "./costs.ts";
import documentStyles from "./document.css" with { type: "text" };
import { filesOf } from "./files.ts";
import { headerOf } from "./header.ts";
import { mapsOf } from "./maps.ts";
import { html, type Markup, type Part, raw } from "./markup.ts";
import { queriesOf } from "./queries.ts";
import { reviewsOf } from "./review.ts";
import styles from "./style.css" with { type: "text" };
import { timelineOf } from "./timeline.ts";
import { treeOf } from "./tree.ts";

const TITLE_LENGTH = 200;

export async function renderReport(run: RunRecord, logName: string): Promise<string> {
  // A browser hashes the styles after it has made their line ends its own.
  const css = (styles + documentStyles).replaceAll("\r", "");
  const hash = createHash("sha256").update(css).digest("base64");
  const policy = `default-src 'none'; style-src 'sha256-${hash}'; img-src data:; ` +
    "base-uri 'none'; form-action 'none'";
  const notices = [...run.notices].map((text) => html`<li>${text}</li>`);
  const files = filesOf(run);
  const totals = html`<dl class="totals">${figuresOf(run)}</dl>`;
  const linked = new Set<number>();
  const parts = [
    answerOf(run, files, linked),
    ...reviewsOf(run.reviews),
    run.citations.length > 0 && { name: "Sources", content: sourcesOf(run.citations, linked) },
    files.list.length > 0 && { name: "Files", content: html`<ul>${files.list}</ul>` },
    notices.length > 0 && { name: "Notes", content: html`<ul>${notices}</ul>` },
    run.queries.length > 0 && queriesOf(run.queries),
    ...mapsOf(run.maps),
    run.calls.length > 0 && { name: "Where the cost went", content: [totals, costsOf(run)] },
    run.calls.length > 0 && { name: "Timeline", content: timelineOf(run) },
    run.roots.length > 0 && { name: "Agents and steps", content: treeOf(run), kind: "tree" },
  ].filter((part) => part !== false);
  const links = parts.map(({ name }, n) => html`<a href="#part-${n}">${name}</a>`);
  const page = await html`
    <!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy}">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>${excerpt(run.query, TITLE_LENGTH) || logName} · fast-rlm</title>
        ${raw(`<style>${css}</style>`)}
      </head>
      <body>
        ${headerOf(run, logName)}
        <nav aria-label="Sections">${links.slice(1)}</nav>
        <main>${parts.map(sectionOf)}</main>
        <p class="note"><a href="#top">Back to the top</a></p>
      </body>
    </html>
  `;
  // Once for the whole page, so that no field can be missed.
  return printable(page.trimStart());
}

// deno-fmt-ignore
function sectionOf({ name, subtitle, content, kind }: Part, n: number): Markup {
  return html`<section class="${kind}" id="part-${n}" tabindex="-1"><h2>${name}${subtitle && `: ${subtitle}`}</h2>${content}</section>`;
}

function figuresOf({ total, agents, elapsed, starts, calls }: RunRecord): Markup[] {
  const setbacks = Map.groupBy(calls.filter(({ kind }) => kind !== "tool"), stateOf).entries()
    .filter(([state]) => state !== "done")
    .map(([state, { length }]) => `${formatCount(length)} ${state}`).toArray();
  const figures = [
    ["Cost", shortCost(total), costCaveats(total)],
    ["Time", formatDuration(elapsed), starts.length > 1 && countOf(starts.length - 1, "resume")],
    ["Calls", formatCount(total.calls), setbacks.length > 0 && `of which ${setbacks.join(", ")}`],
    ["Agents", formatCount(agents.size)],
    ["Tokens in", shortCount(total.prompt_tokens), `${cacheHits(total)} cached`],
    [
      "Tokens out",
      shortCount(total.completion_tokens),
      total.reasoning_tokens > 0 && `${shortCount(total.reasoning_tokens)} reasoning`,
    ],
  ];
  return figures.map(([label, value, note]) =>
    html`
      <div>
        <dt>${label}</dt>
        <dd>${value}<small>${note}</small></dd>
      </div>
    `
  );
}
