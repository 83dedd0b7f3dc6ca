import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { selectInput } from "../../lib/files/select/select.ts";
import { tempFolder } from "../sandbox/harness.ts";
import {
  assertAnswer,
  assertBestEffort,
  assertMentions,
  assertRefused,
  lastText,
  repl,
  writeFiles,
} from "../support/mod.ts";
import { runOn, zipOf } from "./support.ts";

const LOG = "run_2026-08-13T21-38-34-232Z";
const REPOSITORY = {
  "secret.txt": "outside",
  "repo/.env": "KEY=1",
  "repo/.gitignore": "\ufeffbuild/\r\n*.tmp\r\n",
  "repo/a.py": "a",
  "repo/build/out.js": "built",
  "repo/src/.gitignore": "!keep.tmp",
  "repo/src/keep.tmp": "kept",
  "repo/src/drop2.tmp": "dropped",
  "repo/src/é b.py": "b",
  "repo/logs/app.log": "log",
  [`repo/logs/${LOG}.jsonl`]: "{}",
  [`repo/logs/${LOG}.transcripts/a.jsonl`]: "{}",
};
const LINKS = { "out": "../secret.txt", "env": ".env", "loop": ".", "alias": "a.py", "gone": "no" };

function addLinks({ dir }) {
  mkdirSync(join(dir, "repo"), { recursive: true });
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, join(dir, "repo", name));
}

const ON_DISK = `
from pathlib import Path
on_disk = {str(p.relative_to("/input")): p.read_text() for p in Path("/input").rglob("*") if p.is_file()}
assert on_disk == dict(context)
FINAL(on_disk)`;

Deno.test("a folder gives its files and no others, and both sides hear what was left out", async () => {
  const run = await runOn(["repo"], ON_DISK, { files: REPOSITORY, prepare: addLinks });
  assertAnswer(run, {
    "a.py": "a",
    "alias": "a",
    "logs/app.log": "log",
    "src/keep.tmp": "kept",
    "src/é b.py": "b",
  });
  for (const text of [run.stderr, run.look]) {
    assertMentions(
      text,
      "3 hidden",
      "2 ignored by git",
      "3 linked",
      "2 written",
      "1 unreadable",
    );
  }
  assertMentions(run.stderr, /gone is left out/, "--hidden");
});

Deno.test("files, folders, globs and flags select what they say", async () => {
  using folder = tempFolder();
  addLinks({ dir: folder.path });
  writeFiles(folder.path, {
    ...REPOSITORY,
    "Old (2024)/[a].txt": "",
    "z.zip": zipOf({ "m.txt": "" }),
  });
  using temp = tempFolder();
  const select = (paths, { within, ...settings } = {}) =>
    selectInput({
      paths,
      cwd: folder.path,
      within,
      settings,
      folder: temp.path,
      notify() {},
      progress() {},
      signal: AbortSignal.timeout(60_000),
    });
  const names = async (...args) => (await select(...args)).files.map(({ name }) => name);

  assert.deepEqual(await names(["repo/.env"]), [".env"]);
  assert.deepEqual(await names(["repo/src", "./repo/a.py", "repo/a.py"]), [
    "a.py",
    "src/drop2.tmp",
    "src/keep.tmp",
    "src/é b.py",
  ]);
  assert.deepEqual(await names(["repo/**/*.{js,py}"]), ["a.py", "build/out.js", "src/é b.py"]);
  assert.deepEqual(await names(["repo/*"]), ["a.py", "alias"]);
  assert.deepEqual(await names(["Old (2024)/*"]), ["[a].txt"]);
  assert.deepEqual(await names(["Old (2024)/[a].txt"]), ["[a].txt"]);
  assert.deepEqual(await names(["z.zip", "secret.txt"]), ["secret.txt", "z.zip/m.txt"]);
  assert.deepEqual((await select(["z.zip"])).sources.map(({ name }) => name), ["z.zip"]);
  const hidden = await names(["repo"], { hidden: true });
  assert.deepEqual([hidden.includes(".env"), hidden.includes("build/out.js")], [true, false]);
  const ignored = await names(["repo"], { no_ignore: true });
  assert.deepEqual([ignored.includes(".env"), ignored.includes("build/out.js")], [false, true]);

  const within = [join(folder.path, "repo")];
  assert.deepEqual(await names(["repo/a.py"], { within }), ["a.py"]);
  for (const path of ["secret.txt", "repo/out", "repo/..", "*.txt", "repo/../z.zip"]) {
    await assert.rejects(select([path], { within }), /UsageError.*outside/, path);
  }
  await assert.rejects(select(["repo"], { encoding: "klingon" }), /UsageError: --encoding klingon/);
  mkdirSync(join(folder.path, "d/".repeat(102)), { recursive: true });
  await assert.rejects(select(["d"]), /UsageError.*limit of 100/);
});

Deno.test("an empty selection is refused, with the way out", async () => {
  const files = { "in/.env": "" };
  assertRefused(await runOn(["in"], "", { files }), "no file", "--hidden");
  assertRefused(await runOn(["in/*.log"], "", { files }), "matches no file");
  assertRefused(await runOn(["-"], "", { stdin: "" }), "stdin");
});

