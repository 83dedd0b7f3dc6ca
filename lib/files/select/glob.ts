/**
 * Globs that the shell has left unexpanded.
 * @module
 */

// @ts-types="@types/picomatch"
import picomatch from "picomatch";
import { outputFoldersIn, RUN_LOG } from "./run_files.ts";
import { HIDDEN, type Rules } from "./walk.ts";

/** The folder to search and the rules to search it by, or null if `text` is no glob. */
export function parseGlob(text: string, hidden: boolean): { base: string; rules: Rules } | null {
  // Only these start a pattern: a folder named "Contracts (2024)" is no group.
  const start = text.search(/[*?[{]/);
  if (start < 0) return null;
  const base = text.slice(0, text.lastIndexOf("/", start) + 1);
  const pattern = text.slice(base.length);
  const options = { dot: hidden, nonegate: true, posix: true };
  const matches = picomatch(pattern.replace(/[()|]/g, "\\$&"), options);
  const maxDepth = pattern.includes("**") ? Infinity : pattern.split("/").length;
  const entersHidden = hidden || /(^|[/{,])\..*\//.test(pattern);

  function isWanted(path: string, isFolder: boolean): boolean {
    if (!isFolder) return matches(path);
    return path.split("/").length < maxDepth && (entersHidden || !HIDDEN.test(path));
  }
  return {
    base,
    rules: {
      judgeIn(prefix, entries) {
        // A glob of fixed depth that reaches a run's output was written to reach it.
        const outputs = outputFoldersIn(prefix, maxDepth === Infinity ? entries : []);
        return (path, isFolder) => {
          if (!isWanted(path, isFolder)) return "unwanted";
          return outputs.has(path) || RUN_LOG.test(path) ? "log" : null;
        };
      },
      allowsTarget: (path) => hidden || matches(path) || !HIDDEN.test(path),
    },
  };
}
