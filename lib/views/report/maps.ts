/**
 * Each map: its instruction, its tally, and items beside their results.
 * @module
 */

import { countOf, excerpt, formatCount } from "../../core/text.ts";
import { joinFacts } from "../format.ts";
import { csvOf } from "../map_csv.ts";
import { type MapRecord, resultText } from "../maps.ts";
import { download, fairShare, html, type Markup, type Part, shareBar } from "./markup.ts";

/** Both are for all the maps together. */
const ROWS_SHOWN = 20_000;
const ROWS_TO_SAVE = 50_000;
const FEWEST_ROWS = 5;
/** Rarer results share one group. */
const MOST_GROUPS = 101;
const LABEL_LENGTH = 80;

const LABELLERS = {
  "classifier": "no model read them",
  "second opinion": "a stronger model changed their results",
  "example": "their results were given",
};

interface Group {
  label: string;
  /** Into the map's items, and on from there into its lost ones. */
  rows: number[];
  count: number;
}

export function mapsOf(maps: MapRecord[]): Part[] {
  const groups = maps.map(groupsOf);
  const sizes = groups.flat().map(({ rows }) => rows.length);
  const room = Math.max(FEWEST_ROWS, fairShare(sizes, ROWS_SHOWN));
  const mostToSave = fairShare(maps.map(({ items }) => items.length), ROWS_TO_SAVE);
  return maps.map((map, index) => {
    const number = maps.length > 1 ? ` ${index + 1}` : "";
    const total = groups[index]!.reduce((sum, { count }) => sum + count, 0);
    const file = map.items.length <= mostToSave && download(`map${number}.csv`, csvOf(map));
    const content = html`
      <blockquote dir="auto">${map.instruction}</blockquote>
      <p class="note">${factsOf(map, total)} ${file &&
        html`${file} has each distinct item once.`}</p>
      ${groups[index]!.map((group) => groupOf(group, map, { room, total }))}
    `;
    return { name: `Map${number}`, subtitle: "judged item by item", content, kind: "map" };
  });
}

function factsOf(
  { items, lost, unnamed, lists, occurrences, cached, labellers }: MapRecord,
  total: number,
): string {
  const distinct = items.length + lost.length + unnamed;
  return joinFacts([
    occurrences
      ? `This was asked of ${countOf(total, "item")}${
        total > distinct ? `, of which ${formatCount(distinct)} are distinct` : ""
      }.`
      : `This was asked of ${
        countOf(distinct, "distinct item")
      }, each counted once however often it occurs.`,
    occurrences && lists > 1 &&
    `It was asked of ${lists} lists, and the counts are those of the one that held every item.`,
    cached > 0 && `${formatCount(cached)} came from the cache.`,
    ...[...Map.groupBy(labellers.values(), (by) => by)].map(([by, { length }]) =>
      `${formatCount(length)} are marked "${by}": ${LABELLERS[by]}.`
    ),
    "Open a result to see its items.",
  ], " ");
}

/** The lost items first, and then the commonest result. */
function groupsOf({ results, lost, unnamed, occurrences }: MapRecord): Group[] {
  const group = (label: string, rows: number[], more = 0): Group => ({
    label,
    rows,
    count: rows.reduce((sum, row) => sum + (occurrences?.[row] ?? 1), more),
  });
  const missing = lost.length > 0
    ? [group("No result", lost.map((_, n) => results.length + n), unnamed)]
    : [];
  const groups = [...Map.groupBy(results.keys(), (row) => resultText(results[row]!))]
    .map(([result, rows]) => group(excerpt(result, LABEL_LENGTH) || "(empty)", rows))
    .sort((a, b) => b.count - a.count);
  if (groups.length <= MOST_GROUPS) return [...missing, ...groups];
  const common = groups.slice(0, MOST_GROUPS - 1).filter(({ count }) => count > 1);
  const rare = groups.slice(common.length);
  const label = countOf(rare.length, common.length > 0 ? "other result" : "different result");
  return [...missing, ...common, group(label, rare.flatMap(({ rows }) => rows))];
}

/** Up to `room` of the rows, evenly spread. */
function spread(rows: number[], room: number): number[] {
  const length = Math.min(room, rows.length);
  return Array.from({ length }, (_, index) => rows[Math.floor(index * rows.length / length)]!);
}

// deno-fmt-ignore
function groupOf({ label, rows, count }: Group, map: MapRecord, { room, total }: { room: number; total: number }): Markup {
  const { items, results, labellers, lost, occurrences } = map;
  const lines = spread(rows, room).map((row) => {
    const [item, result] = lost[row - items.length] ?? [items[row], resultText(results[row]!)];
    const times = occurrences?.[row] ?? 1;
    return html`<tr><td dir="auto">${item}${times > 1 && html` <small>× ${formatCount(times)}</small>`}</td><td dir="auto">${result}${
      labellers.has(row) && html` <small>(${labellers.get(row)})</small>`
    }</td></tr>`;
  });
  const { length } = lines;
  const isLost = rows[0]! >= items.length;
  const distinct = rows.length + (isLost ? map.unnamed : 0);
  return html`<details${isLost && html` class="lost"`}><summary><b dir="auto">${label}</b><span class="share">${
    shareBar(count, total)
  }</span><small>${formatCount(count)}</small><small>${(100 * count / total).toFixed(1)}%</small></summary><div>${
    length < distinct && html`<p class="note">This page has room for ${formatCount(length)} of ${
      countOf(distinct, "distinct item")
    }${distinct === rows.length && ", evenly spread"}.</p>`
  }<table class="records"><thead><tr><th>Item</th><th>${isLost ? "Why" : "Result"}</th></tr></thead><tbody>${
    lines
  }</tbody></table></div></details>`;
}
