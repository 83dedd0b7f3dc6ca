/**
 * Shows a run's progress on stderr: a live view on a terminal, and plain lines anywhere else.
 * @module
 */

import type { Settings } from "../config/settings.ts";
import type { RunEvent } from "../core/events.ts";
import { barLines, eventLines } from "./lines.ts";
import { RunRecord } from "./record.ts";
import { canRedraw, say } from "./terminal.ts";

export interface Progress extends Disposable {
  observe(event: RunEvent): void;
}

export async function openProgress(settings: Settings): Promise<Progress> {
  if (settings.verbosity === "silent") return { observe() {}, [Symbol.dispose]() {} };
  const isCi = !["", "0", "false"].includes(Deno.env.get("CI") ?? "");
  if (!isCi && canRedraw(Deno.stderr)) return new (await import("./live.ts")).LiveView(settings);
  const run = new RunRecord();
  const describeBar = barLines(run);
  const describe = eventLines(run, settings);
  const observe = (event: RunEvent): void => {
    run.add(event);
    const text = describeBar(event) ?? describe(event);
    if (text) say(text);
  };
  return { observe, [Symbol.dispose]() {} };
}
