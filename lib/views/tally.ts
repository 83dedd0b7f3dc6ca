/**
 * Adds up model calls.
 * @module
 */

import { addCall, noTotals, type Totals, type Usage } from "../core/usage.ts";

/** What a tally needs of a call. */
export interface TalliedCall {
  kind: string;
  start: number;
  end: number;
  error?: string;
  /** It has an `error`, but was cut off and did not fail. */
  cancelled: boolean;
  spent?: Usage;
}

export interface Tally extends Totals {
  /** How many of the calls failed. */
  failed: number;
  /** Calls whose cost is unknown, and so is missing from `cost`. */
  unpriced: number;
  /** Calls that overlap each count in full. */
  ms: number;
}

export function noTally(): Tally {
  return { ...noTotals(), failed: 0, unpriced: 0, ms: 0 };
}

export function addToTally(tally: Tally, call: TalliedCall): Tally {
  if (call.kind === "tool") return tally;
  return {
    ...addCall(tally, call.spent),
    failed: tally.failed + Number(call.error !== undefined && !call.cancelled),
    unpriced: tally.unpriced + Number(call.spent?.cost === null),
    ms: tally.ms + call.end - call.start,
  };
}

export function tallyOf(calls: readonly TalliedCall[]): Tally {
  return calls.reduce(addToTally, noTally());
}
