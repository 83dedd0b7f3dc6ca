/**
 * The programs that the benchmark runs, and how each is told of the query, the input and the model.
 * @module
 */

import { join } from "node:path";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import type { Argv } from "../commands.ts";
import DIALECTS from "./dialects.json" with { type: "json" };
import { type Dialect, QUERY } from "./model.ts";

export interface Setting {
  /** The scripted model's origin. */
  url: string;
  input: string;
  /** An empty working directory. */
  folder: string;
}

export interface Contestant {
  name: string;
  dialect: Dialect;
  /** The command must print the answer as the last line of its stdout. */
  launch(setting: Setting): Promise<Launch> | Launch;
}

interface Launch {
  argv: Argv;
  env?: Record<string, string>;
}

const DENO_RUN: Argv = [Deno.execPath(), "run", "-A"];
const MAIN = join(import.meta.dirname!, "../../main.ts");
const dialect = DIALECTS["fast-rlm"];

export const OURS = "fast-rlm";
export const ENGINE = "Engine alone";

function ourCommand(agent: string, input: string): Argv {
  const limits = ["--max-calls", "1000", "--max-money-spent", "1000"];
  return [...DENO_RUN, MAIN, QUERY, "--input-file", input, "--primary-agent", agent, ...limits];
}

/** Through the OpenAI-compatible back end. `isFirstRun` leaves it no snapshot of Python. */
export function fastRlm({ flags = [] as string[], isFirstRun = false } = {}): Contestant {
  return {
    name: OURS,
    dialect,
    launch: ({ url, input, folder }) => ({
      argv: [...ourCommand("scripted", input), ...flags],
      env: { RLM_MODEL_BASE_URL: `${url}/v1`, ...isFirstRun && { XDG_CACHE_HOME: folder } },
    }),
  };
}

export function throughCli(cli: keyof typeof CLI_SETUPS, { warm }: { warm: boolean }): Contestant {
  const agent = `cli:${cli}?model=${CLI_SETUPS[cli].model}${warm ? "" : "&warm=false"}`;
  return {
    name: warm ? "warm" : "fresh",
    dialect,
    launch: async ({ url, input, folder }) => ({
      argv: ourCommand(agent, input),
      env: (await plantHome(CLI_SETUPS[cli], { home: join(folder, "home"), url })).env,
    }),
  };
}

/** `argument` is NAME=COMMAND. */
export function peer(argument: string): Contestant {
  const [, name = "", command] = argument.match(/^([^=]+)=(.+)$/s) ?? [];
  if (!Object.hasOwn(DIALECTS, name)) {
    throw new Error(`--peer takes NAME=COMMAND, with a NAME in dialects.json: not "${argument}"`);
  }
  return {
    name,
    dialect: DIALECTS[name as keyof typeof DIALECTS],
    launch: ({ url, input }) => ({
      argv: ["sh", "-c", `exec ${command} "$@"`, name, QUERY, input],
      env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "unused" },
    }),
  };
}

/** Runs a command with no model and no sandbox, in the place of a run on the same input. */
export function engineAlone(command: (path: string) => Argv): Contestant {
  return { name: ENGINE, dialect, launch: ({ input }) => ({ argv: command(input) }) };
}
