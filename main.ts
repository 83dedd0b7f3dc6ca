/**
 * The entry point. It starts the first sandbox before it loads anything else, since that start is
 * the longest wait of a run.
 * @module
 */

import { CHART_ROLE, SANDBOX_ROLE, SQL_ROLE } from "./lib/os/self.ts";

if (Deno.args[0] === SANDBOX_ROLE) {
  await import("./lib/sandbox/inside/main.ts");
} else if (Deno.args[0] === SQL_ROLE) {
  await import("./lib/engines/duckdb/main.ts");
} else if (Deno.args[0] === CHART_ROLE) {
  await import("./lib/engines/chart/main.ts");
} else {
  const { SandboxPool } = await import("./lib/sandbox/pool.ts");
  const pool = new SandboxPool();
  const { runProgram } = await import("./lib/cli/program.ts");
  const exitCode = await runProgram(Deno.args, pool);
  await pool[Symbol.asyncDispose]();
  Deno.exit(exitCode);
}
