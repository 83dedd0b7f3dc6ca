/**
 * Asks a user at a terminal whether work may pass the budget.
 * @module
 */

import type { Proposal } from "../core/run.ts";
import { countOf, formatDollars } from "../core/text.ts";
import type { Progress } from "../views/progress.ts";
import { askLine, hasUser } from "./terminal_user.ts";

/** Whoever started the run may have walked away. The model can then try a cheaper way. */
const PATIENCE_MS = 5 * 60_000;

export async function askToGoOn(
  { needs, limits }: Proposal,
  progress: Progress | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  if (!hasUser()) return false;
  const price = needs.max_money_spent > 0
    ? formatDollars(needs.max_money_spent)
    : countOf(needs.max_global_calls, "call");
  const raises = Object.entries(limits).map(([limit, value]) =>
    limit === "max_money_spent"
      ? formatDollars(value)
      : countOf(value, limit === "max_global_calls" ? "call" : "output token")
  );
  using _pause = progress?.pause?.();
  const reply = await askLine(
    `The next step needs about ${price}, which is more than this run has left.\n` +
      `Let the whole run use up to ${raises.join(" and ")}, to leave a margin? [y/N] `,
    AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]),
  );
  return /^y(es)?$/i.test(reply?.trim() ?? "");
}
