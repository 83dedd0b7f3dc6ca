import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { assertAnswer, writeFiles } from "../support/mod.ts";
import { git, runOn, select } from "./support.ts";

Deno.test("a folder holds the files that git would, wherever the rules are written", async () => {
  const paths = ["", "a/", "a/b/", "a/b/a/", "a/c/"].flatMap((at) => [`${at}x.log`, `${at}y.txt`]);
  const pattern = fc.constantFrom(
    ..."*.log y.txt /y.txt b/ /b c a/b b/* **/b/x.log b/a/".split(" "),
  );
  const rule = fc.tuple(fc.constantFrom("", "", "!"), pattern).map((parts) => parts.join(""));
  const list = fc.array(rule, { maxLength: 3 }).map((rules) => rules.join("\n"));
  const lists = fc.record(Object.fromEntries(
    ["rules", ".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"].map((
      at,
    ) => [at, list]),
  ));
  await fc.assert(
    fc.asyncProperty(lists, fc.subarray(paths, { maxLength: 2 }), async (lists, tracked) => {
      let expected;
      function prepare(folder) {
        git(folder, "init");
        git(folder, "config", "core.excludesFile", join(folder, "rules"));
        writeFiles(folder, lists);
        git(folder, "add", "--force", "a/kept", ...tracked);
        expected = git(join(folder, "a"), "ls-files", "--cached", "--others", "--exclude-standard");
      }
      const files = Object.fromEntries([...paths, "a/kept"].map((path) => [path, ""]));
      await using input = await select(files, { paths: ["a"], prepare });
      assert.deepEqual(
        input.names,
        expected.split("\n").filter((name) => !name.endsWith(".gitignore")).sort(),
      );
    }),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("the user's own ignore file counts, and a folder that is named is read although ignored", async () => {
  const files = {
    "r/.gitignore": "build/",
    "r/src/a.py": "",
    "r/src/key.pem": "",
    "r/build/b.js": "",
  };
  function prepare({ dir, home }) {
    writeFiles(dir, files);
    writeFiles(home, { ".config/git/ignore": "*.pem" });
    git(join(dir, "r"), "init");
  }
  const run = await runOn(["r/src", "r/build"], "FINAL(list(context))", { prepare });
  assertAnswer(run, ["build/b.js", "src/a.py"]);
});

Deno.test("selecting a repository's files runs nothing that its config names", async () => {
  let marker;
  function prepare(folder) {
    marker = join(folder, "ran");
    git(folder, "init");
    git(folder, "add", "--force", "a.log");
    git(folder, "config", "core.fsmonitor", `touch '${marker}'; false`);
    git(folder, "ls-files", "--cached", "--ignored", "--exclude-standard");
    // Plain git does run it.
    Deno.removeSync(marker);
  }
  await using input = await select({ ".gitignore": "*.log", "a.log": "", "b.log": "" }, {
    prepare,
  });
  assert.deepEqual([input.names, existsSync(marker)], [["a.log"], false]);
});
