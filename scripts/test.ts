/**
 * `deno task test [FILE...] [--filter TEXT]`
 * @module
 */

import { runOffline } from "./offline.ts";

Deno.exit(
  await runOffline([Deno.execPath(), "test", "-A", "--no-check", "--parallel", ...Deno.args]),
);
