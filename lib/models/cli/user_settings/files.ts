/**
 * Reads a CLI's settings files. Of a login file, only its existence is checked.
 * @module
 */

import { dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { UsageError } from "../../../core/errors.ts";
import { isRecord } from "../match.ts";
import { merge } from "../overlay.ts";
import type { Values } from "../template.ts";

/**
 * Those of the JSON, TOML or .env files that exist, merged. The settings will be used in another
 * folder, so the file's own folder is put after each match of `relativeAfter`.
 */
export async function readSettings<Settings = Values>(
  paths: string[],
  relativeAfter?: string,
): Promise<Settings | undefined> {
  const read = await Promise.all(paths.map((path) => readFile(resolve(path), relativeAfter)));
  const found = read.filter(isRecord);
  return found.length ? found.reduce((all, part) => merge(all, part)) as Settings : undefined;
}

async function readFile(path: string, relativeAfter?: string): Promise<unknown> {
  if (!(await Deno.stat(path).catch(() => undefined))?.isFile) return undefined;
  const bytes = await Deno.readFile(path).catch((cause) => {
    throw new UsageError(`Cannot read ${path}: check its permissions`, { cause });
  });
  const text = new TextDecoder().decode(bytes);
  if (!relativeAfter) return await parseSettings(text, path);
  const folder = JSON.stringify(`${dirname(path)}/`).slice(1, -1);
  const absolute = text.replace(new RegExp(relativeAfter, "g"), (lead) => lead + folder);
  return await parseSettings(absolute, path);
}

export async function parseSettings(text: string, origin: string): Promise<unknown> {
  if (!text.trim()) return undefined;
  if (origin.endsWith(".env")) return parseEnv(text);
  const isToml = origin.endsWith(".toml");
  try {
    if (isToml) return (await import("smol-toml")).parse(text);
    const { default: stripComments } = await import("strip-json-comments");
    return JSON.parse(stripComments(text, { trailingCommas: true }));
  } catch {
    // The parser's own message quotes the text, which can hold a key.
    throw new UsageError(`Cannot read ${origin}: it is not valid ${isToml ? "TOML" : "JSON"}`);
  }
}

export async function hasContent(path: string): Promise<boolean> {
  return !!(await Deno.stat(path).catch(() => undefined))?.size;
}

/** Follows links, as the CLIs do. */
export async function findFiles(name: string, folder: string, seen = new Set()): Promise<string[]> {
  const real = await Deno.realPath(folder).catch(() => undefined);
  if (!real || seen.has(real)) return [];
  seen.add(real);
  const found: string[] = [];
  for (const entry of await Array.fromAsync(Deno.readDir(real)).catch(() => [])) {
    const path = join(real, entry.name);
    if (entry.name === name) found.push(path);
    else if (!entry.isFile) found.push(...await findFiles(name, path, seen));
  }
  return found;
}
