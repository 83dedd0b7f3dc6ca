// Runs main.ts as a user would, in a fresh folder and home, against a scripted loopback model.
import assert from "node:assert/strict";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { Loopback } from "./loopback.ts";
import { cacheFolder } from "../../lib/os/folders.ts";
import { snapshotPath } from "../../lib/sandbox/inside/snapshot.ts";
import { descendantsOf, leftovers } from "./leftovers.ts";
import { isPlain, play } from "./script.ts";
import { scripted, scriptedBackEnd } from "./scripted_agent.ts";

const MAIN = join(import.meta.dirname, "../../main.ts");
const HUNG_MS = 120_000;

const SCRATCH = realpathSync(Deno.makeTempDirSync({ prefix: "rlm-test-" }));
addEventListener("unload", () => rmSync(SCRATCH, { recursive: true, force: true }));

const SHARED_ENV = {
  PATH: Deno.env.get("PATH"),
  DENO_DIR: Deno.env.get("DENO_DIR") ?? join(dirname(cacheFolder()), "deno"),
  NPM_CONFIG_REGISTRY: Deno.env.get("NPM_CONFIG_REGISTRY"),
  // Runs are kept by their folder, so those of two tests do not meet.
  XDG_STATE_HOME: join(SCRATCH, "state"),
  DENO_NO_UPDATE_CHECK: "1",
  LANG: "C.UTF-8",
};

/**
 * Runs to the end. Every option may be left out.
 * - `model`: the script (see `play`) of the root agent, and of any sub-call that has no other.
 * - `ask`, `child`: the scripts of `llm_ask` calls and of child agents.
 * - `files`: the working directory's contents, as text or bytes by path.
 * - `cwd`: a folder to run in, in place of a fresh one.
 * - `config`: keys for the user's config file, which already names the scripted agent.
 * - `env`, `stdin`: an `undefined` variable is unset; with no `stdin`, it is /dev/null.
 * - `prepare({ url, home, dir })`: runs first, and may return `{ env, files }` to add.
 */
export async function fastRlm(args, options) {
  const { finished } = await startFastRlm(args, options);
  return await finished;
}

/** As `fastRlm`, but returns at once with `{ kill(signal), finished, requests, dir, temp }`. */
export async function startFastRlm(args, options = {}) {
  const root = Deno.makeTempDirSync({ dir: SCRATCH });
  const [dir, home, temp] = ["work", "home", "tmp"].map((name) => join(root, name));
  for (const folder of [dir, home, temp]) mkdirSync(folder);

  const pids = new Set();
  const noteProcesses = () => descendantsOf(process.pid).forEach((pid) => pids.add(pid));
  const respond = responder(options);
  const loopback = await Loopback.start((request, signal) => {
    if (pids.size === 0) noteProcesses();
    return respond(request, signal);
  });

  const backEnd = scriptedBackEnd(loopback.url);
  const config = {
    ...backEnd.config,
    primary_agent: scripted("root"),
    sub_agent: options.child ? scripted("sub") : undefined,
    ...options.config,
  };
  writeFiles(home, { ".config/fast-rlm/config.yaml": JSON.stringify(config) });
  const prepared = await options.prepare?.({ url: loopback.url, home, dir });
  writeFiles(dir, { ...options.files, ...prepared?.files });

  const folders = {
    HOME: home,
    TMPDIR: temp,
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_CACHE_HOME: cacheHome(),
  };
  const env = { ...SHARED_ENV, ...folders, ...backEnd.env, ...prepared?.env, ...options.env };
  const process = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", MAIN, ...args],
    cwd: options.cwd ?? dir,
    env: Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined)),
    clearEnv: true,
    stdin: options.stdin === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  // A run that is refused may end before it has read its stdin.
  if (options.stdin !== undefined) {
    new Blob([options.stdin]).stream().pipeTo(process.stdin).catch(() => {});
  }

  async function finish() {
    const hung = setTimeout(() => {
      loopback.errors.push(new Error(`The run had not ended after ${HUNG_MS} ms`));
      process.kill("SIGKILL");
    }, HUNG_MS);
    const output = await process.output();
    clearTimeout(hung);
    const left = await leftovers({ root, temp, pids });
    await loopback[Symbol.asyncDispose]();
    const run = resultOf(output, { dir, home, requests: loopback.requests, leftovers: left });
    if (loopback.errors.length > 0) assert.fail(`${loopback.errors[0].stack}\n${run.stderr}`);
    return run;
  }

  function kill(signal) {
    noteProcesses();
    process.kill(signal);
  }

  return { kill, finished: finish(), requests: loopback.requests, dir, temp };
}

function responder(options) {
  const [model, ask, child] = ["model", "ask", "child"].map((name) => play(options[name], name));
  return (request, signal) => {
    if (options.ask && isPlain(request)) return ask(request, signal);
    if (options.child && request.model === "sub") return child(request, signal);
    return model(request, signal);
  };
}

/** An empty cache, but for what takes long to make: Pyodide's snapshot and the ACP bridges. */
export function cacheHome(folder = Deno.makeTempDirSync({ dir: SCRATCH })) {
  const snapshot = join(SCRATCH, basename(snapshotPath()));
  if (!existsSync(snapshot)) {
    const demo = {
      args: ["run", "-A", MAIN, "demo"],
      env: { TMPDIR: SCRATCH, XDG_STATE_HOME: SCRATCH },
    };
    if (!existsSync(snapshotPath())) new Deno.Command(Deno.execPath(), demo).outputSync();
    copyFileSync(snapshotPath(), snapshot);
  }
  mkdirSync(join(folder, "fast-rlm"), { recursive: true });
  for (const path of [snapshot, join(cacheFolder(), "acp-v1")].filter(existsSync)) {
    symlinkSync(path, join(folder, "fast-rlm", basename(path)));
  }
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

function resultOf({ code, stdout, stderr }, facts) {
  return {
    ...facts,
    code,
    stdout: new TextDecoder().decode(stdout),
    stderr: new TextDecoder().decode(stderr),
    /** Stdout, parsed. */
    get json() {
      assert.notEqual(this.stdout, "", `Stdout is empty. Stderr:\n${this.stderr}`);
      return JSON.parse(this.stdout);
    },
    /** The path of the one log under the working directory. */
    get logFile() {
      const names = readdirSync(this.dir, { recursive: true });
      const logs = names.filter((name) => /_\d{4}-[^/]*Z\.jsonl$/.test(name));
      assert.equal(logs.length, 1, `Expected one log among ${names}. Stderr:\n${this.stderr}`);
      return join(this.dir, logs[0]);
    },
    /** Its lines, parsed. */
    get log() {
      return readFileSync(this.logFile, "utf8").trimEnd().split("\n").map((line) =>
        JSON.parse(line)
      );
    },
  };
}
