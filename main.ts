/**
 * The entry point. It starts the first sandbox before it loads anything else, since that start is
 * the longest wait of a run.
 * @module
 */

import { ROLE_FLAG } from "./lib/os/self.ts";

const [, role] = Deno.args[0]?.match(`^${ROLE_FLAG}([a-z_/]+)$`) ?? [];
if (role) {
  await import(import.meta.resolve(`./lib/${role}/main.ts`));
} else {
  const { SandboxPool } = await import("./lib/sandbox/pool.ts");
  const pool = new SandboxPool();
  const { runProgram } = await import("./lib/cli/program.ts");
  const exitCode = await runProgram(Deno.args, pool);
  await pool[Symbol.asyncDispose]();
  Deno.exit(exitCode);
}
