/**
 * Runs other programs for the scripts.
 * @module
 */

import { execFileSync } from "node:child_process";

export type Argv = readonly [string, ...string[]];

/** The program's exit code. It shares this process's terminal unless `options` says otherwise. */
export async function run(
  [command, ...args]: Argv,
  options: Deno.CommandOptions = {},
): Promise<number> {
  const { code } = await new Deno.Command(command, { args, ...options }).spawn().status;
  return code;
}

export async function mustRun(argv: Argv, options?: Deno.CommandOptions): Promise<void> {
  const code = await run(argv, options);
  if (code !== 0) throw new Error(`"${argv.join(" ")}" exited with code ${code}`);
}

export function outputOf([command, ...args]: Argv): string {
  return execFileSync(command, args, { encoding: "utf8" }).trim();
}
