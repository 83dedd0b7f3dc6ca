/**
 * The package caches that let tests and builds work with no network.
 * @module
 */

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { writeAtomically } from "../lib/os/files.ts";
import { mustRun, outputOf } from "./commands.ts";

const ROOT = dirname(import.meta.dirname!);

export function denoDir(): string {
  return JSON.parse(outputOf([Deno.execPath(), "info", "--json"])).denoDir;
}

/** Runs each installer once, so that it can run again from its cache alone. */
export async function fetchForInstallers(
  npmCache: string,
  env: Record<string, string>,
): Promise<void> {
  const key = crc32(readFileSync(join(ROOT, "package.json"), "utf8") + JSON.stringify(env));
  const finished = join(npmCache, `fetched-${key}`);
  if (existsSync(finished)) return;
  console.error(`Fetching what the installers need into ${npmCache}`);
  const prefix = await Deno.makeTempDir();
  const options = { cwd: ROOT, env: { ...env, DENO_INSTALL_ROOT: prefix } };
  const flags = ["--install-links", "--ignore-scripts", "--no-audit", "--loglevel=error"];
  await mustRun(["npm", "install", "-g", ...flags, "--prefix", prefix, "--cache", npmCache, ROOT]);
  await mustRun([Deno.execPath(), "task", "install-global"], options);
  await Deno.remove(prefix, { recursive: true });
  await writeAtomically(finished, "");
}
