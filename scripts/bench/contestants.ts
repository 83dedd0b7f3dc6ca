/**
 * The programs that the benchmark runs, and how each is told of the query, the input and the model.
 * @module
 */

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import { type Argv, outputOf } from "../commands.ts";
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

function ourCommand(agent: string, input: string): Argv {
  // Ten times the largest workload would pass the default limits.
  const limits = ["--max-calls", "1000", "--max-money-spent", "1000", "--max-memory-mb", "4096"];
  return [...DENO_RUN, MAIN, QUERY, "--input-file", input, "--primary-agent", agent, ...limits];
}

/** Through the OpenAI-compatible back end. */
export function fastRlm(
  name = "fast-rlm",
  envIn: (folder: string) => Record<string, string> = () => ({}),
): Contestant {
  return {
    name,
    dialect,
    launch: ({ url, input, folder }) => ({
      argv: ourCommand("scripted", input),
      env: { RLM_MODEL_BASE_URL: `${url}/v1`, ...envIn(folder) },
    }),
  };
}

export const FIRST_RUNS = [
  fastRlm("no snapshot", (folder) => ({ XDG_CACHE_HOME: folder })),
  fastRlm("no snapshot, nothing compiled", (folder) => {
    symlinkSync(join(Deno.env.get("DENO_DIR")!, "npm"), join(folder, "npm"));
    return { XDG_CACHE_HOME: folder, DENO_DIR: folder };
  }),
];

export function throughCli(cli: keyof typeof CLI_SETUPS, { warm }: { warm: boolean }): Contestant {
  const agent = `cli:${cli}?model=${CLI_SETUPS[cli].model}${warm ? "" : "&warm=false"}`;
  return {
    name: `${cli}, ${warm ? "warm" : "fresh"}`,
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

/** Runs `code` with no model and no sandbox, in the place of a run on the same input. */
export function nativePython(code: (path: string) => string): Contestant {
  // A version manager's shim would add its own time.
  const python = outputOf(["python3", "-c", "import sys; print(sys.executable)"]);
  return {
    name: outputOf([python, "--version"]),
    dialect,
    launch: ({ input }) => ({ argv: [python, "-c", `${code(input)}\nprint(value)`] }),
  };
}

export const COLD_BOOT: Contestant = {
  name: "Pyodide",
  dialect,
  launch: () => ({ argv: [...DENO_RUN, import.meta.resolve("./boot.ts")] }),
};
