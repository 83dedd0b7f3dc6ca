import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { assertAnswer, assertMentions, lastText, repl, writeFiles } from "../support/mod.ts";
import { git, runOn } from "./support.ts";

function commit(folder, message, files) {
  writeFiles(folder, files);
  git(folder, "add", "--all");
  git(folder, "commit", "--message", message);
}

function prepare({ dir }) {
  const folder = join(dir, "r");
  writeFiles(folder, { "src/é a.py": "" });
  git(folder, "init");
  commit(folder, "Start\n\nWith a body", { "src/é a.py": "one\n", "src/b/secret": "PRIVATE\n" });
  commit(folder, "Change keys", { "keys.txt": "PRIVATE\n" });
  Deno.removeSync(join(folder, "src/b"), { recursive: true });
  commit(folder, "Fix bug 12", {
    "src/é a.py": "two\n",
    "src/b": "b\n",
    "keys.txt": "PRIVATE 2\n",
  });
}

Deno.test("history gives the commits of the selected files, and nothing of any other", async () => {
  const code = `
brief = lambda commits: [[c["message"], c["files"]] for c in commits]
assert "PRIVATE" not in str(history(patch=True)) and "keys" not in str(history(patch=True))
assert len(history(since="2001-01-01")) == len(history(since="2 weeks ago")) == 2
assert history(since="2099-01-01") == []
[last] = history("*.py", patch=True, limit=1)
FINAL([brief(history()), brief(history("b")), brief(await history(grep=r"BUG \\d")),
  last["author"], last["patch"].splitlines()[-2:]])`;
  const run = await runOn(["r/src"], code, { prepare });
  const fix = ["Fix bug 12", ["b", "é a.py"]];
  assertAnswer(run, [
    [fix, ["Start\n\nWith a body", ["é a.py"]]],
    [["Fix bug 12", ["b"]]],
    [fix],
    "Ada <ada@example.org>",
    ["-one", "+two"],
  ]);
  assertMentions(run.requests[0].system, "history(");
});

Deno.test("history runs nothing that the repository's config names", async () => {
  let marker;
  const run = await runOn(["r"], "FINAL(history('src', patch=True)[0]['patch'].count('+two'))", {
    prepare(context) {
      prepare(context);
      const folder = join(context.dir, "r");
      marker = join(context.dir, "ran");
      writeFiles(folder, { ".git/info/attributes": "* diff=x" });
      for (const key of ["diff.x.textconv", "diff.external", "core.fsmonitor", "core.pager"]) {
        git(folder, "config", key, `touch '${marker}'; true`);
      }
      // Plain git does run it.
      git(folder, "log", "--patch");
      Deno.removeSync(marker);
    },
  });
  assertAnswer(run, 1);
  assert.equal(existsSync(marker), false);
});

Deno.test("history says when a clone is shallow, a date is unclear or there is no repository", async () => {
  const shallow = await runOn(["c"], "", {
    model: [repl("history(); history(since='last spring')"), repl("FINAL(len(history()))")],
    prepare(context) {
      prepare(context);
      git(context.dir, "clone", "--depth=1", `file://${context.dir}/r`, "c");
    },
  });
  assertAnswer(shallow, 1);
  assertMentions(lastText(shallow.requests[1]), "shallow", "since must be like");

  const model = [repl("history()"), repl("FINAL(1)")];
  const plain = await runOn(["in"], "", { files: { "in/a.txt": "" }, model });
  assertMentions(lastText(plain.requests[1]), "not in a git repository");
  assert.doesNotMatch(plain.requests[0].system, /history\(/);
});

Deno.test("the model is told where a renaming cuts a file's history short", async () => {
  function renamed({ dir }) {
    prepare({ dir });
    git(join(dir, "r"), "mv", "keys.txt", "src/new.txt");
    git(join(dir, "r"), "commit", "--message", "Move");
  }
  const model = [repl("history('*.py')"), repl("history('new.txt', grep='Fix')"), repl("FINAL(1)")];
  const run = await runOn(["r/src"], "", { prepare: renamed, model });
  assert.doesNotMatch(lastText(run.requests[1]), /renaming/);
  assertMentions(lastText(run.requests[2]), "before the renaming of new.txt");
});
