/**
 * The timeline: a bar for each call, which links to that call in the tree.
 * @module
 */

import { formatDuration, joinFacts, shortCost } from "../format.ts";
import { CALL_TITLES } from "../outline.ts";
import { type CallRecord, nameOf, type RunRecord } from "../record.ts";
import { ROUGH_TIMES } from "../spending.ts";
import { anchorOf, html, type Markup, percent } from "./markup.ts";

const TRACKS = { root: "Root turns", ask: "Sub-calls", child: "Child turns", tool: "Tools" };
const LANE_HEIGHT = 16;
const TRACK_HEIGHT = 96;
const MOST_TICKS = 6;
const TICK_STEPS_S = [0.01, 0.05, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800];
const HOUR_MS = 3_600_000;

export function timelineOf(run: RunRecord): Markup {
  const groups = Map.groupBy(run.calls, trackOf);
  const ticks = ticksUpTo(run.elapsed);
  const rule = (time: number, kind: string): Markup => {
    const x = percent(time, run.elapsed);
    return html`
      <line class="${kind}" x1="${x}" x2="${x}" y2="100%" />
    `;
  };
  const rules = [
    ...ticks.map((time) => rule(time, "tick")),
    ...run.starts.slice(1).map((time) => rule(time, "resumed")),
  ];
  const tracks = Object.entries(TRACKS).map(([track, label]) => {
    const calls = groups.get(track);
    if (!calls) return;
    const lanes = intoLanes(calls);
    const pitch = Math.min(LANE_HEIGHT, TRACK_HEIGHT / lanes.length);
    const bars = lanes.flatMap((lane, row) =>
      lane.map((call) => bar(call, { y: 6 + row * pitch, height: pitch * 0.8, whole: run.elapsed }))
    );
    return html`
      <div>${label}</div>
      <svg class="${track}" height="${Math.ceil(lanes.length * pitch) + 10}">${rules}${bars}</svg>
    `;
  });
  const labels = ticks.map((time) =>
    html`<text x="${percent(time, run.elapsed)}" y="14">${
      time ? formatDuration(time).replace(/ 00.$/, "") : 0
    }</text>`
  );
  const notes = joinFacts([
    "Each bar opens its call.",
    run.calls.some(({ error }) => error !== undefined) && "Red ones failed.",
    run.starts.length > 1 && "A dashed line marks a resume; the pause before it is left out.",
    run.hasRoughTimes && ROUGH_TIMES,
  ], " ");
  return html`
    <div class="timeline">${tracks}<div></div><svg height="20">${labels}</svg></div>
    <p class="note">${notes}</p>
  `;
}

function trackOf({ kind, agent }: CallRecord): string {
  if (kind === "ask" || kind === "map") return "ask";
  if (kind === "tool") return kind;
  return agent.depth === 0 ? "root" : "child";
}

function intoLanes(calls: CallRecord[]): CallRecord[][] {
  const lanes: CallRecord[][] = [];
  for (const call of calls.toSorted((a, b) => a.start - b.start)) {
    const free = lanes.find((lane) => lane.at(-1)!.end <= call.start);
    if (free) free.push(call);
    else lanes.push([call]);
  }
  return lanes;
}

function bar(call: CallRecord, box: { y: number; height: number; whole: number }): Markup {
  const tip = joinFacts([
    `${nameOf(call.agent)}, step ${call.step}`,
    CALL_TITLES[call.kind],
    call.name,
    formatDuration(call.end - call.start),
    call.spent && `cost ${shortCost(call.spent)}`,
  ]);
  // deno-fmt-ignore
  return html`<a href="#${anchorOf(call)}" tabindex="-1"><rect${call.error !== undefined && html` class="failed"`}
x="${percent(call.start, box.whole)}" width="${percent(Math.max(call.end - call.start, box.whole / 1000), box.whole)}"
y="${box.y.toFixed(2)}" height="${box.height.toFixed(2)}"><title>${tip}</title></rect></a>`;
}

function ticksUpTo(ms: number): number[] {
  const least = ms / MOST_TICKS;
  const step = TICK_STEPS_S.map((seconds) => seconds * 1000).find((step) => step >= least) ??
    Math.ceil(least / HOUR_MS) * HOUR_MS;
  // The last label needs room to its right.
  return Array.from({ length: Math.floor(ms * 0.88 / step) + 1 }, (_, index) => index * step);
}
