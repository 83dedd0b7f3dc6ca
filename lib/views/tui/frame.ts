/**
 * Draws the TUI: the tree beside the details, or above them on a narrow screen.
 * @module
 */

import { countOf } from "../../core/text.ts";
import { formatDuration, joinFacts, longCost, shortCount } from "../format.ts";
import { type Item, spendingOf, STATE_MARKS } from "../outline.ts";
import type { RunRecord } from "../record.ts";
import { fit, inline, pad, paint, type Size, type Style } from "../screen.ts";
import type { Browser, TreeRow } from "./browser.ts";
import { detailLines } from "./details.ts";

const WIDE = 100;
const TREE_SHARE = 0.42;
const SPENDING_WIDTH = 10;
const HELP = "↑↓ move  ←→ fold  space/b scroll  e next error  q quit";
const STATE_STYLES: Record<Item["state"], Style> = {
  done: "green",
  retried: "yellow",
  failed: "red",
  cancelled: "dim",
  unfinished: "yellow",
};

export class Frame {
  /** How many lines of details the last frame had room for. */
  page = 1;
  #details?: { item: Item; columns: number; lines: string[] };

  constructor(private readonly run: RunRecord, private readonly browser: Browser) {}

  draw({ columns, rows }: Size): string[] {
    const height = Math.max(4, rows - 3);
    const treeWidth = Math.floor(columns * TREE_SHARE);
    const treeHeight = Math.min(this.browser.rows.length, Math.ceil(height * TREE_SHARE));
    const rule = paint("dim", "─".repeat(columns));
    const body = columns >= WIDE
      ? sideBySide(
        this.#tree({ columns: treeWidth, rows: height }),
        this.#detailPane({ columns: columns - treeWidth - 3, rows: height }),
      )
      : [
        ...this.#tree({ columns, rows: treeHeight }),
        rule,
        ...this.#detailPane({ columns, rows: height - treeHeight - 1 }),
      ];
    const lines = [this.#header(), rule, ...body, paint("dim", HELP)];
    return lines.slice(0, rows).map((line) => fit(line, columns));
  }

  #header(): string {
    const { status, total, agents, elapsed } = this.run;
    return joinFacts([
      paint(["bold", status === "answered" ? "green" : "yellow"], status),
      `cost ${longCost(total)}`,
      formatDuration(elapsed),
      countOf(total.calls, "call"),
      countOf(agents.size, "agent"),
      `${shortCount(total.total_tokens)} tokens`,
    ]);
  }

  /** Keeps the selected row in the middle, as far as the ends allow. */
  #tree(size: Size): string[] {
    const { rows, selected } = this.browser;
    const index = rows.findIndex(({ item }) => item === selected);
    const top = Math.max(0, Math.min(index - Math.floor(size.rows / 2), rows.length - size.rows));
    return Array.from({ length: size.rows }, (_, line) => {
      const row = rows[top + line];
      return row ? treeLine(row, row.item === selected, size.columns) : pad("", size.columns);
    });
  }

  #detailPane({ columns, rows }: Size): string[] {
    const { selected: item, trail } = this.browser;
    if (this.#details?.item !== item || this.#details.columns !== columns) {
      this.#details = { item, columns, lines: detailLines(item, columns) };
    }
    const { lines } = this.#details;
    this.page = Math.max(1, rows - 1);
    const top = Math.max(0, Math.min(this.browser.scroll, lines.length - this.page));
    this.browser.scroll = top;
    const place = lines.length > this.page ? ` ${top + 1}-${top + this.page}/${lines.length}` : "";
    const path = trail.slice(trail.findLastIndex(({ kind }) => kind === "agent"));
    const title = paint(["bold", "cyan"], path.map(({ title }) => title).join(" › "));
    return [
      pad(title, columns - place.length) + paint("dim", place),
      ...Array.from({ length: this.page }, (_, line) => lines[top + line] ?? ""),
    ];
  }
}

function treeLine({ item, level, isOpen }: TreeRow, isSelected: boolean, columns: number): string {
  const fold = item.children.length === 0 ? " " : isOpen ? "▾" : "▸";
  const tint = (style: Style, text: string): string => isSelected ? text : paint(style, text);
  const mark = tint(STATE_STYLES[item.state], STATE_MARKS[item.state]);
  const title = item.kind === "agent" ? tint("bold", item.title) : item.title;
  const label = `${isSelected ? ">" : " "}${"  ".repeat(level)}${fold} ${mark} ${title}`;
  const line = pad(`${label} ${tint("dim", inline(item.summary))}`, columns - SPENDING_WIDTH) +
    spendingOf(item).padStart(SPENDING_WIDTH);
  return isSelected ? paint("inverse", line) : line;
}

function sideBySide(left: string[], right: string[]): string[] {
  return left.map((line, index) => `${line} ${paint("dim", "│")} ${right[index]}`);
}
