import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { offlineTest } from "../support/mod.ts";
import { assertInstalled, newUser, ROOT, sharedCaches, succeed, SYSTEM_PATH } from "./support.ts";

offlineTest("installed by Deno from a checkout, it works", async () => {
  await using user = await newUser();
  const DENO_INSTALL_ROOT = join(user.home, ".deno");
  await succeed([Deno.execPath(), "task", "install-global"], {
    cwd: ROOT,
    env: { DENO_INSTALL_ROOT },
  });
  // Deno's scripts look for it on PATH.
  const PATH = [`${DENO_INSTALL_ROOT}/bin`, dirname(Deno.execPath()), SYSTEM_PATH].join(":");
  Object.assign(user.env, sharedCaches(), { PATH });
  await assertInstalled(user);
  const versionsIn = (folder) =>
    Object.keys(JSON.parse(readFileSync(join(folder, "deno.lock"))).npm);
  assert.deepEqual(versionsIn(join(DENO_INSTALL_ROOT, "bin/.fast-rlm")), versionsIn(ROOT));
});
