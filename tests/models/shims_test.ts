import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  assertAnswer,
  assertMentions,
  assertRefused,
  fastRlm,
  writeFiles,
} from "../support/mod.ts";
import { codex, runFake } from "./fake_cli.ts";

/** As the real managers do, this one finds nothing once HOME is another. */
const MANAGER = `#!/bin/sh
[ -d "$HOME/installs" ] || exit 1
if [ "$1" = which ]; then echo "$HOME/installs/$2"; else exec "$HOME/installs/\${0##*/}" "$@"; fi`;

for (const [manager, shims] of [["mise", "data/shims"], ["asdf", ".asdf/shims"]]) {
  Deno.test(`codex runs when it and its node are behind ${manager}`, async () => {
    function prepare({ home }) {
      const programs = {
        [`bin/${manager}`]: MANAGER,
        "installs/node": '#!/bin/sh\nexec sh "$@"',
        "installs/codex": `#!/usr/bin/env node
case $1 in --version) echo 99.0.0; exit;; debug) exit 1;; esac\n${codex.script}`,
      };
      writeFiles(home, programs);
      for (const name of Object.keys(programs)) chmodSync(join(home, name), 0o755);
      mkdirSync(join(home, shims), { recursive: true });
      for (const name of ["node", "codex"]) {
        symlinkSync(join(home, "bin", manager), join(home, shims, name));
      }
      return { env: { PATH: `${home}/${shims}:${home}/bin:/usr/bin:/bin` } };
    }
    assertAnswer(await fastRlm(["Go", "-m", codex.agent], { prepare }), "done");
    // The stand-in asks no model, so it fails this check, but with its own answer.
    const checked = await fastRlm(["verify", "codex", "--offline"], { prepare });
    assertMentions(checked.stdout, 'it answered "done"');
  });
}

Deno.test("a wrapper that needs the user's home is not called ready", async () => {
  const wrapped = { ...codex, version: '$(cat "$HOME/version")', home: { version: "99.0.0" } };
  const run = await runFake(wrapped);
  assertRefused(run, "private home", "FAST_RLM_CODEX_BIN");
  const env = { HOME: run.home, FAST_RLM_CODEX_BIN: join(run.home, "bin/codex") };
  const { stdout } = await fastRlm(["providers"], { env: { ...env, PATH: "/usr/bin:/bin" } });
  assertMentions(stdout, /^cli:codex +not ready.*\n.*private home/m);
});
