/**
 * One frame of the live view: the agents at work, their batches, and the budget.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import { countOf, formatCount, formatDollars } from "../core/text.ts";
import type { Activity, AgentActivity } from "./activity.ts";
import {
  cacheHits,
  costCaveats,
  formatSeconds,
  joinFacts,
  shortCost,
  shortCount,
} from "./format.ts";
import { captionOf } from "./lines.ts";
import { type AgentRecord, nameOf } from "./record.ts";
import { fit, inline, paint, type Size, type Style } from "./screen.ts";

export interface Scene extends Size {
  activity: Activity;
  settings: Settings;
  /** On the run's clock. */
  now: number;
}

export const FRAME_MS = 120;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MOST_CHILDREN = 8;
const LABEL_WIDTH = 10;
const LOW_BUDGET = 0.8;
const DOING_STYLES: Record<AgentActivity["doing"], Style> = {
  starting: "dim",
  waiting: "dim",
  thinking: "magenta",
  running: "cyan",
  retrying: "yellow",
};

export function liveFrame(scene: Scene): string[] {
  const { run, agents } = scene.activity;
  const gaps = run.gaps.map((gap) => paint("yellow", `! ${inline(gap)}`));
  const budget = run.starts.length > 0
    ? ["", ...pauseLines(scene), ...gaps, ...budgetLines(scene)]
    : [];
  // A frame as tall as the screen would scroll, and leave copies of itself behind.
  const height = Math.max(1, scene.rows - 2);
  const treeWith = (most: number): string[] =>
    run.roots.length > 0
      ? run.roots.flatMap((root) => agentLines(root, scene, most))
      : [...agents.values()].flatMap((agent) => barLines(agent, scene));
  let tree = treeWith(MOST_CHILDREN);
  for (let most = MOST_CHILDREN - 1; most >= 0 && tree.length + budget.length > height; most--) {
    tree = treeWith(most);
  }
  return [...tree, ...budget].slice(0, height).map((line) => fit(line, scene.columns - 1));
}

/** Lists up to `most` of the children at work, at every level, and counts the rest. */
function agentLines(agent: AgentRecord, scene: Scene, most: number): string[] {
  const activity = scene.activity.agents.get(agent.id);
  if (!activity) return [];
  const working = agent.children.filter(({ ended }) => !ended);
  const failed = agent.children.filter(({ error }) => error !== undefined).length;
  const done = agent.children.length - working.length - failed;
  const unlisted = Math.max(0, working.length - most);
  const others = joinFacts([
    unlisted && `${formatCount(unlisted)} ${most > 0 ? "more " : ""}at work`,
    done && `${paint("green", "✓")} ${countOf(done, "agent")} done`,
    failed && `${paint("red", "✗")} ${formatCount(failed)} failed`,
  ]);
  const branches = working.slice(0, most).map((child) => agentLines(child, scene, most));
  if (others) branches.push([others]);
  const stem = paint("dim", branches.length > 0 ? "│ " : "  ");
  return [
    headline(agent, activity, scene),
    ...barLines(activity, scene).map((line) => stem + line),
    ...branches.flatMap((lines, index) => {
      const [first, rest] = index === branches.length - 1 ? ["└ ", "  "] : ["├ ", "│ "];
      return lines.map((line, row) => paint("dim", row === 0 ? first : rest) + line);
    }),
  ];
}

function headline(agent: AgentRecord, { doing, since, code }: AgentActivity, scene: Scene): string {
  const spinner = SPINNER[Math.floor(scene.now / FRAME_MS) % SPINNER.length];
  const seconds = formatSeconds(Math.floor(Math.max(0, scene.now - since) / 1000));
  return [
    `${paint(DOING_STYLES[doing], spinner!)} ${paint("bold", nameOf(agent))}`,
    `step ${agent.current}`,
    `${paint(DOING_STYLES[doing], doing.padEnd(8))} ${seconds.padStart(3)}`,
    paint("dim", inline(captionOf(code) || agent.task)),
  ].join("  ");
}

function barLines({ bars }: AgentActivity, scene: Scene): string[] {
  return [...bars].map(([label, { done, total, cost, since }]) => {
    const secondsLeft = done && Math.round((scene.now - since) / done * (total - done) / 1000);
    const count = joinFacts([
      `${formatCount(done)}/${formatCount(total)}`,
      cost && `about ${formatDollars(cost)}`,
      secondsLeft > 0 && `${formatSeconds(secondsLeft)} left`,
    ]);
    const name = fit(inline(label), Math.floor(scene.columns / 3)).padEnd(LABEL_WIDTH);
    return `${name} ${bar(done / total, "cyan", scene)} ${count}`;
  });
}

function pauseLines({ activity, now }: Scene): string[] {
  return [...activity.pauses].filter(([, end]) => end > now).map(([service, end]) => {
    const left = formatSeconds(Math.ceil((end - now) / 1000));
    return paint("yellow", `${inline(service)} is limiting requests: going on in ${left}`);
  });
}

function budgetLines(scene: Scene): string[] {
  const { spent, callsInFlight } = scene.activity;
  const { max_money_spent, max_completion_tokens, max_global_calls } = {
    ...scene.settings,
    ...scene.activity.raisedLimits,
  };
  const gauge = (label: string, share: number, text: string): string =>
    `${label.padEnd(LABEL_WIDTH + 2)} ${
      bar(share, share < LOW_BUDGET ? "green" : "yellow", scene)
    } ${text}`;
  const cost = spent.calls === 0
    ? `limit $${max_money_spent}`
    : joinFacts([`${shortCost(spent)} of $${max_money_spent}`, costCaveats(spent)], ", ");
  const lines = [
    gauge("cost", (spent.cost ?? 0) / max_money_spent, cost),
    gauge(
      "tokens out",
      spent.completion_tokens / max_completion_tokens,
      `${shortCount(spent.completion_tokens)} of ${shortCount(max_completion_tokens)}`,
    ),
  ];
  if (max_global_calls) {
    const calls = `${formatCount(spent.calls)} of ${formatCount(max_global_calls)}`;
    lines.push(gauge("calls", spent.calls / max_global_calls, calls));
  }
  const facts = joinFacts([
    formatSeconds(Math.floor(scene.now / 1000)),
    `${countOf(spent.calls, "call")}, ${callsInFlight.size} in flight`,
    `${shortCount(spent.prompt_tokens)} in, ${cacheHits(spent)} cached`,
  ]);
  return [...lines, paint("dim", facts)];
}

function bar(share: number, style: Style, { columns }: Size): string {
  const width = Math.min(30, Math.floor(columns / 4));
  const filled = Math.floor(Math.min(1, share || 0) * width);
  return paint(style, "━".repeat(filled)) + paint("dim", "┈".repeat(width - filled));
}
