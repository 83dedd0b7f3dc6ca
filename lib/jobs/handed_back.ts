/**
 * Tells a table that a run saved, and the user corrected and handed back, from a new input.
 * @module
 */

import { basename } from "node:path";
import type { RunFacts } from "../state/runs.ts";
import { textsOf } from "./files.ts";

const TABLE = /\.(csv|tsv|xlsx?|ods)$/i;
const SEVERAL_CELLS = /^.*[^,;\t\n][,;\t][^,;\t\r\n].*$/m;
/** Enough of each file to hold its header. */
const HEAD_LENGTH = 20_000;

/** It has a saved file's name, or a column that a saved table has and the earlier input lacks. */
export async function handsBack(run: RunFacts, earlier: RunFacts, cwd: string): Promise<boolean> {
  const added = run.paths.filter((path) => !earlier.paths.includes(path));
  const delivered = Object.entries(run.outputsBefore ?? {});
  const names = delivered.flatMap(([name, { path }]) => [basename(name), basename(path)]);
  if (added.some((path) => names.includes(basename(path)))) return true;

  const saved = delivered.map(([, { path }]) => path).filter((path) => TABLE.test(path));
  const tables = added.filter((path) => TABLE.test(path));
  if (saved.length === 0 || tables.length === 0) return false;
  const fresh = (await columnsOf(tables, cwd)).difference(await columnsOf(earlier.paths, cwd));
  if (fresh.size === 0) return false;
  for (const path of saved) {
    const columns = await columnsOf([path], cwd);
    // A saved table that is gone may be this very file, renamed.
    if (columns.size === 0 || !columns.isDisjointFrom(fresh)) return true;
  }
  return false;
}

/** The cells of each table's first line that has several. None, if the paths cannot be read. */
async function columnsOf(paths: string[], cwd: string): Promise<Set<string>> {
  const heads = await textsOf(paths, cwd, { only: TABLE, length: HEAD_LENGTH }).catch(() => []);
  const cells = heads.flatMap((head) => head.match(SEVERAL_CELLS)?.[0].split(/[,;\t]/) ?? []);
  return new Set(
    cells.map((cell) => cell.replaceAll('"', "").trim().toLowerCase()).filter(Boolean),
  );
}
