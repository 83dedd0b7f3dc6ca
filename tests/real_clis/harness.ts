// Runs main.ts on a real CLI, in a planted home, on a file that holds the home's bait.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { startFastRlm } from "../support/mod.ts";

/** `suffix` follows the model in the agent's name. The other options are those of `fastRlm`. */
export async function startOn(name, flags, { scheme = "cli", suffix = "", ...options }) {
  const agent = `${scheme}:${name}?model=${CLI_SETUPS[name].model}${suffix}`;
  const args = ["Add it up", "--input-file", "data.txt", "--primary-agent", agent, ...flags];
  let planted;
  const live = await startFastRlm(args, {
    ...options,
    async prepare(place) {
      planted = await plantHome(CLI_SETUPS[name], place);
      return { env: planted.env, files: { "data.txt": planted.bait } };
    },
  });
  return { ...live, planted };
}

export async function runOn(name, flags, options) {
  const { finished, planted } = await startOn(name, flags, options);
  return Object.assign(await finished, { planted });
}

export function assertSealed({ planted, requests, leftovers }) {
  assert.deepEqual([...planted.leaked(requests), ...planted.ran(), ...leftovers], []);
}

/** Under --transcripts: one text for each process. */
export function transcriptsOf({ dir }) {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.parentPath.includes("transcripts"))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
}
