/**
 * Runs a program in a process group of its own, so that all it starts can be ended with it.
 * @module
 */

import { closeSync, openSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Groups } from "./reaper.ts";

export interface Launch {
  program: string;
  args: string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
  /** Collects stdout here, and delivers it once the program has ended. */
  stdoutFile?: string;
}

export interface Listeners {
  stdout(text: string): void;
  stderr?(text: string): void;
}

export interface Exit {
  code: number;
  signal: string | null;
  /** The last whole lines. */
  stderr: string;
}

const STDERR_TAIL = 16_384;
/** How long to read on from a pipe that something outside the group still holds. */
const DRAIN_MS = 1000;
/** Deno refuses to pass these on under a scoped run permission. */
const LOADER_VARIABLE = /^(LD|DYLD)_/;

export class Process {
  /** Resolves when the whole group has gone and its output has been delivered. */
  readonly exited: Promise<Exit>;
  readonly #child: Deno.ChildProcess;
  readonly #stdin: WritableStreamDefaultWriter<Uint8Array>;
  readonly #groups: Groups;
  #ending?: Promise<void>;

  constructor(launch: Launch, groups: Groups, listeners: Listeners) {
    this.#child = spawn(launch);
    this.#groups = groups;
    groups.watch(this.#child.pid);
    this.#stdin = this.#child.stdin.getWriter();
    this.exited = this.#follow(launch, listeners);
  }

  get pid(): number {
    return this.#child.pid;
  }

  /** A program may exit without reading its input: its exit then says why, so this never fails. */
  write(text: string): void {
    this.#stdin.write(new TextEncoder().encode(text)).catch(() => {});
  }

  closeStdin(): void {
    this.#stdin.close().catch(() => {});
  }

  end(): Promise<void> {
    return this.#ending ??= this.#groups.end(this.#child.pid);
  }

  async #follow({ stdoutFile }: Launch, listeners: Listeners): Promise<Exit> {
    let tail = "";
    const giveUp = new AbortController();
    const reading = Promise.all([
      stdoutFile ? undefined : read(this.#child.stdout, listeners.stdout, giveUp.signal),
      read(this.#child.stderr, (text) => {
        tail += text;
        // Half a line could hold half a secret, which nothing would recognise.
        if (tail.length > STDERR_TAIL) tail = tail.slice(-STDERR_TAIL).replace(/^.*/, "");
        listeners.stderr?.(text);
      }, giveUp.signal),
    ]);
    const { code, signal } = await this.#child.status;
    this.closeStdin();
    await this.end();
    const timer = setTimeout(() => giveUp.abort(), DRAIN_MS);
    await reading.finally(() => clearTimeout(timer));
    if (stdoutFile) await read((await Deno.open(stdoutFile)).readable, listeners.stdout);
    return { code, signal, stderr: tail };
  }
}

function spawn({ program, args, cwd, env, stdoutFile }: Launch): Deno.ChildProcess {
  const file = stdoutFile === undefined ? undefined : openSync(stdoutFile, "w", 0o600);
  try {
    return new Deno.Command(program, {
      args,
      cwd,
      clearEnv: true,
      env: Object.fromEntries(Object.entries(env).filter(([name]) => !LOADER_VARIABLE.test(name))),
      stdin: "piped",
      // Deno takes a descriptor here, although its types do not say so.
      stdout: (file ?? "piped") as "piped",
      stderr: "piped",
      detached: true,
    }).spawn();
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

async function read(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
  write: (text: string) => void,
  signal?: AbortSignal,
): Promise<void> {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  signal?.addEventListener("abort", () => reader.cancel());
  for (let next = await reader.read(); !next.done; next = await reader.read()) write(next.value);
}

/** The absolute path of an executable, looked up as a shell would. */
export function findProgram(command: string): string | undefined {
  const folders = command.includes("/") ? ["."] : Deno.env.get("PATH")?.split(delimiter) ?? [];
  return folders.filter(Boolean).map((folder) => resolve(folder, command)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    const info = statSync(path);
    return info.isFile() && (info.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}
