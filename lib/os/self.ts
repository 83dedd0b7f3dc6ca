/**
 * How the program starts itself. It is all that differs between source and a compiled binary.
 * @module
 */

import { dirname, join } from "node:path";

/** Starts the first argument of a process of our own, which goes on to name its folder in `lib/`. */
export const ROLE_FLAG = "--internal=";

/** Where `deno task compile` puts a ready snapshot, and where the binary then finds it. */
export const EMBEDDED_CACHE = join(import.meta.dirname!, "../../dist/cache/fast-rlm");

/**
 * In KB. The default overflows below Python's recursion limit. In a binary the flag reaches every
 * thread, so it has to stay below a worker's 4 MB.
 */
export const STACK_FLAG = "--stack-size=3500";
/**
 * Optimising WebAssembly costs time and memory that short programs never repay. The benchmark's
 * `calls` case slows below this, and `text-500` above it.
 */
export const TIERING_FLAG = "--wasm-tiering-budget=155000000";

/** What Deno needs to find its cache and a binary its unpacked files, and we our cache. */
const INHERITED = ["HOME", "DENO_DIR", "XDG_CACHE_HOME", "XDG_DATA_HOME", "NPM_CONFIG_REGISTRY"];

const SETTINGS: Record<string, string> = {
  DENO_NO_PROMPT: "1",
  DENO_NO_UPDATE_CHECK: "1",
  // A roomy young heap would cost memory too.
  DENO_V8_FLAGS: [STACK_FLAG, TIERING_FLAG, "--max-semi-space-size=2"].join(),
  // Otherwise glibc keeps large buffers after they are freed.
  MALLOC_MMAP_THRESHOLD_: String(2 ** 20),
  NO_COLOR: "1",
  TZ: "UTC",
};

/**
 * Starts `lib/ROLE/main.ts`, with pipes and without the user's environment. From source it runs
 * that module directly, which spares Deno the rest of the module graph. The process is detached,
 * so that Ctrl-C reaches only this one, and has to end itself when its stdin closes.
 */
export function spawnSelf(role: string): Deno.ChildProcess {
  const lib = dirname(import.meta.dirname!);
  const source = ["run", "--quiet", "-A", `--config=${lib}/../deno.json`, `${lib}/${role}/main.ts`];
  const env = { ...SETTINGS };
  for (const name of INHERITED) {
    const value = Deno.env.get(name);
    if (value) env[name] = value;
  }
  const args = [...(Deno.build.standalone ? [] : source), ROLE_FLAG + role];
  return new Deno.Command(Deno.execPath(), {
    cwd: "/",
    args,
    env,
    clearEnv: true,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
    detached: true,
  }).spawn();
}
