/**
 * `fast-rlm skill`: the Agent Skill that tells a coding agent when to hand work to us.
 * @module
 */

import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf, UsageError } from "../core/errors.ts";
import { writeAtomically } from "../os/files.ts";
import { print } from "./output.ts";
import skill from "./skill.md" with { type: "text" };

/** In the skill's metadata. A file without it is the user's own. */
const OUR_MARK = "installed-by: fast-rlm skill install";

export async function skillCommand(action: "install" | "show" | "remove"): Promise<void> {
  if (action === "show") return print(skill.trimEnd());
  // claude reads the first; codex, gemini and opencode read the second.
  const paths = [
    Deno.env.get("CLAUDE_CONFIG_DIR") || join(homedir(), ".claude"),
    join(homedir(), ".agents"),
  ]
    .map((folder) => join(folder, "skills/fast-rlm/SKILL.md"));
  try {
    const present = paths.filter((path) => existsSync(path));
    const foreign = present.find((path) => !readFileSync(path, "utf8").includes(OUR_MARK));
    if (foreign) throw new Error(`${foreign} was not written by fast-rlm. Move it away first`);
    if (action === "remove") return remove(present);
    for (const path of paths) {
      await writeAtomically(path, skill);
      print(`Wrote ${path}`);
    }
  } catch (cause) {
    throw new UsageError(`Cannot ${action} the skill: ${messageOf(cause)}`, { cause });
  }
}

function remove(paths: string[]): void {
  if (paths.length === 0) print("The skill is not installed");
  // One of the folders may be a link to the other.
  for (const path of new Set(paths.map((path) => Deno.realPathSync(path)))) {
    rmSync(path);
    if (readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
    print(`Removed ${path}`);
  }
}
