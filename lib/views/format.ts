/**
 * Figures as every view writes them.
 * @module
 */

import { countOf, formatCount, formatDollars } from "../core/text.ts";
import type { Usage } from "../core/usage.ts";

type Priced = Pick<Usage, "cost" | "cost_estimated"> & { unpriced?: number };

/** Short enough for a column: `~` marks an estimate, and `+` a sum that lacks some calls. */
export function shortCost({ cost, cost_estimated, unpriced }: Priced): string {
  if (cost === null) return "unknown";
  return `${cost_estimated ? "~" : ""}${formatDollars(cost)}${unpriced ? "+" : ""}`;
}

/** In words, what keeps a known cost from being exact. */
export function costCaveats({ cost, cost_estimated, unpriced }: Priced): string {
  if (cost === null) return "";
  return joinFacts([
    cost_estimated && "estimated",
    unpriced && `plus ${countOf(unpriced, "call")} of unknown cost`,
  ], ", ");
}

export function longCost(priced: Priced, dollars = formatDollars): string {
  const caveats = costCaveats(priced);
  return priced.cost === null ? "unknown" : dollars(priced.cost) + (caveats && ` (${caveats})`);
}

export function shortCount(count: number): string {
  if (count < 10_000) return formatCount(count);
  const [size, unit] = count < 999_500 ? [count / 1e3, "k"] : [count / 1e6, "M"];
  return `${size < 99.95 ? size.toFixed(1) : formatCount(size)}${unit}`;
}

export function formatSize(bytes: number): string {
  if (bytes < 1000) return countOf(bytes, "byte");
  const power = bytes < 999_950 ? 1 : bytes < 999_950_000 ? 2 : 3;
  return `${(bytes / 1000 ** power).toFixed(1)} ${"kMG"[power - 1]}B`;
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))}s`;
  return formatSeconds(Math.round(ms / 1000));
}

export function formatSeconds(seconds: number): string {
  const pair = (count: number, large: string, small: string): string =>
    `${Math.floor(count / 60)}${large} ${String(count % 60).padStart(2, "0")}${small}`;
  if (seconds < 60) return `${seconds}s`;
  return seconds < 3600 ? pair(seconds, "m", "s") : pair(Math.floor(seconds / 60), "h", "m");
}

export function cacheHits({ cached_tokens, prompt_tokens }: Usage): string {
  return `${prompt_tokens ? Math.round(100 * cached_tokens / prompt_tokens) : 0}%`;
}

export function alignColumns(rows: string[][], isFigure: (column: number) => boolean): string {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const align = (cell: string, column: number): string =>
    isFigure(column) ? cell.padStart(widths[column]!) : cell.padEnd(widths[column]!);
  return rows.map((row) => row.map(align).join("  ").trimEnd()).join("\n");
}

/** What must be read with an answer, besides the error. */
export function remarksOn(
  { error, gaps, caveats = [] }: { error?: string | null; gaps: string[]; caveats?: string[] },
): string[] {
  const missing = gaps.filter((gap) => !error?.includes(gap)).map((gap) => `Missing: ${gap}`);
  return [...missing, ...caveats.map((caveat) => `Note: ${caveat}`)];
}

/** Leaves out what is empty, so that each fact can carry its own condition. */
export function joinFacts(facts: readonly unknown[], separator = " · "): string {
  return facts.filter(Boolean).join(separator);
}

/** Marks each line, which also keeps a CI runner from taking one for a command. */
export function quote(text: string, mark: string): string {
  return text && text.trimEnd().replace(/^/gm, `  ${mark} `);
}
