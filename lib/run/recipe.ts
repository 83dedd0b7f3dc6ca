/**
 * What a log records so that its run can be started again, and the check that it is the same run.
 * @module
 */

import { createHash } from "node:crypto";
import { basename } from "node:path";
import { splitPrivate } from "../config/settings.ts";
import { UsageError } from "../core/errors.ts";
import type { RunRecipe } from "../core/events.ts";
import { type SourceFile, sourceFilesOf } from "../core/input.ts";
import { listOf } from "../core/text.ts";
import {
  addDigests,
  formatFingerprint,
  growthAt,
  isRewritten,
  parseFingerprint,
} from "../os/fingerprint.ts";
import type { Workspace, WorkspaceRequest } from "./workspace.ts";

const TOOLS = "--tools ";

/**
 * Gives each source its digest. For a resume, it also goes back to what the run saw: a file that
 * has grown keeps its old size, and one that is new is left out.
 */
export function holdInputsStill<File extends Omit<SourceFile, "mtimeMs">>(
  files: File[],
  sources: SourceFile[],
  earlier?: RunRecipe,
): { files: File[]; sources: SourceFile[] } {
  addDigests(sources);
  if (!earlier) return { files, sources };
  const recorded = new Map(Object.entries(earlier.fingerprints));
  const byPath = new Map(files.map((file) => [file.path, file]));
  const kept = sources.filter(({ name }) => recorded.has(name)).map((source) => {
    const then = { ...source, ...parseFingerprint(recorded.get(source.name)!) };
    const file = byPath.get(source.path);
    // An archive or a database has already been opened at its new size.
    const isSame = (file || then.size === source.size) && !isRewritten(source, then) &&
      growthAt(source.path, then) !== null;
    if (isSame && file) file.size = then.size;
    // With its present time, a file that has not grown needs no hashing at each read.
    return isSame ? { ...then, mtimeMs: source.mtimeMs } : undefined;
  }).filter((source) => source !== undefined);

  const names = new Set(kept.map(({ name }) => name));
  const changed = [...recorded.keys()].filter((name) =>
    !names.has(name) && !name.startsWith(TOOLS)
  );
  if (changed.length > 0) throw changedError(changed);
  const added = new Set(sources.map(({ name }) => name)).difference(names);
  // An archive's members are named as if it were a folder.
  const isAdded = ({ name }: File): boolean =>
    name.split("/").some((_, index, parts) => added.has(parts.slice(0, index + 1).join("/")));
  return { files: added.size > 0 ? files.filter((file) => !isAdded(file)) : files, sources: kept };
}

export function recipeOf(
  { cwd, paths, value, settings, functions = {}, job }: WorkspaceRequest,
  { input, plan }: Workspace,
  facts: Pick<RunRecipe, "stdin" | "ignoresStdin" | "isFollowUp" | "isSaving">,
): RunRecipe {
  const { open, withheld } = splitPrivate(settings);
  return {
    cwd,
    paths,
    value,
    ...facts,
    job: job && { name: job.name, code: job.code },
    fingerprints: Object.fromEntries([
      ...sourceFilesOf(input).map((file) => [file.name, formatFingerprint(file)]),
      ...Object.entries(plan.userTools.files).map(([name, text]) => [
        TOOLS + basename(name),
        createHash("sha256").update(text).digest("base64url").slice(0, 22),
      ]),
    ]),
    settings: open,
    withheld: [
      ...Object.keys(withheld),
      ...Object.keys(functions).map((name) => `function ${name}`),
    ],
  };
}

/** Throws unless this run has the private settings and the tools that the earlier one had. */
export function checkSameRun(earlier: RunRecipe, current: RunRecipe): void {
  const missing = earlier.withheld.filter((name) => !current.withheld.includes(name));
  if (missing.length > 0) throw withheldError(missing);
  const [before, after] = [earlier.fingerprints, current.fingerprints];
  const changed = Object.keys({ ...before, ...after })
    .filter((name) => name.startsWith(TOOLS) && before[name] !== after[name]);
  if (changed.length > 0) throw changedError(changed);
}

export function withheldError(names: string[]): UsageError {
  return new UsageError(
    `That run had ${names.join(", ")}, which a log does not hold. ` +
      "Give the same again, as flags or with --config",
  );
}

function changedError(names: string[]): UsageError {
  return new UsageError(
    `The input has changed since that run: ${listOf(names)}. ` +
      "Put it back as it was, or start a new run",
  );
}
