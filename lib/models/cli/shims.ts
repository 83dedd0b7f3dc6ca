/**
 * Finds the programs behind a version manager's shims. A shim looks for its settings in the user's
 * home, which a preset may have replaced.
 * @module
 */

import { realpathSync } from "node:fs";
import { basename, delimiter, dirname } from "node:path";
import { findProgram } from "../../os/process.ts";
import { probe } from "./probe.ts";

/** Each of these managers answers `which NAME` with a path. */
const SHIM = /\/\.?(mise|asdf|nodenv|volta)\/(shims|bin)\/[^/]+$/;

export interface Located {
  program: string;
  /**
   * The user's environment, with the real `node` first on PATH, since a CLI may be a script for it.
   */
  env: Record<string, string>;
}

export async function pastShims(program: string): Promise<Located> {
  const env = Deno.env.toObject();
  const nodeOnPath = findProgram("node");
  const [real, node] = await Promise.all([targetOf(program), nodeOnPath && targetOf(nodeOnPath)]);
  if (node) env.PATH = dirname(node) + delimiter + env.PATH;
  return { program: real ?? program, env };
}

async function targetOf(path: string): Promise<string | undefined> {
  // A shim of mise is a link to mise itself, which need not be on PATH.
  const linked = realpathSync(path);
  const name = path.match(SHIM)?.[1];
  const manager = basename(linked) === "mise" ? linked : name && findProgram(name);
  const target = manager && await probe(manager, ["which", basename(path)]);
  return target ? findProgram(target.trim()) : undefined;
}
