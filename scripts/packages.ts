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

/** What it takes to build the Python client's wheel, and to try it on schemas and DataFrames. */
const WHEELS = ["flit_core==4.2.0", "pydantic==2.14.4", "pandas==3.1.2", "polars==2.2.0"];

/** Gives the folder that holds them. */
export async function fetchWheels(cache: string): Promise<string> {
  const folder = join(cache, `wheels-${crc32(WHEELS + outputOf(["python3", "--version"]))}`);
  if (existsSync(join(folder, "fetched"))) return folder;
  const venv = await Deno.makeTempDir();
  await mustRun(["python3", "-m", "venv", venv]);
  await mustRun([join(venv, "bin/pip"), "download", "--quiet", "--dest", folder, ...WHEELS]);
  await Deno.remove(venv, { recursive: true });
  await writeAtomically(join(folder, "fetched"), "");
  return folder;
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
