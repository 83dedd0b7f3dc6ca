/**
 * What the host side of every helper is given, and the limits that they share.
 * @module
 */

import type { Catalog } from "../files/catalog.ts";
import type { Groups } from "../os/reaper.ts";

export interface HelperSetup {
  catalog: Catalog;
  /** The run's private temp folder. */
  folder: string;
  groups: Groups;
  limits: { execTimeoutMs: number; maxMemoryMb: number };
  /** The text files that the root agent has written for the user so far. */
  outputTexts(): string[];
  /** What a helper puts here is closed when the question ends. */
  opened: AsyncDisposableStack;
}

/** No answer is larger, so that Python can always take it. */
export const MAX_ANSWER_BYTES = 50_000_000;

/** Runs `work` with a signal that also aborts at the block's time limit. */
export async function withinTime<T>(
  { limits: { execTimeoutMs } }: Pick<HelperSetup, "limits">,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const overrun = new AbortController();
  const message = `it ran for more than ${execTimeoutMs / 1000} s and was stopped`;
  const timer = setTimeout(() => overrun.abort(new Error(message)), Math.min(execTimeoutMs, 2e9));
  try {
    return await work(AbortSignal.any([signal, overrun.signal]));
  } finally {
    clearTimeout(timer);
  }
}
