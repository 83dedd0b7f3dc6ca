/**
 * `fast-rlm cache`: what is kept between runs, and the way to remove it.
 * @module
 */

import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { countOf } from "../core/text.ts";
import { filesIn, storesFolder } from "../state/store.ts";
import { print } from "./output.ts";

export function cacheCommand(action?: "clear"): void {
  const root = storesFolder();
  const stores = (existsSync(root) ? readdirSync(root).sort() : [])
    .map((name) => ({ name, files: filesIn(join(root, name)) }))
    .filter(({ files }) => files.length > 0);
  const lines = stores.map(({ name, files }) => {
    const megabytes = files.reduce((sum, { size }) => sum + size, 0) / 1e6;
    return `  ${name}: ${countOf(files.length, "file")}, ${megabytes.toFixed(1)} MB`;
  });
  // A run may be writing to a store meanwhile.
  if (action === "clear") rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  const heading = action === "clear" ? "Removed from" : "Cached in";
  print(
    stores.length ? [`${heading} ${root}`, ...lines].join("\n") : `Nothing is cached in ${root}`,
  );
}
