/**
 * What tells one model, and one set of inputs, from another in the cache of `llm_map`'s results.
 * @module
 */

import { resolve } from "node:path";
import type { CacheOptions } from "../state/items.ts";
import type { Input } from "../files/input.ts";
import { readFully } from "../os/fingerprint.ts";
import type { Plan } from "./plan.ts";

/** What is piped has no name of its own, so its start stands for it. */
const START_LENGTH = 1024;

export function cacheOptionsOf(
  plan: Plan,
  { paths }: { paths: string[] },
  input: Input,
): CacheOptions {
  const { llm_kwargs, cli_agents, acp_agents } = plan.settings;
  // The label names the back end and the effort. The other fields can change which model it leads
  // to.
  const { label, baseUrl, modelId }: { label: string; baseUrl?: string; modelId?: string } =
    plan.sub ?? plan.primary;
  const names = paths.filter((path) => path !== "-").map((path) => resolve(plan.cwd, path));
  return {
    model: JSON.stringify([label, baseUrl, modelId, llm_kwargs, cli_agents, acp_agents]),
    inputs: names.length > 0 ? names.sort().join("\0") : startOf(input),
  };
}

function startOf(input: Input): string {
  if (input.kind === "value") return input.json.slice(0, START_LENGTH);
  using file = Deno.openSync(input.files[0]!.path);
  const bytes = new Uint8Array(START_LENGTH);
  readFully(file, bytes);
  return bytes.toHex();
}
