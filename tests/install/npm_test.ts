// `deno task test` fills the npm cache that these install from.
import assert from "node:assert/strict";
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import config from "../../deno.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { assertExit, assertMentions, offlineTest, writeFiles } from "../support/mod.ts";
import {
  assertInstalled,
  assertMainJob,
  newUser,
  readOnly,
  ROOT,
  sharedCaches,
  stopAndGoOn,
  succeed,
  SYSTEM_PATH,
} from "./support.ts";

const INSTALL = ["npm", "install", "--offline", "--ignore-scripts", "--no-audit", "--no-fund"];

async function pack(user) {
  return join(user.root, await succeed(["npm", "pack", "--silent", ROOT], { cwd: user.root }));
}

async function installGlobally(user, source) {
  const prefix = join(user.home, ".local");
  await succeed([...INSTALL, "--global", "--prefix", prefix, source], { cwd: user.root });
  user.env.PATH = `${prefix}/bin:${SYSTEM_PATH}`;
}

/** The working tree, as a repository of its own. */
async function gitUrl() {
  const cwd = Deno.makeTempDirSync();
  const names = await succeed(["git", "ls-files", "-co", "--exclude-standard"], { cwd: ROOT });
  for (const name of names.split("\n").filter((name) => existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, name), join(cwd, name));
  }
  const commit = "git -c user.name=test -c user.email=test@localhost commit -m test";
  await succeed(["sh", "-c", `git init && git add . && ${commit}`], { cwd });
  return `git+${pathToFileURL(cwd)}`;
}

offlineTest("installed from the tarball, it works, even with a read-only home", async (t) => {
  await using user = await newUser();
  await installGlobally(user, await pack(user));

  await t.step("a read-only home leaves the temp folder, for the snapshot too", async () => {
    await assertMainJob(user, [...readOnly(user.home), "fast-rlm"]);
    const cache = join(user.temp, `fast-rlm-cache-${Deno.uid()}/fast-rlm`);
    assertMentions(readdirSync(cache).join(), ".snapshot");
    assert.deepEqual(readdirSync(user.home), [".local"]);
  });
  await t.step("a link in the place of that temp folder is refused", async () => {
    const TMPDIR = join(user.root, "shared");
    mkdirSync(TMPDIR);
    symlinkSync(user.dir, join(TMPDIR, `fast-rlm-cache-${Deno.uid()}`));
    const run = await user.run([...readOnly(user.home), "fast-rlm", "--version"], { TMPDIR });
    assertExit(run, 2);
    assertMentions(run.stderr, "XDG_CACHE_HOME");
  });
  await t.step("first runs may start together, and exit codes come through", async () => {
    const runs = await Promise.all(
      ["--version", "--version", "--wrong"].map((flag) => user.run(["fast-rlm", flag])),
    );
    const version = [0, `${config.version}\n`];
    assert.deepEqual(runs.map(({ code, stdout }) => [code, stdout]), [version, version, [2, ""]]);
  });
  await t.step("both commands run, and a stopped run goes on", () => assertInstalled(user));
});

offlineTest("installed from a git URL, it works", async () => {
  await using user = await newUser();
  await installGlobally(user, await gitUrl());
  await assertInstalled(user);
});

offlineTest("as a project's dependency, it prints a command that works without npx", async () => {
  await using user = await newUser();
  writeFiles(user.dir, { "package.json": "{}" });
  await succeed([...INSTALL, await pack(user)], { cwd: user.dir });
  const env = { PATH: `${user.dir}/node_modules/.bin:${SYSTEM_PATH}` };
  await stopAndGoOn(user, ["fast-rlm"], { signal: "SIGINT", code: 130, env });
});

Deno.test("from a checkout, the printed command passes over another program of our name", async () => {
  await using user = await newUser();
  writeFiles(user.home, { "bin/fast-rlm": "#!/bin/sh\nexit 9" });
  chmodSync(join(user.home, "bin/fast-rlm"), 0o755);
  Object.assign(user.env, sharedCaches(), { PATH: `${user.home}/bin:${SYSTEM_PATH}` });
  await stopAndGoOn(user, [Deno.execPath(), "run", "-A", join(ROOT, "main.ts")]);
});

Deno.test("the npm package has the program's version, and the Deno that the tests ran on", () => {
  assert.equal(manifest.version, config.version);
  assert.deepEqual(
    new Set(Object.values(manifest.optionalDependencies)),
    new Set([Deno.version.deno]),
  );
});
