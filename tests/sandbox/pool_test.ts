import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SandboxError } from "../../lib/core/errors.ts";
import { finalOf, start, tempFolder } from "./harness.ts";

Deno.test("a reused sandbox shows nothing of its last agent", async () => {
  await using run = start();
  const state = `
import asyncio, json, os, random
FINAL([random.random(), list({"a", "b", "c", "d"}), "x" in globals(), hasattr(json, "x"), os.listdir("/tmp"),
  os.getcwd(), os.environ.get("X"), len(asyncio.all_tasks()), os.open("/dev/null", os.O_RDONLY)])`;
  const litter = `
x = json.x = os.environ["X"] = "left"
os.mkdir("d"); os.chdir("d"); f = open("f", "w"); os.close(0)
asyncio.create_task(asyncio.sleep(99)); big = bytes(20 << 20)`;
  const seen = [];
  for (const seed of ["a", "a", "a", "b"]) {
    await using child = run.child("text:", seed);
    seen.push(await finalOf(child, state));
    assert.equal((await child.execute(litter)).failed, false);
  }
  assert.deepEqual(seen[0].slice(2, 8), [false, false, ["work", ".output"], "/tmp/work", null, 1]);
  assert.deepEqual(seen[1], seen[0]);
  assert.deepEqual(seen[2], seen[0]);
  assert.notEqual(seen[3][0], seen[0][0]);
});

Deno.test("closing a REPL or the pool rejects what is running or waiting", async () => {
  const asked = Promise.withResolvers();
  const run = start({ host: () => new Promise(asked.resolve) });
  const running = assert.rejects(run.root.execute("await llm_ask('?')"), SandboxError);
  await asked.promise;
  const child = run.child();
  await Promise.all([
    assert.rejects(child.execute("1"), SandboxError),
    child[Symbol.asyncDispose](),
  ]);
  const waiting = assert.rejects(run.child().execute("1"), SandboxError);
  await Promise.all([run[Symbol.asyncDispose](), running, waiting]);
  await assert.rejects(run.root.execute("1"), SandboxError);
});

/** Runs a script beside a hostile deno.json, with its own cache folder. */
function spawnHost(folder, code, env = {}) {
  folder.write("deno.json", '{"imports": {"pyodide": "./missing.js"}, "nodeModulesDir": "manual"}');
  folder.write("package.json", "{");
  const harness = `import { start } from "${import.meta.resolve("./harness.ts")}";\n`;
  const config = join(import.meta.dirname, "../../deno.json");
  return new Deno.Command(Deno.execPath(), {
    args: ["run", "--allow-all", "--config", config, folder.write("host.ts", harness + code)],
    cwd: folder.path,
    env,
    stdout: "piped",
    stderr: "piped",
  }).spawn();
}

Deno.test("a sandbox that is stuck in C ends when its host is killed", async () => {
  using folder = tempFolder();
  const host = spawnHost(
    folder,
    `
const { spawn } = Deno.Command.prototype;
let pid;
Deno.Command.prototype.spawn = function () { const child = spawn.call(this); pid = child.pid; return child; };
const host = () => { console.log(pid); Deno.kill(Deno.pid, "SIGKILL"); };
await start({ host }).root.execute("import asyncio; asyncio.get_event_loop().request({'type': 'ask'}); sum(range(10**12))");`,
  );
  const pid = new TextDecoder().decode((await host.output()).stdout).match(/\d{3,}/)[0];
  const isRunning = () => {
    const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", pid] }).outputSync();
    return /^[^Z]/.test(new TextDecoder().decode(stdout).trim());
  };
  for (let tries = 0; tries < 100 && isRunning(); tries++) await sleep(50);
  assert.equal(isRunning(), false);
});

Deno.test("a sandbox that fails to start costs no waiting agent its turn", async () => {
  await using run = start();
  await run.root.look();
  const { spawn } = Deno.Command.prototype;
  let failures = 2;
  Deno.Command.prototype.spawn = function () {
    if (failures-- > 0) throw new Error("out of memory");
    return spawn.call(this);
  };
  try {
    const answers = ["a", "b"].map(async (name) => {
      await using child = run.child(`text:${name}`);
      return (await child.execute("FINAL(context)")).final;
    });
    assert.deepEqual(await Promise.all(answers), ['"a"', '"b"']);
  } finally {
    Deno.Command.prototype.spawn = spawn;
  }
});

Deno.test("the snapshot is made, remade when damaged, and not needed", async () => {
  using folder = tempFolder();
  const info = await new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).output();
  const DENO_DIR = JSON.parse(new TextDecoder().decode(info.stdout)).denoDir;
  async function runWithCache(XDG_CACHE_HOME) {
    const code =
      "await using run = start();\nconsole.log((await run.root.execute('FINAL(context)')).final);";
    const { stdout, stderr } = await spawnHost(folder, code, { DENO_DIR, XDG_CACHE_HOME }).output();
    assert.deepEqual([stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)), [
      '"hello"\n',
      "",
    ]);
  }
  await Promise.all([runWithCache(folder.path), runWithCache(folder.write("not-a-folder", ""))]);
  const [{ name }] = Deno.readDirSync(join(folder.path, "fast-rlm"));
  const snapshot = join(folder.path, "fast-rlm", name);
  const damaged = Deno.readFileSync(snapshot).fill(7, 1e6, 2e6);
  Deno.writeFileSync(snapshot, damaged);
  await runWithCache(folder.path);
  assert.notEqual(Buffer.compare(Deno.readFileSync(snapshot), damaged), 0);
});

Deno.test("an interpreter that cannot start is an error with its cause", async () => {
  using folder = tempFolder();
  const host = spawnHost(
    folder,
    `
Deno.execPath = () => "${folder.path}/no-deno";
await using run = start();
await run.root.execute("1").catch((error) => console.log(String(error)));`,
  );
  const { stdout } = await host.output();
  assert.match(new TextDecoder().decode(stdout), /^SandboxError: Cannot start .*no-deno/);
});
