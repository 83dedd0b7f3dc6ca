/**
 * `deno task compile [TARGET...] [--into FOLDER]` writes `TARGET/fast-rlm` and its
 * `THIRD_PARTY_LICENSES.txt` under `dist`.
 * @module
 */

import { rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { EMBEDDED_CACHE, STACK_FLAG, TIERING_FLAG } from "../lib/os/self.ts";
import { SandboxProcess } from "../lib/sandbox/process.ts";
import { SPECIFIERS, stagePackages } from "./binary_packages.ts";
import { mustRun } from "./commands.ts";
import { denoDir } from "./packages.ts";

const ROOT = dirname(import.meta.dirname!);
const TARGETS = [
  "x86_64-unknown-linux-gnu",
  "aarch64-unknown-linux-gnu",
  "x86_64-apple-darwin",
  "aarch64-apple-darwin",
];

/** A sandbox that starts with an empty cache leaves a snapshot there. It suits every target. */
async function makeSnapshot(): Promise<void> {
  rmSync(EMBEDDED_CACHE, { recursive: true, force: true });
  Deno.env.set("DENO_DIR", denoDir());
  Deno.env.set("XDG_CACHE_HOME", dirname(EMBEDDED_CACHE));
  const sandbox = new SandboxProcess();
  await sandbox.receive();
  sandbox.kill();
  await sandbox.ended;
}

async function build(target: string, folder: string): Promise<void> {
  const os = target.includes("darwin") ? "darwin" : "linux";
  const cpu = target.startsWith("x86_64") ? "x64" : "arm64";
  await mustRun([Deno.execPath(), "install", "--frozen", `--os=${os}`, `--arch=${cpu}`], {
    cwd: ROOT,
  });
  const cache = await Deno.makeTempDir();
  try {
    const licences = stagePackages({ os, cpu }, cache);
    await compile(target, join(folder, "fast-rlm"), cache);
    await Deno.writeTextFile(join(folder, "THIRD_PARTY_LICENSES.txt"), licences);
  } finally {
    rmSync(cache, { recursive: true });
  }
}

function compile(target: string, output: string, cache: string): Promise<void> {
  return mustRun([
    Deno.execPath(),
    "compile",
    "--allow-all",
    "--frozen",
    "--no-check",
    "--exclude-unused-npm",
    // ripgrep, and the library that DuckDB's addon links to, have to be real files.
    "--self-extracting",
    // A binary would keep its code cache under a fixed name in the shared temp folder.
    "--no-code-cache",
    // A binary ignores DENO_V8_FLAGS.
    `--v8-flags=${STACK_FLAG},${TIERING_FLAG}`,
    // The module graph alone would miss the workers, and the packages that load on demand.
    "--include=lib",
    ...SPECIFIERS.map((specifier) => `--include=${specifier}`),
    `--include=${EMBEDDED_CACHE}`,
    `--target=${target}`,
    `--output=${output}`,
    "main.ts",
  ], { cwd: ROOT, env: { DENO_DIR: cache } });
}

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { into: { type: "string", default: join(ROOT, "dist") } },
});
const unknown = positionals.find((target) => !TARGETS.includes(target));
if (unknown !== undefined) {
  console.error(`Unknown target "${unknown}". Choose from: ${TARGETS.join(", ")}`);
  Deno.exit(2);
}
await makeSnapshot();
for (const target of positionals.length > 0 ? positionals : TARGETS) {
  await build(target, resolve(values.into, target));
}
