/**
 * Turns what the user named into a run's input.
 * @module
 */

import { basename, extname, join, resolve } from "node:path";
import { parseYaml } from "../config/yaml.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import type { Input, InputFile } from "../core/input.ts";
import { readUserText } from "../os/files.ts";

const FORMATS: Record<string, InputFile["format"]> = {
  ".json": "json",
  ".jsonl": "jsonl",
  ".ndjson": "jsonl",
};

export interface InputRequest {
  /** Files, folders, globs, zips and `-`. */
  paths: string[];
  cwd: string;
  /** Spools stdin to a private file and gives its path, or null if it is empty. */
  stdin?: () => Promise<string | null>;
  /** The folders that every selected file must lie in. */
  within?: string[];
  settings: { encoding?: string; hidden: boolean; no_ignore: boolean; max_memory_mb: number };
  /** The run's private temp folder. */
  folder: string;
  notify(text: string): void;
  progress(label: string, done: number, total: number): void;
  signal: AbortSignal;
}

/** Null when no path is named and nothing is piped. */
export async function selectInput(request: InputRequest): Promise<Input | null> {
  const [named = "-"] = request.paths;
  const path = named === "-" ? await request.stdin?.() : resolve(request.cwd, named);
  if (!path) return null;
  const file = await selectFile(path, request.folder);
  if (file.problem) request.notify(`${file.name} is given to the model as a path: ${file.problem}`);
  const mtimeMs = (await Deno.stat(path)).mtime?.getTime() ?? 0;
  return { kind: "file", file, sources: [{ name: file.name, path, size: file.size, mtimeMs }] };
}

export async function selectFile(path: string, folder: string): Promise<InputFile> {
  const extension = extname(path).toLowerCase();
  const file: InputFile = {
    name: basename(path),
    path: resolve(path),
    size: await sizeOf(path),
    format: FORMATS[extension] ?? "text",
  };
  return [".yaml", ".yml"].includes(extension) ? await convertYaml(file, folder) : file;
}

async function sizeOf(path: string): Promise<number> {
  try {
    using file = await Deno.open(path);
    const { isFile, size } = await file.stat();
    if (!isFile) throw new Error("it is not a file");
    return size;
  } catch (cause) {
    const reason = cause instanceof Deno.errors.NotFound ? "it does not exist" : messageOf(cause);
    throw new UsageError(`Cannot read the input ${path}: ${reason}; check --input-file`, { cause });
  }
}

async function convertYaml(file: InputFile, folder: string): Promise<InputFile> {
  try {
    const json = new TextEncoder().encode(toPythonJson(parseYaml(readUserText(file.path))));
    const path = join(folder, "input.json");
    await Deno.writeFile(path, json, { mode: 0o600 });
    return { ...file, format: "json", converted: { path, size: json.length } };
  } catch (error) {
    return { ...file, format: "path", problem: `it is not valid YAML: ${messageOf(error)}` };
  }
}

/** `JSON.stringify` refuses a bigint, and would turn `.inf` and `.nan` into null. */
function toPythonJson(value: unknown): string {
  if (typeof value === "bigint" || typeof value === "number") return String(value);
  if (Array.isArray(value)) return `[${value.map(toPythonJson).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const pairs = Object.entries(value).map(([k, v]) => `${JSON.stringify(k)}:${toPythonJson(v)}`);
  return `{${pairs.join(",")}}`;
}
