/**
 * `fast-rlm log --html`: a run as one page. It has no script, and its policy lets it load nothing.
 * @module
 */

import { createHash } from "node:crypto";
import { displayJson } from "../../core/json.ts";
import { countOf, excerpt, formatCount } from "../../core/text.ts";
import {
  cacheHits,
  costCaveats,
  formatDuration,
  joinFacts,
  shortCost,
  shortCount,
} from "../format.ts";
import type { RunRecord } from "../record.ts";
import { costsOf } from "./costs.ts";
import { html, type Markup, raw, textBlock } from "./markup.ts";
import styles from "./style.css" with { type: "text" };
import { timelineOf } from "./timeline.ts";
import { treeOf } from "./tree.ts";

const TITLE_LENGTH = 200;

export async function renderReport(run: RunRecord, logName: string): Promise<string> {
  // A browser hashes the styles after it has made their line ends its own.
  const css = styles.replaceAll("\r", "");
  const hash = createHash("sha256").update(css).digest("base64");
  const policy =
    `default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`;
  const title = excerpt(run.query, TITLE_LENGTH) || logName;
  const began = run.began && new Date(run.began).toISOString().replace(/T(.{5}).*/, " $1 UTC");
  const part = (heading: string, content: unknown): Markup =>
    html`<section><h2>${heading}</h2>${content}</section>`;
  const plain = (text: string): Markup => textBlock({ text, style: "plain" });
  const notices = [...run.notices].map((text) => html`<li>${text}</li>`);
  const missing = [...run.gaps, ...run.caveats]
    .map((text) => html`<li>${text}</li>`);
  const page = await html`
    <!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy}">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>${title} · fast-rlm</title>
        ${raw(`<style>${css}</style>`)}
      </head>
      <body>
        <header>
          <p class="note">
            <strong class="status ${run.status}">${run.status}</strong>
            ${joinFacts(["fast-rlm", began, title !== logName && logName])}
          </p>
          <h1>${title}</h1>
          <dl>${figuresOf(run)}</dl>
        </header>
        ${run.query.trim().length > TITLE_LENGTH && part("Query", plain(run.query))}
        ${run.ending?.error &&
          part("Why it ended", textBlock({ text: run.ending.error, style: "error" }))}
        ${missing.length > 0 && part("Read with the answer", html`<ul>${missing}</ul>`)}
        ${run.answer !== undefined &&
          part(
            run.status === "answered" ? "Answer" : "Answer (a best effort)",
            plain(displayJson(run.answer)),
          )}
        ${run.calls.length > 0 &&
          [part("Timeline", timelineOf(run)), part("Where the cost went", costsOf(run))]}
        ${notices.length > 0 && part("Notes", html`<ul>${notices}</ul>`)}
        ${run.roots.length > 0 && part("Agents and steps", treeOf(run))}
      </body>
    </html>
  `;
  return page.trimStart();
}

function figuresOf({ total, agents, elapsed, starts }: RunRecord): Markup[] {
  const figures = [
    ["Cost", shortCost(total), costCaveats(total)],
    ["Time", formatDuration(elapsed), starts.length > 1 && countOf(starts.length - 1, "resume")],
    ["Calls", formatCount(total.calls), total.failed > 0 && `${formatCount(total.failed)} failed`],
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
