/**
 * Folds a SQLite database's write-ahead log into a copy of it. Opening the original would write
 * beside it.
 * @module
 */

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** Gives the copy's path. */
export function mergeDatabase(path: string, folder: string): string {
  const copy = join(folder, `${crypto.randomUUID()}.db`);
  for (const suffix of ["", "-wal"]) {
    Deno.copyFileSync(path + suffix, copy + suffix);
    Deno.chmodSync(copy + suffix, 0o600);
  }
  const database = new DatabaseSync(copy);
  try {
    database.exec("PRAGMA journal_mode = DELETE");
  } finally {
    database.close();
  }
  return copy;
}
