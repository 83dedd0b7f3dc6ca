/**
 * The ways that a run ends badly. Each has a type, so that no caller matches on text.
 * @module
 */

/** The user's mistake, found before anything is spent. The message names the way out. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** A budget, the turns, the time or the plan's usage limit ran out, or the user interrupted. */
export class Stop extends Error {
  override name = "Stop";

  /** `limit` is the setting that was reached, if one was, and `needed` the value that would do. */
  constructor(message: string, readonly limit?: string, readonly needed?: number) {
    super(message);
  }
}

/** A job's own code has failed, so running it again would not help. */
export class JobError extends Error {
  override name = "JobError";
}

/** The interpreter cannot start, or cannot be given its input. */
export class SandboxError extends Error {
  override name = "SandboxError";
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
