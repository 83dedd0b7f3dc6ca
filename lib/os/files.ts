/**
 * Reads and writes whole files.
 * @module
 */

import type { Stats } from "node:fs";
import { dirname } from "node:path";

/** Replaces a private file in one step, so that a reader or a crash never meets half of it. */
export async function writeAtomically(path: string, data: Uint8Array | string): Promise<void> {
  await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${crypto.randomUUID()}.tmp`;
  const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
  try {
    await Deno.writeFile(draft, bytes, { mode: 0o600 });
    await Deno.rename(draft, path);
  } catch (error) {
    await Deno.remove(draft).catch(() => {});
    throw error;
  }
}

/** A file that a person saved as UTF-8, with or without a BOM. */
export function readUserText(path: string): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(Deno.readFileSync(path));
}

/** Changes when a file is rewritten or replaced. */
export function stampOf({ size, mtimeMs, ino }: Stats): string {
  return `${size}@${mtimeMs}#${ino}`;
}
