/**
 * Names requests by their content, so that a replay finds them whatever order they finish in.
 * @module
 */

import { createHash } from "node:crypto";

/** A list stands for the text that its pieces make up. */
export type Hashed = string | string[] | null;

export function digestOf(...parts: Hashed[]): string {
  const hash = createHash("sha256");
  for (const [index, part] of parts.entries()) {
    if (index > 0) hash.update(`\0${part === null ? undefined : lengthOf(part)}\0`);
    for (const piece of [part ?? []].flat()) hash.update(piece);
  }
  return hash.digest("hex").slice(0, 16);
}

export function lengthOf(text: string | string[]): number {
  return [text].flat().reduce((sum, piece) => sum + piece.length, 0);
}

/** Numbers the repeats of a digest, so that equal requests get different keys. */
export class Occurrences {
  readonly #counts = new Map<string, number>();

  next(digest: string): string {
    const count = this.#counts.get(digest) ?? 0;
    this.#counts.set(digest, count + 1);
    return count === 0 ? digest : `${digest}-${count}`;
  }
}
