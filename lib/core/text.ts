/**
 * Small helpers for text that people and models read.
 * @module
 */

/** Keeps the head and the tail of a text that is too long, and says how much lies between. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const gap = `\n[… ${formatCount(text.length - 2 * half)} characters left out …]\n`;
  return (text.slice(0, half) + gap + text.slice(text.length - half)).toWellFormed();
}

/** The start of a text, on one line. */
export function excerpt(text: string, limit: number): string {
  const line = text.slice(0, limit * 4).trim().replace(/\s+/g, " ");
  return line.length > limit ? line.slice(0, limit - 1).toWellFormed() + "…" : line;
}

/** Avoids `Intl`, which takes longer to load than a whole step takes to run. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDollars(cost: number): string {
  if (cost > 0 && cost < 0.00005) return "<$0.0001";
  return `$${cost.toFixed(cost > 0 && cost < 1 ? 4 : 2)}`;
}

/** The first few names, and a count of the rest. */
export function listOf(names: string[], shown = 5): string {
  const more = names.length - shown;
  return names.slice(0, shown).join(", ") +
    (more > 0 ? ` and ${formatCount(more)} more` : "");
}
