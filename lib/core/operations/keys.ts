/**
 * Names requests by their content, so that a replay finds them whatever order they finish in.
 * @module
 */

import { createHash } from "node:crypto";
import type { LongText } from "../long_text.ts";

/** A long text gives the same as the string that it holds. */
export function digestOf(first: string | LongText, ...rest: (string | LongText | null)[]): string {
  const hash = createHash("sha256");
  for (const [index, part] of [first, ...rest].entries()) {
    if (index > 0) hash.update(`\0${part?.length}\0`);
    for (const piece of typeof part === "string" ? [part] : part?.pieces ?? []) hash.update(piece);
  }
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
