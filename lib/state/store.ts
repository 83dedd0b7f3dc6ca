/**
 * What is kept between runs to save work, and holds the user's content. Each store is a folder of
 * files under one root, so `fast-rlm cache` can list and clear them all. An entry appears in one
 * step and may vanish at any time, so runs need no lock.
 * @module
 */

import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../os/files.ts";
import { cacheFolder } from "../os/folders.ts";

export interface StoreFile {
  path: string;
  size: number;
  mtimeMs: number;
}

export function storesFolder(): string {
  return join(cacheFolder(), "stores");
}

/** The paths in a folder. None if it cannot be read. */
export function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).sort().map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** A file itself, or a folder's files at any depth. */
export function filesIn(path: string): StoreFile[] {
  const info = statSync(path, { throwIfNoEntry: false });
  if (!info?.isFile()) return entriesOf(path).flatMap(filesIn);
  return [{ path, size: info.size, mtimeMs: info.mtimeMs }];
}

/** A store that cannot be read or written acts as an empty one. */
export class Store {
  readonly #folder: string;
  readonly #maxBytes: number;
  /** Unknown until the first write. What other runs add meanwhile is not counted. */
  #size = Infinity;

  /** `name` should end in the version of the entries' format, as in `documents-v1`. */
  constructor(name: string, maxBytes: number) {
    this.#folder = join(storesFolder(), name);
    this.#maxBytes = maxBytes;
  }

  /** `key` is a file's name. */
  async read(key: string): Promise<Uint8Array | null> {
    const path = join(this.#folder, key);
    const bytes = await Deno.readFile(path).catch(() => null);
    if (bytes) await Deno.utime(path, new Date(), new Date()).catch(() => {});
    return bytes;
  }

  async write(key: string, bytes: Uint8Array): Promise<void> {
    try {
      await writeAtomically(join(this.#folder, key), bytes);
      this.#size += bytes.length;
      if (this.#size > this.#maxBytes) this.#trim();
    } catch {
      // The work is then done again in the next run.
    }
  }

  /** Drops what was used longest ago, and leaves room so that the next write need not. */
  #trim(): void {
    const files = filesIn(this.#folder).sort((a, b) => a.mtimeMs - b.mtimeMs);
    this.#size = files.reduce((sum, { size }) => sum + size, 0);
    if (this.#size <= this.#maxBytes) return;
    for (const { path, size } of files) {
      if (this.#size <= 0.9 * this.#maxBytes) break;
      rmSync(path, { force: true });
      this.#size -= size;
    }
  }
}