Deno.test("stdin can be one input among several", async () => {
  const run = await runOn(["-", "a.txt"], ON_DISK, { stdin: "piped", files: { "a.txt": "a" } });
  assertAnswer(run, { "a.txt": "a", "stdin": "piped" });
});

Deno.test("a named pipe is read like a file", async () => {
  using folder = tempFolder();
  const pipe = join(folder.path, "rows.jsonl");
  await new Deno.Command("mkfifo", { args: [pipe] }).output();
  const [run] = await Promise.all([
    runOn([pipe], "FINAL(context)"),
    Deno.writeTextFile(pipe, "1\n2"),
  ]);
  assertAnswer(run, [1, 2]);
});

Deno.test("a zip is read like a folder, and a bad member is reported and left out", async () => {
  const members = {
    "d/é.txt": "a",
    ".env": "",
    "__MACOSX/x": "",
    "../up.txt": "",
    "bad.txt": "intact",
  };
  const zip = Buffer.from(zipOf(members, { level: 0 }));
  zip.write("broken", zip.indexOf("intact"));
  const run = await runOn(["A.ZIP"], ON_DISK, { files: { "A.ZIP": zip } });
  assertBestEffort(run, { "d/é.txt": "a" });
  assertMentions(run.stderr, /up\.txt.*outside/, /bad\.txt.*damaged/, "2 hidden");
});

Deno.test("a zip that would unpack past the limit is refused unopened", async () => {
  const zip = Buffer.from(zipOf({ "a.txt": "0".repeat(1000) }));
  zip.writeUInt32LE(2e9, zip.indexOf("PK\x01\x02") + 24);
  assertRefused(await runOn(["a.zip"], "", { files: { "a.zip": zip } }), "limit of 1,000 MB");
});

Deno.test("a child gets part of a folder, or a path, by name alone", async () => {
  const files = {
    "in/src/a.py": "# a\n" + "needle".repeat(9999),
    "in/src/b.yaml": "b: 1",
    "in/c.md": "c",
  };
  const code = `
from pathlib import Path
assert [list(context.select(p)) for p in ("*.py", "src", ["c.md"])] == [["src/a.py"], ["src/a.py", "src/b.yaml"], ["c.md"]]
FINAL([await llm_query(context.select("src/**")), await llm_query(Path("/input/c.md"))])`;
  const child = [
    repl("FINAL([len(context['src/a.py']), context['src/b.yaml'], len(context)])"),
    repl("FINAL(context.read_text())"),
  ];
  const run = await runOn(["in"], code, { files, child });
  assertAnswer(run, [[59998, { b: 1 }, 2], "c"]);
  assertMentions(lastText(run.requests[1]), "mapping of 2 files", "src/b.yaml");
  assert.doesNotMatch(JSON.stringify(run.log), /needle/);
});

Deno.test("thousands of files read correctly in any order, behind a small first look", async () => {
  const files = Object.fromEntries(
    Array.from(
      { length: 2000 },
      (_, n) => [`in/part-${n % 40}/${n}.txt`, `${n},`.repeat(n % 500 ? n % 7 : 300_000)],
    ),
  );
  const code = `
import random
names = list(context)
expected = lambda n: f"{n}," * (n % 7 if n % 500 else 300_000)
order = names + names[::-1] + random.sample(names, 500)
FINAL([[n for n in order if context[n] != expected(int(n[:-4].split("/")[1]))], len(repr(context)) < 200])`;
  const run = await runOn(["in"], code, { files });
  assertAnswer(run, [[], true]);
  assertMentions(run.look, "part-0/0.txt … part-39/1999.txt (2,000 files)");
  assert.ok(run.requests[0].bytes <= 5000, `${run.requests[0].bytes} bytes`);
});

Deno.test("a relative name opens an input, and new files can be made beside it but not over it", async () => {
  const files = { "in/src/main.go": "go", "in/a.txt": "a" };
  const code = `
import glob, os, shutil
from pathlib import Path
Path("new.txt").write_text("new")
shutil.copy("a.txt", "/tmp/a.txt")
refused = 0
for change in (lambda: open("a.txt", "w"), lambda: os.remove("a.txt"), lambda: os.replace("new.txt", "a.txt"), lambda: shutil.rmtree("src")):
    try: change()
    except OSError: refused += 1
FINAL([open("src/main.go").read(), glob.glob("**/*.go", recursive=True), sorted(map(str, Path().rglob("*.*"))),
  refused, open("a.txt").read(), await llm_query(Path("src/main.go"))])`;
  const child = repl("import os\nFINAL([context.read_text(), sorted(os.listdir())])");
  assertAnswer(await runOn(["in"], code, { files, child }), [
    "go",
    ["src/main.go"],
    ["a.txt", "new.txt", "src/main.go"],
    4,
    "a",
    ["go", ["a.txt", "src"]],
  ]);
});

Deno.test("stdout that is redirected into an input folder is not read back", async () => {
  using folder = tempFolder();
  writeFiles(folder.path, { "a.txt": "a" });
  const main = join(import.meta.dirname, "../../main.ts");
  const args = ["-c", '"$0" run -A "$1" show . >list.txt', Deno.execPath(), main];
  await new Deno.Command("sh", { args, cwd: folder.path }).output();
  assert.equal(Deno.readTextFileSync(join(folder.path, "list.txt")), "a.txt\n");
});
