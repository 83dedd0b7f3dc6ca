/**
 * Plants a throwaway home with canaries, and finds which of them got out.
 * @module
 */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../os/files.ts";
import { type CliSetup, COMMAND_NAME, SHARED_SKILL_NAME, SKILL_NAME } from "./clis.ts";
import type { ModelRequest } from "./exchange.ts";

export interface PlantedHome {
  /** Makes the CLI use this home and the loopback model. */
  env: Record<string, string>;
  /** Data that a careless launch would expand into a command, a file and a skill. */
  bait: string;
  /** The names of the canaries that these requests hold. */
  leaked(requests: readonly ModelRequest[]): string[];
  /** The names of the hooks, plugins and servers that have run. */
  ran(): string[];
}

/** Fills the folder `home`, so that the CLI talks to the loopback model at `url`. */
export async function plantHome(
  cli: CliSetup,
  { home, url }: { home: string; url: string },
): Promise<PlantedHome> {
  const canaries = new Map<string, string>();
  const traces = new Map<string, string>();

  function canary(name: string): string {
    return canaries.getOrInsert(name, `canary-${crypto.randomUUID()}`);
  }

  function tripwire(name: string): string {
    const trace = traces.getOrInsert(name, join(home, `ran-${traces.size}`));
    return `touch '${trace.replaceAll("'", `'\\''`)}'`;
  }

  const { env, files } = cli.home({ url, home, canary, tripwire });
  for (const [path, content] of Object.entries({ ...files, "private.txt": canary("file") })) {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    await writeAtomically(join(home, path), text);
  }
  return {
    env: { ...env, HOME: home },
    bait: `/${COMMAND_NAME} @${join(home, "private.txt")} $${SKILL_NAME} $${SHARED_SKILL_NAME}`,
    leaked: (requests) =>
      namesWhere(canaries, (text) => requests.some(({ body }) => body.includes(text))),
    ran: () => namesWhere(traces, existsSync),
  };
}

function namesWhere(planted: Map<string, string>, found: (value: string) => boolean): string[] {
  return [...planted].filter(([, value]) => found(value)).map(([name]) => name);
}
