/**
 * Runs a command with a temp home, the real agent CLIs and no network but loopback, because those
 * CLIs call their vendors as they start. All that the command needs is fetched first.
 * @module
 */

import { delimiter, dirname, join } from "node:path";
import { cacheFolder } from "../lib/os/folders.ts";
import { type Argv, mustRun, outputOf, run } from "./commands.ts";
import { denoDir, fetchWheels, fillNpmCache } from "./packages.ts";
import { installClis } from "./test_clis.ts";

const DENO = Deno.execPath();
const CACHE = join(cacheFolder(), "tests");
const NPM_CACHE = join(CACHE, "npm");

/** Goes before a command, to give it a network of its own. */
const OFFLINE: Argv = [
  "unshare",
  "--net",
  ...(Deno.uid() === 0 ? [] : ["--map-root-user"]),
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  "sh",
];

/** Gives the command's exit code. */
export async function runOffline(command: Argv): Promise<number> {
  const isolated = await run([...OFFLINE, "true"]).catch(() => 1) === 0;
  if (!isolated) {
    console.error(
      "Cannot make a loopback-only network, so the real agent CLIs will not be run. " +
        "That takes Linux with unshare, ip and user namespaces.",
    );
  }

  // Deno files packages under their registry's name, which a temp home would otherwise change.
  const packages = {
    DENO_DIR: denoDir(),
    NPM_CONFIG_REGISTRY: outputOf(["npm", "config", "get", "registry"]),
  };
  await mustRun([DENO, "install", "--frozen"], { env: packages });
  const clis = isolated ? [await installClis(CACHE)] : [];

  if (isolated) {
    const env = { ...packages, XDG_CACHE_HOME: CACHE };
    await mustRun([DENO, "run", "-A", "main.ts", "acp", "install"], { env, stdout: "null" });
    await fillNpmCache(NPM_CACHE);
  }

  const home = await Deno.makeTempDir({ prefix: "rlm-tests-" });
  const env = {
    ...packages,
    PATH: [...clis, dirname(DENO), Deno.env.get("PATH")].join(delimiter),
    HOME: home,
    TMPDIR: home,
    XDG_CACHE_HOME: CACHE,
    NPM_CONFIG_CACHE: NPM_CACHE,
    NPM_CONFIG_UPDATE_NOTIFIER: "false",
    PIP_NO_INDEX: "1",
    PIP_FIND_LINKS: isolated ? await fetchWheels(CACHE) : "",
    LANG: "C.UTF-8",
    DENO_NO_UPDATE_CHECK: "1",
    CI: Deno.env.get("CI") ?? "",
    ...(Deno.stdout.isTerminal() ? {} : { NO_COLOR: "1" }),
  };

  // Ctrl-C reaches the command too; this process stays to remove the home.
  Deno.addSignalListener("SIGINT", () => {});
  const code = await run(isolated ? [...OFFLINE, ...command] : command, { env, clearEnv: true });
  await Deno.remove(home, { recursive: true });
  return code;
}

export function isOffline(): boolean {
  return Deno.networkInterfaces().every(({ address }) => /^(127\.|::1$)/.test(address));
}
