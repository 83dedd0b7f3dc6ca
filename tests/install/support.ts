// A user's machine for an installed fast-rlm: an empty home, and neither Deno nor Node on PATH.
import assert from "node:assert/strict";
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Loopback } from "../support/loopback.ts";
import { samplePdf } from "../support/documents.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  hang,
  play,
  repl,
  writeFiles,
} from "../support/mod.ts";

export const ROOT = realpathSync(join(import.meta.dirname, "../.."));
export const SYSTEM_PATH = "/usr/bin:/bin";

/** Goes before a command. File modes would not stop root, so it takes a mount. */
export function readOnly(folder) {
  return ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', folder];
}

export function start([command, ...args], options) {
  const streams = { stdin: "null", stdout: "piped", stderr: "piped" };
  return new Deno.Command(command, { args, ...streams, ...options }).spawn();
}

export async function finish(process) {
  const { code, stdout, stderr } = await process.output();
  return { code, stdout: await new Blob([stdout]).text(), stderr: await new Blob([stderr]).text() };
}

/** Runs a command of the installer's, in the tests' own environment. */
export async function succeed(argv, options) {
  const run = await finish(start(argv, options));
  assertExit(run, 0);
  return run.stdout.trim();
}

/** `user.model` is the model's script, and may be replaced. The paths hold a space. */
export async function newUser() {
  const root = realpathSync(Deno.makeTempDirSync({ prefix: "a user-" }));
  const [home, dir, temp] = ["home", "work", "tmp"].map((name) => join(root, name));
  for (const folder of [home, dir, temp]) mkdirSync(folder);
  const loopback = await Loopback.start((request, signal) =>
    play(user.model, "model")(request, signal)
  );
  const user = {
    root,
    home,
    dir,
    temp,
    loopback,
    env: { HOME: home, TMPDIR: temp, PATH: SYSTEM_PATH, RLM_MODEL_BASE_URL: `${loopback.url}/v1` },
    start: (argv, env) => start(argv, { cwd: dir, clearEnv: true, env: { ...user.env, ...env } }),
    run: (argv, env) => finish(user.start(argv, env)),
    async [Symbol.asyncDispose]() {
      await loopback[Symbol.asyncDispose]();
      rmSync(root, { recursive: true });
    },
  };
  return user;
}

/** Takes every worker, every engine, the time zones, a lazily loaded package and Python's whole stack. */
export async function assertMainJob(user, command) {
  writeFiles(user.dir, { "lease.pdf": samplePdf(["It renews in May."]) });
  user.model = repl(`import datetime, zoneinfo
class Endless:
    def __repr__(self): return repr(Endless())
try: repr(Endless())
except RecursionError: pass
offset = datetime.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")).strftime("%z")
[found] = sql("SELECT page + 1 AS next FROM hits", hits=search("renews"))
picture = open(chart("a", {"data": {"values": [found]}, "mark": "point"})).read()
FINAL(f"{'renews in May' in context} {offset} {found['next']} {picture[:4]}")`);
  const flags = ["--input-file", "lease.pdf", "--output-schema", '{"type": "string"}'];
  assertAnswer(
    await user.run([...command, "When?", ...flags, "--primary-agent", "root"]),
    "True +0200 2 <svg",
  );
}

/** Signals a run, and pastes the command that it prints into a shell. Gives that command. */
export async function stopAndGoOn(user, command, { signal = "SIGTERM", code = 143, env } = {}) {
  const process = user.start([...command, "q", "--primary-agent", "root"], env);
  user.model = (_request, aborted) => {
    process.kill(signal);
    return hang(aborted);
  };
  const stopped = await finish(process);
  assertExit(stopped, code);
  const [, line] = stopped.stderr.match(/^To go on: (.*)$/m);
  user.model = repl("FINAL('resumed')");
  assertAnswer(await user.run(["sh", "-c", line]), "resumed");
  return line;
}

/** For a user whose PATH leads to both commands. */
export async function assertInstalled(user) {
  await assertMainJob(user, ["fast-rlm"]);
  const stats = await user.run(["fast-rlm-log", "--stats"]);
  assertExit(stats, 0);
  assertMentions(stats.stdout, "answered");
  assert.match(await stopAndGoOn(user, ["fast-rlm"]), /^fast-rlm resume /);
}

/** What a run from the checkout needs of the tests' environment. */
export function sharedCaches() {
  const names = ["DENO_DIR", "XDG_CACHE_HOME", "NPM_CONFIG_REGISTRY", "DENO_NO_UPDATE_CHECK"];
  return Object.fromEntries(names.map((name) => [name, Deno.env.get(name)]));
}
