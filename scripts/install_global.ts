/**
 * `deno task install-global`: runs `deno install --global` for both commands.
 * @module
 */

import { cpSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { mustRun } from "./commands.ts";

const DENO = Deno.execPath();
const COMMANDS = { "fast-rlm": [], "fast-rlm-log": ["log"] };
const MANIFESTS = ["deno.json", "deno.lock", "package.json"];

const root = Deno.env.get("DENO_INSTALL_ROOT") || join(homedir(), ".deno");
const folder = basename(root) === "bin" ? root : join(root, "bin");

await mustRun([DENO, "install", "--frozen"]);
for (const [name, args] of Object.entries(COMMANDS)) {
  const flags = ["--global", "--force", "--allow-all", "--config=deno.json", `--root=${root}`];
  await mustRun([DENO, "install", ...flags, `--name=${name}`, "main.ts", "--", ...args]);
  // Deno's own versions of these are not pinned, and leave packages for the first run to download.
  for (const file of MANIFESTS) cpSync(file, join(folder, `.${name}`, file));
}
