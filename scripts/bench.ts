/**
 * `deno task bench [--only NAME]… [--runs N] [--peer NAME=COMMAND]…`
 * @module
 */

import { runOffline } from "./offline.ts";

const MAIN = import.meta.resolve("./bench/main.ts");

Deno.exit(await runOffline([Deno.execPath(), "run", "-A", MAIN, ...Deno.args]));
