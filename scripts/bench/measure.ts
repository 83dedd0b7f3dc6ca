/**
 * Runs a command, and measures its whole process tree through Linux's /proc.
 * @module
 */

import { readdirSync, readFileSync } from "node:fs";
import type { Argv } from "../commands.ts";

export interface Measurement {
  seconds: number;
  /** The highest sum of resident sizes. A page that processes share counts once for each. */
  peakMb: number;
  /** "exit 1" or "SIGKILL"; null after a clean exit. */
  failure: string | null;
  stdout: string;
  stderr: string;
}

const SAMPLE_EVERY_MS = 10;
const TIMEOUT_MS = 180_000;

export async function measure(
  [command, ...args]: Argv,
  options: Pick<Deno.CommandOptions, "cwd" | "env">,
): Promise<Measurement> {
  const tree = new ProcessTree();
  const start = performance.now();
  const child = new Deno.Command(command, {
    ...options,
    args,
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).spawn();
  tree.members.add(child.pid);
  let peakMb = 0;
  const sampler = setInterval(() => peakMb = Math.max(peakMb, tree.sampleMb()), SAMPLE_EVERY_MS);
  const { success, code, signal, stdout, stderr } = await child.output();
  clearInterval(sampler);
  return {
    seconds: (performance.now() - start) / 1000,
    peakMb,
    failure: success ? null : signal ?? `exit ${code}`,
    stdout: new TextDecoder().decode(stdout),
    stderr: new TextDecoder().decode(stderr),
  };
}

class ProcessTree {
  readonly members = new Set<number>();
  #running = runningPids();

  /** A new process counts from the next sample, since a fresh fork shows its parent's size. */
  sampleMb(): number {
    const running = runningPids();
    let total = 0;
    for (const pid of this.members.intersection(running)) {
      total += Number(readProc(`${pid}/status`).match(/^VmRSS:\s*(\d+)/m)?.[1] ?? 0) / 1024;
    }
    for (const pid of running.difference(this.#running)) {
      if (this.members.has(parentOf(pid))) this.members.add(pid);
    }
    this.#running = running;
    return total;
  }
}

function runningPids(): Set<number> {
  return new Set(readdirSync("/proc").map(Number).filter(Boolean));
}

function parentOf(pid: number): number {
  return Number(readProc(`${pid}/status`).match(/^PPid:\s*(\d+)/m)?.[1]);
}

/** Empty once the process has gone. */
function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}
