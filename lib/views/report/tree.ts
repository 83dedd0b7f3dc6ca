/**
 * The agent tree, as nested `<details>`: the browser lays out only what is open.
 * @module
 */

import { clip, formatCount } from "../../core/text.ts";
import { formatDuration } from "../format.ts";
import { agentItem, type Item, spendingOf, STATE_MARKS } from "../outline.ts";
import type { RunRecord } from "../record.ts";
import { anchorOf, fairShare, html, type Markup, textBlock } from "./markup.ts";

/** A longer list starts folded. */
const LONGEST_OPEN_LIST = 8;
/** The calls share these characters, so that a run with thousands still gives a page that opens. */
const ROOM_FOR_CALLS = 4_000_000;
const SHORTEST_SECTION = 200;

export function treeOf(run: RunRecord): Markup[] {
  const roots = run.roots.map(agentItem);
  const room = Math.max(SHORTEST_SECTION, fairShare(roots.flatMap(lengthsIn), ROOM_FOR_CALLS));
  return roots.map((root) => branch(shortened(root, room), 0));
}

function lengthsIn({ call, sections, children }: Item): number[] {
  return call ? sections.map(({ text }) => text.length) : children.flatMap(lengthsIn);
}

function shortened(item: Item, room: number): Item {
  return item.call
    ? { ...item, sections: item.sections.map((part) => ({ ...part, text: clip(part.text, room) })) }
    : { ...item, children: item.children.map((child) => shortened(child, room)) };
}

function branch(item: Item, level: number): Markup {
  const isOpen = level === 0 || (item.kind === "step" && item.title !== "step 0");
  // The page's answer is the root's.
  const sections = level === 0 ? [] : item.sections;
  const system = level === 0 && item.sections.find(({ title }) => title === "System prompt");
  // deno-fmt-ignore
  return html`<details class="${item.kind} ${item.state}"${isOpen && " open"}><summary
><i role="img" aria-label="${item.state}" title="${item.state}">${STATE_MARKS[item.state]}</i><b>${item.title}</b><span
>${item.summary}</span><small>${item.ms !== undefined && formatDuration(item.ms)}</small><small
>${spendingOf(item)}</small></summary><div${item.call && html` id="${anchorOf(item.call)}" tabindex="-1"`}
>${item.facts && html`<p class="note">${item.facts} ${
    item.call && html`<a class="back" href="#bar-${item.call.index}">Back to the timeline</a>`
  }</p>`}${system && html`<details><summary>${system.title}</summary><div>${textBlock(system)}</div></details>`}${
    sections.map((section) => html`<h3>${section.title}</h3>${textBlock(section)}`)
  }${item.kind === "step" ? lists(item.children, level) : branches(item.children, level)
  }</div></details>`;
}

function branches(items: Item[], level: number): Markup[] {
  return items.map((item) => branch(item, level + 1));
}

function lists(items: Item[], level: number): Markup[] {
  return [...Map.groupBy(items, ({ kind }) => kind)].map(([kind, group]) => {
    const counts = [...Map.groupBy(group, ({ state }) => state)]
      .map(([state, members]) => `${formatCount(members.length)} ${state}`);
    const label = `${kind === "agent" ? "Child agents" : "Calls"}: ${counts.join(", ")}`;
    return group.length <= LONGEST_OPEN_LIST
      ? html`<div class="list">${branches(group, level)}</div>`
      : html`
        <details class="list">
          <summary>${label}</summary>
          <div>${branches(group, level)}</div>
        </details>
      `;
  });
}
