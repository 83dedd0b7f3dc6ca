/**
 * Installs the real agent CLIs that the tests drive, once for each set of versions.
 * @module
 */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../lib/os/files.ts";
import { mustRun } from "./commands.ts";

const MANIFEST = JSON.stringify({
  private: true,
  dependencies: {
    "@anthropic-ai/claude-code": "2.1.358",
    "@google/gemini-cli": "0.72.0",
    "@openai/codex": "0.177.4",
    "opencode-ai": "1.19.5",
  },
  // Two scripts put a native binary in place. The other two would compile what no test uses.
  allowScripts: {
    "@anthropic-ai/claude-code": true,
    "opencode-ai": true,
    "@github/keytar": false,
    "node-pty": false,
  },
});

/** Returns the folder that holds their executables. */
export async function installClis(cache: string): Promise<string> {
  const folder = join(
    cache,
    `clis-${createHash("sha256").update(MANIFEST).digest("hex").slice(0, 12)}`,
  );
  const finished = join(folder, "installed");
  if (!existsSync(finished)) {
    console.error(`Installing the agent CLIs into ${folder}`);
    await writeAtomically(join(folder, "package.json"), MANIFEST);
    await mustRun(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund"]);
    await writeAtomically(finished, "");
  }
  return join(folder, "node_modules", ".bin");
}
