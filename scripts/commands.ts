/**
 * Runs other programs for the scripts.
 * @module
 */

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
