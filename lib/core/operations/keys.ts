/**
 * Names requests by their content, so that a replay finds them whatever order they finish in.
 * @module
 */

import { createHash } from "node:crypto";

export function digestOf(first: string, ...rest: (string | null)[]): string {
  const hash = createHash("sha256").update(first);
  for (const part of rest) hash.update(`\0${part?.length}\0`).update(part ?? "");
  return hash.digest("hex").slice(0, 16);
}

/** Tells the repeats of one digest apart. */
export class Occurrences {
  readonly #counts = new Map<string, number>();

  next(digest: string): string {
    const count = this.#counts.get(digest) ?? 0;
    this.#counts.set(digest, count + 1);
    return count === 0 ? digest : `${digest}-${count}`;
  }
}
