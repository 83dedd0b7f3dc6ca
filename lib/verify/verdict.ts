/**
 * What a self-check finds.
 * @module
 */

export interface CheckResult {
  passed: boolean;
  text: string;
}

export interface Verdict {
  /** The agent, and how it was run. */
  subject: string;
  findings: CheckResult[];
}

/** Passes when there is nothing in `faults`. */
export function none(what: string, faults: string[]): CheckResult {
  const found = [...new Set(faults)];
  return { passed: found.length === 0, text: `${what}: ${found.join(", ") || "none"}` };
}
