/**
 * Writes out a fast-rlm command for the user to paste into a shell.
 * @module
 */

import { fileURLToPath } from "node:url";
import { findProgram } from "../os/process.ts";

export function commandLine(args: string[]): string {
  return [...program(), ...args].map(shellWord).join(" ");
}

function program(): string[] {
  if (findProgram("fast-rlm")) return ["fast-rlm"];
  if (Deno.build.standalone) return [Deno.execPath()];
  return [Deno.execPath(), "run", "-A", fileURLToPath(Deno.mainModule)];
}

function shellWord(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
