/**
 * What a log records so that its run can be started again, and the check that it is the same run.
 * @module
 */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { splitPrivate } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import type { RunRecipe } from "../core/events.ts";
import type { Input, SourceFile } from "../core/input.ts";
import type { Kit } from "../core/repl.ts";
import type { PlanRequest } from "./plan.ts";
import type { Question } from "./question.ts";

/** Beyond these, hashing would delay the start, so a file's size and time stand for its content. */
const MAX_HASHED = { files: 2000, bytes: 16 * 2 ** 20 };
const NAMES_SHOWN = 5;

export function recipeOf(
  request: Question & PlanRequest,
  { input, kit, stdin }: { input: Input; kit: Kit; stdin: boolean },
): RunRecipe {
  const { cwd, paths, value, settings, functions = {} } = request;
  const { open, withheld } = splitPrivate(settings);
  const sources = input.kind === "value" ? [] : input.sources;
  const isSmall = sources.length <= MAX_HASHED.files &&
    sources.reduce((sum, { size }) => sum + size, 0) <= MAX_HASHED.bytes;
  const fingerprint = ({ path, size, mtimeMs }: SourceFile): string =>
    isSmall && hashOfFile(path) || `${size}@${mtimeMs}`;
  return {
    cwd,
    paths,
    value,
    stdin,
    fingerprints: Object.fromEntries([
      ...sources.map((file) => [file.name, fingerprint(file)]),
      ...Object.entries(kit.files).map((
        [name, text],
      ) => [`--tools ${basename(name)}`, hashOf(text)]),
    ]),
    settings: open,
    withheld: [
      ...Object.keys(withheld),
      ...Object.keys(functions).map((name) => `function ${name}`),
    ],
  };
}

/** Throws unless the calls in the earlier log are the calls that this run would make. */
export function checkSameRun(earlier: RunRecipe, current: RunRecipe): void {
  const missing = earlier.withheld.filter((name) => !current.withheld.includes(name));
  if (missing.length > 0) {
    throw new UsageError(
      `That run had ${missing.join(", ")}, which a log does not hold. ` +
        "Give the same again, as flags or with --config",
    );
  }
  const [before, after] = [earlier.fingerprints, current.fingerprints];
  const changed = Object.keys({ ...before, ...after }).filter((name) =>
    before[name] !== after[name]
  );
  if (changed.length === 0) return;
  const more = changed.length > NAMES_SHOWN ? ` and ${changed.length - NAMES_SHOWN} more` : "";
  throw new UsageError(
    `The input has changed since that run: ${changed.slice(0, NAMES_SHOWN).join(", ")}${more}. ` +
      "Put it back as it was, or start a new run",
  );
}

/** Undefined for a file that cannot be read, which the run reports in its own time. */
function hashOfFile(path: string): string | undefined {
  try {
    return hashOf(readFileSync(path));
  } catch {
    return undefined;
  }
}

function hashOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("base64url").slice(0, 22);
}
