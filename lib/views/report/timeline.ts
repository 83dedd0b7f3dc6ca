/**
 * The timeline: a bar for each call, which links to that call in the tree.
 * @module
 */

import { formatDuration, joinFacts, shortCost } from "../format.ts";
import { CALL_TITLES, stateOf } from "../outline.ts";
import { type CallRecord, nameOf, type RunRecord } from "../record.ts";
import { ROUGH_TIMES } from "../spending.ts";
import { anchorOf, html, type Markup, percent } from "./markup.ts";

const TRACKS = { root: "Root turns", ask: "Sub-calls", child: "Child turns", tool: "Tools" };
const LANE_HEIGHT = 16;
const TRACK_HEIGHT = 96;
/** As a share of the whole: 3 px on a phone. With many calls it is less, so that they stay apart. */
const NARROWEST_BAR = { few: 0.01, many: 0.003 };
const MANY_CALLS = 200;
const MOST_TICKS = 6;
const TICK_STEPS_S = [0.01, 0.05, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800];
const HOUR_MS = 3_600_000;

export function timelineOf(run: RunRecord): Markup {
  const groups = Map.groupBy(run.calls, trackOf);
  const ticks = ticksUpTo(run.elapsed);
  const whole = Math.max(run.elapsed, 1);
  const least = whole * NARROWEST_BAR[run.calls.length < MANY_CALLS ? "few" : "many"];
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
    const lanes = intoLanes(calls.map((call) => spanOf(call, { least, whole })));
    const pitch = Math.min(LANE_HEIGHT, TRACK_HEIGHT / lanes.length);
    const bars = lanes.flatMap((lane, row) =>
      lane.map((span) => bar(span, { y: 6 + row * pitch, height: pitch * 0.8, whole }))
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
  const states = new Set(run.calls.map(stateOf));
  const notes = joinFacts([
    "Each bar opens its call.",
    states.has("retried") && "Amber ones went wrong and were made up for.",
    states.has("failed") && "Red ones failed.",
    states.has("cancelled") && "Grey ones were cut off.",
    run.starts.length > 1 && "A dashed line marks a resume; the pause before it is left out.",
    run.hasRoughTimes && ROUGH_TIMES,
  ], " ");
  return html`
    <a class="skip" href="#after-timeline">Skip the bars</a>
    <div class="timeline">${tracks}<div></div><svg height="20">${labels}</svg></div>
    <p class="note" id="after-timeline" tabindex="-1">${notes}</p>
  `;
}

function trackOf({ kind, agent }: CallRecord): string {
  if (kind === "ask" || kind === "map") return "ask";
  if (kind === "tool") return kind;
  return agent.depth === 0 ? "root" : "child";
}

/** A call as it is drawn. */
interface DrawnCall {
  call: CallRecord;
  start: number;
  end: number;
}

function spanOf(call: CallRecord, { least, whole }: { least: number; whole: number }): DrawnCall {
  const start = Math.min(call.start, whole - least);
  return { call, start, end: Math.max(call.end, start + least) };
}

function intoLanes(spans: DrawnCall[]): DrawnCall[][] {
  const lanes: DrawnCall[][] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const free = lanes.find((lane) => lane.at(-1)!.end <= span.start);
    if (free) free.push(span);
    else lanes.push([span]);
  }
  return lanes;
}

function bar(
  { call, start, end }: DrawnCall,
  box: { y: number; height: number; whole: number },
): Markup {
  const state = stateOf(call);
  const tip = joinFacts([
    `${nameOf(call.agent)}, step ${call.step}`,
    CALL_TITLES[call.kind],
    call.name,
    state !== "done" && state,
    formatDuration(call.end - call.start),
    call.spent && `cost ${shortCost(call.spent)}`,
  ]);
  // deno-fmt-ignore
  return html`<a id="bar-${call.index}" href="#${anchorOf(call)}"><rect class="${state}"
x="${percent(start, box.whole)}" width="${percent(end - start, box.whole)}"
y="${box.y.toFixed(2)}" height="${box.height.toFixed(2)}"><title>${tip}</title></rect></a>`;
}

function ticksUpTo(ms: number): number[] {
  const least = ms / MOST_TICKS;
  const step = TICK_STEPS_S.map((seconds) => seconds * 1000).find((step) => step >= least) ??
    Math.ceil(least / HOUR_MS) * HOUR_MS;
  // The last label needs room to its right.
  return Array.from({ length: Math.floor(ms * 0.88 / step) + 1 }, (_, index) => index * step);
}
