/**
 * The npm packages of a compiled binary. Deno embeds each whole, as it lies in its cache, so the build
 * gets a cache of its own without the files that never run.
 * @module
 */

import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { denoDir } from "./packages.ts";

interface Lock {
  /** By `NAME@VERSION`, with any peers after a `_`. A dependency has a version only if it needs one. */
  npm: Record<string, {
    dependencies?: string[];
    optionalDependencies?: string[];
    os?: string[];
    cpu?: string[];
  }>;
}

export interface Platform {
  os: string;
  cpu: string;
}

export const SPECIFIERS = Object.entries(manifest.dependencies).map(([name, version]) =>
  `npm:${name}@${version}`
);

/** Types, source maps, and the DuckDB for musl, on which Deno itself does not run. */
const NEVER_RUNS = /\.([cm]?ts|map)$|-musl\/.*\.(so|node)$/;
const LICENCE = /^(licen[cs]e|copying|notice)/i;

const NOTICE = `fast-rlm's binary holds the npm packages below, and the Deno runtime
(MIT, https://github.com/denoland/deno/blob/main/LICENSE.md). The package pyodide is under the
MPL-2.0, with its source at https://github.com/pyodide/pyodide, and holds CPython
(https://docs.python.org/3/license.html).`;

/** Each is `NAME/VERSION`, its folder in Deno's cache. */
function packagesFor({ os, cpu }: Platform): string[] {
  const lock: Lock = JSON.parse(readFileSync(join(import.meta.dirname!, "../deno.lock"), "utf8"));
  const all = Object.keys(lock.npm);
  const keyOf = (id: string): string =>
    all.find((key) => key === id || key.startsWith(`${id}@`) || key.startsWith(`${id}_`))!;
  const keys = new Set(SPECIFIERS.map((specifier) => keyOf(specifier.slice("npm:".length))));
  for (const key of keys) {
    const { dependencies = [], optionalDependencies = [] } = lock.npm[key]!;
    for (const needed of [...dependencies, ...optionalDependencies].map(keyOf)) {
      const { os: systems = [os], cpu: cpus = [cpu] } = lock.npm[needed]!;
      if (systems.includes(os) && cpus.includes(cpu)) keys.add(needed);
    }
  }
  return [...new Set([...keys].map((key) => key.replace(/(?<=.)@([^_]+).*/, "/$1")))].sort();
}

/** Fills `folder` to serve as DENO_DIR, and gives the packages' licences as one text. */
export function stagePackages(platform: Platform, folder: string): string {
  const [from, to] = [denoDir(), folder].map((root) => join(root, "npm")) as [string, string];
  const packages = packagesFor(platform);
  const registries = readdirSync(from)
    .filter((registry) => packages.every((path) => existsSync(join(from, registry, path))));
  for (const path of registries.flatMap((at) => packages.map((path) => join(at, path)))) {
    const filter = (file: string): boolean => !NEVER_RUNS.test(file);
    cpSync(join(from, path), join(to, path), { recursive: true, filter });
  }
  // Where Deno keeps the runtime that it downloads.
  mkdirSync(join(denoDir(), "dl"), { recursive: true });
  symlinkSync(join(denoDir(), "dl"), join(folder, "dl"));
  const licences = packages.map((path) => licenceOf(join(from, registries[0]!, path)));
  return [NOTICE, ...licences].join(`\n\n${"=".repeat(80)}\n`) + "\n";
}

function licenceOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), "utf8").trim();
  const { name, version, license = "see below" } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE.test(entry.name))
    .map((entry) => read(entry.name));
  return [`${name} ${version} (${license}), https://www.npmjs.com/package/${name}`, ...texts].join(
    "\n\n",
  );
}
