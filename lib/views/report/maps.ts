/**
 * Each map: its instruction, its tally, and items beside their results.
 * @module
 */

import { countOf, excerpt, formatCount } from "../../core/text.ts";
import { joinFacts } from "../format.ts";
import { type MapRecord, resultText } from "../maps.ts";
import { html, type Markup, part, shareBar } from "./markup.ts";

/** For all the maps together. The CSV has every row. */
const ROWS_SHOWN = 3000;
const FEWEST_ROWS = 5;
/** Rarer results share one group. */
const MOST_GROUPS = 30;
const LABEL_LENGTH = 80;

const LABELLERS = {
  "classifier": "no model read them",
  "second opinion": "a stronger model changed their results",
  "example": "their results were given",
};

interface Group {
  label: string;
  /** Into the map's lists. */
  rows: number[];
}

export function mapsOf(maps: MapRecord[]): Markup[] {
  return maps.map((map, index) => {
    const groups = groupsOf(map);
    const room = Math.max(FEWEST_ROWS, Math.floor(ROWS_SHOWN / maps.length / groups.length));
    const number = maps.length > 1 ? ` ${index + 1}` : "";
    const facts = joinFacts([
      `${countOf(map.items.length, "distinct item")}, each counted once however often it occurs.`,
      map.cached > 0 && `${formatCount(map.cached)} came from the cache.`,
      ...[...Map.groupBy(map.labellers.values(), (by) => by)].map(([by, { length }]) =>
        `${formatCount(length)} are marked "${by}": ${LABELLERS[by]}.`
      ),
    ], " ");
    const command = `fast-rlm log --csv FILE${number && ` --map${number}`}`;
    const content = html`
      <blockquote dir="auto">${map.instruction}</blockquote>
      <p class="note">${facts}</p>
      ${groups.map((group) => groupOf(group, map, { room, command }))}
    `;
    return part(`Map${number}: judged item by item`, content, "map");
  });
}

/** The commonest result first. */
function groupsOf({ results }: MapRecord): Group[] {
  const groups = [...Map.groupBy(results.keys(), (row) => resultText(results[row]!))]
    .map(([result, rows]) => ({ label: excerpt(result, LABEL_LENGTH) || "(empty)", rows }))
    .sort((a, b) => b.rows.length - a.rows.length);
  if (groups.length <= MOST_GROUPS) return groups;
  const common = groups.slice(0, MOST_GROUPS - 1).filter(({ rows }) => rows.length > 1);
  const rare = groups.slice(common.length);
  const label = countOf(rare.length, common.length > 0 ? "other result" : "different result");
  return [...common, { label, rows: rare.flatMap(({ rows }) => rows) }];
}

function groupOf(
  { label, rows }: Group,
  { items, results, labellers }: MapRecord,
  { room, command }: { room: number; command: string },
): Markup {
  const length = Math.min(room, rows.length);
  const shown = Array.from(
    { length },
    (_, index) => rows[Math.floor(index * rows.length / length)]!,
  );
  // deno-fmt-ignore
  const lines = shown.map((row) =>
    html`<tr><td dir="auto">${items[row]}</td><td dir="auto">${resultText(results[row]!)}${labellers.has(row) && html` <small>(${labellers.get(row)})</small>`}</td></tr>`
  );
  const note = `${formatCount(length)} of ${formatCount(rows.length)}, evenly spread. For all: `;
  // deno-fmt-ignore
  return html`<details><summary><b dir="auto">${label}</b><span class="share">${
    shareBar(rows.length, items.length)
  }</span><small>${formatCount(rows.length)}</small><small>${
    (100 * rows.length / items.length).toFixed(1)
  }%</small></summary><div>${
    length < rows.length && html`<p class="note">${note}<code>${command}</code></p>`
  }<table class="records"><thead><tr><th>Item</th><th>Result</th></tr></thead><tbody>${
    lines
  }</tbody></table></div></details>`;
}
