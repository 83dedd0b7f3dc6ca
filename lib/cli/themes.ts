/**
 * Shows a user at a terminal the themes that were found, before every item is labelled with them.
 * @module
 */

import type { Proposal } from "../core/run.ts";
import { countOf, excerpt, formatDollars } from "../core/text.ts";
import type { Progress } from "../views/progress.ts";
import { printable } from "../views/terminal.ts";
import { askLine, hasUser } from "./terminal_user.ts";

/** Whoever started the run may have walked away. The themes are then used unchanged. */
const PATIENCE_MS = 5 * 60_000;

/** Gives the change that the user wants, or nothing. */
export async function askAboutThemes(
  { themes = [], needs }: Proposal,
  progress: Progress | undefined,
  signal: AbortSignal,
): Promise<string> {
  if (!hasUser()) return "";
  const list = themes.map(({ name, definition }) =>
    `  ${excerpt(name, 80)}: ${excerpt(definition, 200)}`
  );
  const price = needs.max_money_spent > 0
    ? formatDollars(needs.max_money_spent)
    : countOf(needs.max_global_calls, "call");
  using _pause = progress?.pause?.();
  const reply = await askLine(
    printable(
      `The themes found in a sample:\n${
        list.join("\n")
      }\nLabelling every item takes about ${price}.\nPress Enter to go on, or type a change: `,
    ),
    AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]),
  );
  return reply?.trim().replace(/^(y|yes|ok)$/i, "") ?? "";
}
