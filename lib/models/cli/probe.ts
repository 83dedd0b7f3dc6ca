/**
 * Asks a CLI about itself before a run, and remembers the answers until the CLI changes.
 * @module
 */

import { createHash } from "node:crypto";
import { join } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { writeAtomically } from "../../os/files.ts";
import { cacheFolder } from "../../os/folders.ts";
import { Process } from "../../os/process.ts";
import { Reaper } from "../../os/reaper.ts";

const TIMEOUT_MS = 30_000;

/** What the program prints in an empty folder, by default in the user's environment; undefined if it fails. */
export async function probe(
  program: string,
  args: string[],
  variables: Record<string, string> = Deno.env.toObject(),
): Promise<string | undefined> {
  await using reaper = new Reaper();
  const cwd = reaper.folder;
  const env = { ...variables, PWD: cwd };
  let output = "";
  let process: Process;
  try {
    const launch = { program, args, cwd, env, stdoutFile: join(cwd, "stdout") };
    process = new Process(launch, reaper, { stdout: (text) => output += text });
  } catch (cause) {
    throw new UsageError(`Cannot start ${program}: ${messageOf(cause)}`, { cause });
  }
  process.closeStdin();
  const timer = setTimeout(() => process.end(), TIMEOUT_MS);
  const { code } = await process.exited.finally(() => clearTimeout(timer));
  return code === 0 ? output : undefined;
}

export async function versionOf(
  program: string,
  env?: Record<string, string>,
): Promise<string | undefined> {
  return (await probe(program, ["--version"], env))?.match(/\d+(\.\d+)+/)?.[0];
}

/** Caches what `ask` returns for this very executable, unless it throws or has no answer. */
export async function remember<T>(
  program: string,
  question: unknown,
  ask: () => Promise<T>,
): Promise<T> {
  const { ino, size, mtime, ctime } = await Deno.stat(program);
  const identity = JSON.stringify([program, ino, size, mtime, ctime, question]);
  const name = createHash("sha256").update(identity).digest("hex");
  const path = join(cacheFolder(), "probes-v1", `${name}.json`);
  try {
    return JSON.parse(await Deno.readTextFile(path));
  } catch {
    const answer = await ask();
    // With a read-only home, the next run asks again.
    if (answer !== undefined) await writeAtomically(path, JSON.stringify(answer)).catch(() => {});
    return answer;
  }
}
