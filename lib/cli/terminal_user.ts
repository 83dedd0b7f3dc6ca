/**
 * Questions for a person at the terminal. Stdin may be the run's input, so the reply is read from
 * the terminal itself.
 * @module
 */

import { closeSync, openSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline/promises";
import { ReadStream } from "node:tty";
import { isCi } from "../views/terminal.ts";

export function hasUser(): boolean {
  if (isCi() || !Deno.stderr.isTerminal()) return false;
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return false;
  }
}

/** Undefined if `signal` aborts or the user presses Ctrl-D. */
export async function askLine(question: string, signal?: AbortSignal): Promise<string | undefined> {
  const input = new ReadStream(openSync("/dev/tty", "r"));
  const lines = createInterface({ input, output: process.stderr, terminal: false });
  const closed = new Promise<undefined>((resolve) => lines.once("close", () => resolve(undefined)));
  const reply = await Promise.race([lines.question(question, { signal }).catch(() => {}), closed]);
  if (reply === undefined) process.stderr.write("\n");
  lines.close();
  input.destroy();
  return reply ?? undefined;
}
