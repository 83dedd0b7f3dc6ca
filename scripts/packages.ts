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

/** Installs this package once, so that it can be installed again with `--offline`. */
export async function fillNpmCache(cache: string): Promise<void> {
  const filled = join(cache, `filled-${crc32(readFileSync(join(ROOT, "package.json")))}`);
  if (existsSync(filled)) return;
  console.error(`Fetching the npm package's dependencies into ${cache}`);
  const prefix = await Deno.makeTempDir();
  const flags = ["--install-links", "--ignore-scripts", "--no-audit", "--loglevel=error"];
  await mustRun(["npm", "install", "-g", ...flags, "--prefix", prefix, "--cache", cache, ROOT]);
  await Deno.remove(prefix, { recursive: true });
  await writeAtomically(filled, "");
}
