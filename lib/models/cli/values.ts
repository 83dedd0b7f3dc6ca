/**
 * Works out a recipe's `values` from the environment, the CLI's settings and the CLI itself.
 * @module
 */

import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { Match, Recipe, Source } from "../../config/cli_agent.ts";
import { UsageError } from "../../core/errors.ts";
import { isPresent, isRecord, matches, valuesAt } from "./match.ts";
import { probe, remember } from "./probe.ts";
import { fill, merge, type Values } from "./template.ts";

/** In order, so that each can use those before it. Of a list of sources, the first to give wins. */
export async function findValues(recipe: Recipe, program: string, model?: string): Promise<Values> {
  const values: Values = { env: Deno.env.toObject(), home: homedir(), model };
  for (const [name, sources] of Object.entries(recipe.values ?? {})) {
    let value: unknown;
    for (const source of [sources].flat()) {
      value = await take(typeof source === "string" ? { value: source } : source, values, program);
      if (isPresent(value)) break;
    }
    values[name] = value;
  }
  return values;
}

async function take(source: Source, values: Values, program: string): Promise<unknown> {
  if (!matches(values, source.when)) return undefined;
  const { each, when: _, ...templates } = source;
  const filled = fill(templates, values) as Source;
  if (source.path && !filled.path) return undefined;
  const get = async () => select(await load(filled, program), filled);
  const value = filled.cache ? (await remember(program, filled, get)) ?? undefined : await get();
  if (each === undefined || !Array.isArray(value)) return value;
  return value.map((item) => fill(each, { ...values, item }));
}

async function load(source: Source, program: string): Promise<unknown> {
  const { file, json, exists, find, run, value } = source;
  if (file) {
    const read = [file].flat().map((path) => readSettings(resolve(path), source.relative_after));
    const found = (await Promise.all(read)).filter(isRecord);
    return found.length ? found.reduce((all, part) => merge(all, part)) : undefined;
  }
  if (json) return await parse(json, "the CLI's settings in the environment");
  if (exists) return (await Deno.stat(exists).catch(() => undefined))?.size ? true : undefined;
  if (find?.under) return await findFiles(find.name, find.under, new Set());
  if (!run) return value;
  const output = await probe(program, run);
  return output && await parse(output, `the output of ${[program, ...run].join(" ")}`);
}

/** Null, unlike undefined, is an answer that can be cached: the data has no such part. */
function select(data: unknown, { path, match }: { path?: string; match?: Match }): unknown {
  if (data === undefined) return undefined;
  const part = path ? valuesAt(data, path)[0] : data;
  return (match && Array.isArray(part) ? part.find((item) => matches(item, match)) : part) ?? null;
}

async function readSettings(path: string, relativeAfter?: string): Promise<unknown> {
  if (!(await Deno.stat(path).catch(() => undefined))?.isFile) return undefined;
  const bytes = await Deno.readFile(path).catch((cause) => {
    throw new UsageError(`Cannot read ${path}: check its permissions`, { cause });
  });
  const text = new TextDecoder().decode(bytes);
  if (!relativeAfter) return await parse(text, path);
  // The settings will be read from another folder, so their relative paths become absolute.
  const folder = JSON.stringify(`${dirname(path)}/`).slice(1, -1);
  return await parse(text.replace(new RegExp(relativeAfter, "g"), (lead) => lead + folder), path);
}

async function parse(text: string, origin: string): Promise<unknown> {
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

/** Follows links, as the CLIs do. */
async function findFiles(name: string, folder: string, seen: Set<string>): Promise<string[]> {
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
