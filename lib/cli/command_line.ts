/**
 * Writes out a fast-rlm command for the user to paste into a shell.
 * @module
 */

import { readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findProgram } from "../os/process.ts";

const MAX_SHIM_BYTES = 4096;

export function commandLine(args: string[]): string {
  const own = ownCommand();
  return [...(isOnPath(own.at(-1)!) ? ["fast-rlm"] : own), ...args].map(shellWord).join(" ");
}

/** Works from any folder, whatever PATH holds. */
function ownCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const main = realpathSync(fileURLToPath(Deno.mainModule));
  if (main.includes("/node_modules/")) return [join(main, "../bin/fast-rlm")];
  return [Deno.execPath(), "run", "-A", main];
}

/** Whether `fast-rlm` on PATH is this program, and not another such as the Python package. */
function isOnPath(file: string): boolean {
  const found = findProgram("fast-rlm");
  // npx and npm scripts add such a folder, which the user's own shell lacks.
  if (!found || found.includes("/node_modules/.bin/")) return false;
  if (realpathSync(found) === file) return true;
  // `deno install` writes a script that names the main module.
  return statSync(found).size < MAX_SHIM_BYTES &&
    readFileSync(found, "utf8").includes(Deno.mainModule);
}

function shellWord(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
