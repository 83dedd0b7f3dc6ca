/**
 * An answer as its caller gets it.
 * @module
 */

import { relative } from "node:path";
import type { RunRecipe } from "../core/events.ts";
import { withOutputPaths } from "../core/output.ts";
import type { JsonText } from "../core/repl.ts";

/** `paths` are those of the saved files, by their names under /output. */
export function shownAnswer(
  answer: JsonText,
  paths: [name: string, path: string][],
  { settings }: RunRecipe,
): JsonText {
  // A changed text might no longer meet its schema.
  if (settings.output_schema) return answer;
  return withOutputPaths(answer, new Map(paths.map(([name, path]) => [name, shorten(path)])));
}

/** Prose is often sent on, and the folders above this one may be private. */
function shorten(path: string): string {
  const near = relative(Deno.cwd(), path);
  return near.startsWith("../") ? path : near;
}
