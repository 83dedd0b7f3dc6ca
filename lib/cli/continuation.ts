/**
 * The command that goes on with a run which ended with no whole answer.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import type { Outcome } from "../run/launch.ts";
import { commandLine } from "./command_line.ts";

export function continuation({ log_file, limit, usage }: Outcome, settings: Settings): string {
  const words = ["resume", log_file!];
  if (limit !== undefined) {
    const spent = { max_money_spent: usage.cost, max_completion_tokens: usage.completion_tokens };
    const reached = Math.max(
      Number(settings[limit as keyof Settings]),
      spent[limit as keyof typeof spent] ?? 0,
    );
    const doubled = limit === "max_money_spent"
      ? Number((2 * reached).toPrecision(2))
      : 2 * reached;
    words.push(`--${limit.replaceAll("_", "-")}`, String(doubled));
  }
  return commandLine(words);
}
