/**
 * What a self-check finds.
 * @module
 */

export interface Finding {
  passed: boolean;
  text: string;
}

export interface Verdict {
  /** The agent, and how it was run. */
  subject: string;
  findings: Finding[];
}

/** Passes when there is nothing in `faults`. */
export function none(what: string, faults: string[]): Finding {
  const found = [...new Set(faults)];
  return { passed: found.length === 0, text: `${what}: ${found.join(", ") || "none"}` };
}
