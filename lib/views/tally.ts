/**
 * Adds up model calls.
 * @module
 */

import { addCall, noTotals, type Totals } from "../core/usage.ts";
import type { CallRecord } from "./record.ts";

export interface Tally extends Totals {
  /** Of the calls. */
  failed: number;
  /** Calls whose cost is unknown, and so is missing from `cost`. */
  unpriced: number;
  /** Calls that overlap each count in full. */
  ms: number;
}

export function noTally(): Tally {
  return { ...noTotals(), failed: 0, unpriced: 0, ms: 0 };
}

export function addToTally(tally: Tally, call: CallRecord): Tally {
  if (call.kind === "tool") return tally;
  return {
    ...addCall(tally, call.spent),
    failed: tally.failed + Number(call.error !== undefined && !call.cancelled),
    unpriced: tally.unpriced + Number(call.spent?.cost === null),
    ms: tally.ms + call.end - call.start,
  };
}

export function tallyOf(calls: readonly CallRecord[]): Tally {
  return calls.reduce(addToTally, noTally());
}
