/**
 * The npm packages that put ACP in front of a CLI. They are installed into the cache ahead of a
 * run, which then needs no `npx` and no registry.
 * @module
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { cacheFolder } from "../../os/folders.ts";
import { findProgram } from "../../os/process.ts";

export interface Bridge {
  version: string;
  program: string;
}

export function packageName(spec: string): string {
  return spec.replace(/(?<=.)@.*/, "");
}

function folderOf(spec: string): string {
  return join(cacheFolder(), "acp-v1", packageName(spec).replace("/", "+"));
}

/** Whichever version was last installed. */
export function installedBridge(spec: string): Bridge | undefined {
  const root = join(folderOf(spec), "node_modules", packageName(spec));
  try {
    const { version, bin } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const program = findProgram(
      join(root, typeof bin === "string" ? bin : `${Object.values(bin)[0]}`),
    );
    return program ? { version, program } : undefined;
  } catch {
    return undefined;
  }
}

/** `ownCli`: the bridge is pointed at the user's CLI, so needs no copy of it. */
export async function installBridge(spec: string, { ownCli }: { ownCli: boolean }): Promise<void> {
  const npm = findProgram("npm");
  if (!npm) throw new UsageError("npm not found: the ACP bridges need Node.js, so install that");
  const cwd = folderOf(spec);
  await Deno.mkdir(cwd, { recursive: true });
  const flags = ["--save-exact", "--no-audit", "--no-fund", "--loglevel=error"];
  if (ownCli) flags.push("--omit=optional", "--ignore-scripts");
  const args = ["install", "--prefix", cwd, ...flags, spec];
  const { success } = await new Deno.Command(npm, { args, cwd, stdout: "null" }).spawn().status;
  if (!success) throw new Error(`npm could not install ${spec}; its reason is above`);
}
