/**
 * Where the cost went: one table, cut by model, by depth and by step.
 * @module
 */

import { joinFacts } from "../format.ts";
import { nameOf, type RunRecord } from "../record.ts";
import { byDepth, byModel, COLUMNS, type Share, sharesBy } from "../spending.ts";
import type { Tally } from "../tally.ts";
import { html, type Markup, shareBar } from "./markup.ts";

const DEAREST_STEPS = 5;

export function costsOf({ calls, total }: RunRecord): Markup {
  const isPriced = Boolean(total.cost) && total.unpriced === 0;
  const weigh = (tally: Tally): number => isPriced ? tally.cost ?? 0 : tally.total_tokens;
  const row = ({ label, tally }: Share): Markup =>
    html`
      <tr>
        <th scope="row">${label}</th>
        <td class="share">${shareBar(weigh(tally), weigh(total))}</td>
        ${COLUMNS.map(({ cell }) => html`<td>${cell(tally)}</td>`)}
      </tr>
    `;
  const group = (heading: string, shares: Share[]): Markup =>
    html`
      <tbody>
        <tr class="heading">
          <th>${heading}</th>
          <th class="share">Share of ${isPriced ? "cost" : "tokens"}</th>
          ${COLUMNS.map(({ title }) => html`<th>${title}</th>`)}
        </tr>
        ${shares.map(row)}
      </tbody>
    `;
  const steps = sharesBy(calls, ({ agent, step }) => `${nameOf(agent)}, step ${step}`);
  const notes = joinFacts([
    "A step's row counts its turn and its sub-calls, not its child agents.",
    total.cost_estimated && "~ marks a cost that is estimated from a table of prices.",
    total.cost !== null && total.unpriced && "+ marks a sum that lacks calls of unknown cost.",
  ], " ");
  return html`
    <div class="scrolls" tabindex="0">
      <table class="figures">
        ${group("Model", byModel(calls))}
        ${group("Depth", byDepth(calls))}
        ${group("Dearest steps", steps.slice(0, DEAREST_STEPS))}
      </table>
    </div>
    <p class="note">${notes}</p>
  `;
}
