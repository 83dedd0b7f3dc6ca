/**
 * `fast-rlm cache`: all that is kept between runs, and the way to remove it.
 * @module
 */

import { countOf } from "../core/text.ts";
import { type Kept, keptCaches, keptForRuns } from "../state/kept.ts";
import { formatSize } from "../views/format.ts";
import { print } from "./output.ts";

export function cacheCommand(action: "clear" | undefined, all: boolean): void {
  const report = (heading: string, kept: Kept[]): void => {
    const lines = kept.map(({ name, path, files }) => {
      const size = formatSize(files.reduce((sum, { size }) => sum + size, 0));
      return `  ${name}: ${countOf(files.length, "file")}, ${size}, in ${path}`;
    });
    if (lines.length > 0) print([heading, ...lines].join("\n"));
  };
  const [caches, forRuns] = [keptCaches(), keptForRuns()];
  if (caches.length + forRuns.length === 0) return print("Nothing is cached or kept");
  if (action === "clear") {
    const removed = all ? [...caches, ...forRuns] : caches;
    for (const { remove } of removed) remove();
    report("Removed:", removed);
    if (all) return report("Left, since a run or a chat is using it:", keptForRuns());
  } else report("Cached (fast-rlm cache clear removes it):", caches);
  report("Kept for -c, resume and chat (fast-rlm cache clear --all removes it):", forRuns);
}
