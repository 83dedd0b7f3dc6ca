/**
 * Shows a run's progress on stderr: a live view on a terminal, and plain lines anywhere else.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import type { RunEvent } from "../core/events.ts";
import { barLines, eventLines, type Narrate } from "./lines.ts";
import { RunRecord } from "./record.ts";
import { canRedraw, isCi, say } from "./terminal.ts";

export interface Progress extends Disposable {
  observe(event: RunEvent): void;
  /** Clears the terminal's last lines for a question, until the result is disposed. */
  pause?(): Disposable;
}

export async function openProgress(settings: Settings): Promise<Progress | undefined> {
  if (settings.verbosity === "silent") return;
  if (!isCi() && canRedraw(Deno.stderr)) return new (await import("./live.ts")).LiveView(settings);
  const narrate = narrator(settings);
  const observe = (event: RunEvent): void => {
    const text = narrate(event);
    if (text) say(text);
  };
  return { observe, [Symbol.dispose]() {} };
}

/** Gives the plain line for each event that deserves one. */
export function narrator(settings: Settings): Narrate {
  const run = new RunRecord();
  const describeBar = barLines(run);
  const describe = eventLines(run, settings);
  return (event) => {
    run.add(event);
    return describeBar(event) ?? describe(event);
  };
}
