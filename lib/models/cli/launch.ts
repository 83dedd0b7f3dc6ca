/**
 * Sets up an agent's private folder, environment and arguments, for any way of talking to its CLI.
 * @module
 */

import { Buffer } from "node:buffer";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Preset } from "../../config/cli_agent.ts";
import type { Launch } from "../../os/process.ts";
import { asText, isRecord } from "./match.ts";
import { fill, type Values } from "./template.ts";
import type { Variant } from "./plan.ts";

/** Linux allows 128 KiB in one argument, with its terminator. */
const MAX_ARGUMENT_BYTES = 131_071;

export interface Setup extends Launch, AsyncDisposable {
  /** The system prompt, if the CLI can take it only as part of the prompt. */
  preamble?: string;
}

/** Makes and fills a folder under `parent`. The CLI will run in its empty subfolder `cwd`. */
export async function setUp(variant: Variant, parent: string): Promise<Setup> {
  const { preset, system, programs: [program] } = variant;
  const dir = await Deno.makeTempDir({ dir: parent, prefix: preset.folder_prefix ?? "agent-" });
  const cwd = join(dir, "cwd");
  const values = { ...variant.values, dir };
  await makeFolder(cwd);
  for (const [path, template] of Object.entries(preset.config_files ?? {})) {
    await write(join(cwd, path), fill(template, values));
  }
  for (const [path, target] of Object.entries(fill(preset.links ?? {}, values) as Values)) {
    if (typeof target === "string") await link(join(cwd, path), target);
  }

  const { system_prompt_file: file, system_prompt_flag: flag } = preset;
  if (file) await write(join(cwd, file), system);
  const systemArgs = !file && flag && fitsInArgument(system) ? [flag, system] : [];
  return {
    program,
    args: argumentsOf(preset, values, systemArgs),
    cwd,
    env: { ...environmentOf(preset, values), PWD: cwd, TMPDIR: dir },
    stdoutFile: preset.stdout_via === "file" ? join(dir, "stdout") : undefined,
    preamble: file || systemArgs.length ? undefined : system,
    [Symbol.asyncDispose]: () => rm(dir, { recursive: true, force: true, maxRetries: 2 }),
  };
}

/** The same for two variants if a process that was set up for one can serve the other. */
export function launchKey({ preset, values, system }: Variant): string {
  return JSON.stringify([
    argumentsOf(preset, values, []),
    fill([preset.env, preset.config_files], values),
    (preset.system_prompt_file || preset.system_prompt_flag) && system,
  ]);
}

export function fitsInArgument(text: string): boolean {
  return Buffer.byteLength(text) <= MAX_ARGUMENT_BYTES && !text.includes("\0");
}

export function environmentOf(preset: Preset, values: Values): Record<string, string> {
  const env = { ...values.env as Values, ...fill(preset.env ?? {}, values) as Values };
  const kept = Object.entries(env).filter(([, value]) => value !== null);
  return Object.fromEntries(kept.map(([name, value]) => [name, asText(value)]));
}

function argumentsOf(preset: Preset, values: Values, systemArgs: string[]): string[] {
  const filled = (args: string[] = []) => (fill(args, values) as unknown[]).map(asText);
  const pair = (flag?: string | null, value?: string) => (flag && value ? [flag, value] : []);
  const { flag, from = "", settings: own } = preset.config_args ?? {};
  const settings = { ...preset.config_files?.[from] as Values, ...own };
  return [
    ...filled(preset.args),
    ...tomlLines(fill(settings, values) as Values).flatMap((line) => pair(flag, line)),
    ...filled(preset.minimal ? preset.minimal_args : []),
    ...pair(preset.model_flag, preset.model),
    ...systemArgs,
    ...pair(preset.permission_mode_flag ?? "--permission-mode", preset.permission_mode),
    ...filled(preset.extra_args),
  ];
}

async function write(path: string, content: unknown): Promise<void> {
  if (content === undefined || content === null) return;
  if (path.endsWith("/")) return await makeFolder(path);
  await makeFolder(dirname(path));
  const isToml = path.endsWith(".toml") && isRecord(content);
  const text = isToml ? tomlLines(content).join("\n") : asText(content);
  await Deno.writeTextFile(path, text, { mode: 0o600 });
}

/** A link lets the CLI read its login, and save a refreshed one, while we touch neither. */
async function link(path: string, target: string): Promise<void> {
  await makeFolder(dirname(path));
  await Deno.symlink(target, path);
}

function makeFolder(path: string): Promise<void> {
  return Deno.mkdir(path, { recursive: true, mode: 0o700 });
}

/** One `key=value` each, with tables inline: the form that serves as a file and as arguments. */
function tomlLines(table: Values): string[] {
  return Object.entries(table).filter(([, value]) => value !== null).map(([key, value]) =>
    `${/^[\w-]+$/.test(key) ? key : tomlValue(key)}=${tomlValue(value)}`
  );
}

function tomlValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(",")}]`;
  if (isRecord(value)) return `{${tomlLines(value).join(",")}}`;
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}
