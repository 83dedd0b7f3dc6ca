import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync } from "node:zlib";
import {
  assertExit,
  assertMentions,
  fastRlm,
  hang,
  lastText,
  repl,
  startFastRlm,
} from "../support/mod.ts";

const read = (path) => readFileSync(path, "utf8");
const contentsOf = (paths, folder) =>
  Object.fromEntries(paths.map((path) => [relative(folder, path), read(path)]));

Deno.test("what the root writes under /output or a new name reaches the user, as it was last", async () => {
  const run = await fastRlm(["Add a column", "rows.csv", "--json"], {
    files: { "rows.csv": "a\n1\n" },
    model: [
      repl(`import os, shutil
open("/output/rows.csv", "w").write(open("rows.csv").read() + "2\\n")
left_open = open("log.txt", "w")
left_open.write("one")
for name in ("gone.txt", "/output/old name.txt", "/tmp/scratch.txt", "/tmp/moved.txt"):
    open(name, "w").write("draft draft")
await llm_query(1)`),
      repl(`assert os.path.exists("/output/log.txt") and open("rows.csv").read() == "a\\n1\\n"
left_open.write(" two")
os.remove("/output/gone.txt")
os.mkdir("/output/sub")
os.rename("old name.txt", "/output/sub/new.txt")
open("/output/sub/new.txt", "w").write("short")
shutil.move("/tmp/moved.txt", "/output/moved.txt")
open("empty", "w").close()
FINAL("saved")`),
    ],
    child: repl("open('childs.txt', 'w').write('x')\nFINAL(1)"),
  });
  assertExit(run, 0);
  assert.deepEqual(contentsOf(run.json.files, run.logFile.replace(/\.jsonl$/, "")), {
    "empty": "",
    "log.txt": "one two",
    "moved.txt": "draft draft",
    "rows.csv": "a\n1\n2\n",
    "sub/new.txt": "short",
  });
  assertMentions(run.stderr, `\n\nFile: ${run.json.files[0]}`);
  assert.equal(read(join(run.dir, "rows.csv")), "a\n1\n");
});

Deno.test("no file of the user's is replaced, no link followed, and nothing is hidden or runnable", async () => {
  const outside = Deno.makeTempDirSync();
  const run = await fastRlm(["q", "--output-dir", ".", "--json"], {
    files: { "mine.csv": "mine" },
    prepare({ dir }) {
      symlinkSync(outside, join(dir, "linked"));
      symlinkSync(join(outside, "target"), join(dir, "link.txt"));
    },
    model: repl(`import os
for folder in ("linked", ".git"): os.mkdir(folder)
for name in ("mine.csv", "link.txt", "linked/a", ".git/config", "run.sh", "a\\x1bb"):
    open(name, "w").write("theirs")
os.chmod("run.sh", 0o777)
os.symlink("/tmp", "/output/escape")
FINAL(1)`),
  });
  assert.deepEqual(Object.keys(contentsOf(run.json.files, run.dir)).sort(), [
    "_git/config",
    "a_b",
    "link (2).txt",
    "linked (2)/a",
    "mine (2).csv",
    "run.sh",
  ]);
  assert.deepEqual([read(join(run.dir, "mine.csv")), readdirSync(outside)], ["mine", []]);
  assert.equal(statSync(join(run.dir, "run.sh")).mode & 0o111, 0);
});

Deno.test("a stopped run has its files, and a resume replaces them unless the user has edited one", async () => {
  const started = await startFastRlm(["q", "--json"], {
    model: [
      repl("for name in 'ab': open(name, 'w').write('half')"),
      (_, signal) => (started.kill("SIGINT"), hang(signal)),
    ],
  });
  const first = await started.finished;
  assertExit(first, 130);
  const folder = first.logFile.replace(/\.jsonl$/, "");
  assert.deepEqual(contentsOf(first.json.files, folder), { a: "half", b: "half" });
  writeFileSync(join(folder, "b"), "edited");

  const model = repl("open('a', 'a').write(' and half')\nFINAL(1)");
  await fastRlm(["resume", first.logFile], { model });
  const all = readdirSync(folder).map((name) => join(folder, name));
  assert.deepEqual(contentsOf(all, folder), {
    "a": "half and half",
    "b": "edited",
    "b (2)": "half",
  });
});

Deno.test("an answer whose file cannot be saved is not a whole one, and a resume saves it", async () => {
  const first = await fastRlm(["q", "--output-dir", "taken", "--json"], {
    files: { taken: "a file" },
    model: repl("open('a.csv', 'w').write('x')\nFINAL('I saved a.csv')"),
  });
  assertExit(first, 3);
  assertMentions(first.json.gaps.join(), "1 file could not be saved: a.csv");
  const run = await fastRlm(["resume", first.logFile, "--output-dir", "free", "--json"], {
    model: [],
  });
  assert.deepEqual(contentsOf(run.json.files, first.dir), { "free/a.csv": "x" });
});

Deno.test("a file may be larger than /tmp allows, and one past the limit is an error in the code", async () => {
  const run = await fastRlm(["q", "--max-memory-mb", "64", "--json"], {
    model: repl(`with open("big", "wb") as file:
    for _ in range(40): file.write(bytes(10**6))
try: open("huge", "wb").truncate(2 * 10**9)
except OSError as error: FINAL(error.strerror)`),
  });
  assertMentions(run.json.results, "No space");
  assert.equal(statSync(run.json.files[0]).size, 40e6);
});

Deno.test("a later run does not take an earlier one's files for input, unless they are named", async () => {
  // A folder of logs that is the user's own gets no .gitignore.
  const backup = "logs/backup_2026-01-02T03-04-05-678Z/b.csv";
  const first = await fastRlm(["Copy it", "a.csv", "--json"], {
    files: { "a.csv": "n\n1\n", [backup]: "n\n2\n" },
    model: repl("open('/output/copy.csv', 'w').write(context)\nFINAL(0)"),
  });
  const options = { cwd: first.dir, model: () => repl("FINAL(sorted(context))") };
  for (const path of [".", "**/*.csv"]) {
    assert.deepEqual((await fastRlm(["Which files are there?", path], options)).json, [
      "a.csv",
      backup,
    ], path);
  }
  const named = await fastRlm(["Which files are there?", join(first.json.files[0], "..")], options);
  assert.deepEqual(named.json, ["copy.csv"]);
});

Deno.test("output files behave as any others, under random writes, reads and moves", async () => {
  const run = await fastRlm(["q", "-o", "out", "--json"], {
    model: [
      repl(`import hashlib, os, random
pair = [open(path, "w+b", buffering=0) for path in ("/output/a", "/tmp/a")]
def exercise():
    for _ in range(60):
        at, data = random.randrange(900_000), random.randbytes(random.choice([1, 5000, 600_000]))
        action = random.choice([lambda f: f.write(data), lambda f: f.read(len(data)), lambda f: f.truncate(at)])
        ours, plain = [(f.seek(at), action(f)) for f in pair]
        assert ours == plain
exercise()`),
      repl(`exercise()
os.rename("/output/a", "/tmp/b")`),
      repl(`exercise()
os.rename("/tmp/b", "/output/b")
os.rename("/tmp/a", "/output/c")
FINAL(hashlib.sha256(open("/output/c", "rb").read()).hexdigest())`),
    ],
  });
  assert.doesNotMatch(JSON.stringify(run.log), /Traceback/);
  const digests = run.json.files.map((path) => hash("sha256", readFileSync(path)));
  assert.deepEqual(digests, [run.json.results, run.json.results]);
  assert.deepEqual(readdirSync(join(run.dir, "out")).sort(), ["b", "c"]);
});

Deno.test("a crash undoes its own block's changes to files, and no others", async () => {
  const run = await fastRlm(["q", "--json"], {
    model: [
      repl("for name in 'abc': open(name, 'w').write('whole')"),
      repl(`import os
for name, mode in [("a", "a"), ("b", "r+"), ("c", "w"), ("d", "w")]:
    with open(name, mode) as file: file.write("x" * 10**6)
os.abort()`),
      repl("open('a', 'a').write(' and more')\nFINAL(open('b').read())"),
    ],
  });
  assert.deepEqual([run.json.results, ...run.json.files.map(read)], [
    "whole",
    "whole and more",
    "whole",
    "whole",
  ]);
});

Deno.test("an archive or a database that the code left open is finished, or else is a gap", async () => {
  const write = `import gzip, sqlite3, tarfile, zipfile
z = zipfile.ZipFile("a.zip", "w")
z.writestr("one.txt", "1")
g = gzip.open("b.gz", "wt")
g.write("2")
db = sqlite3.connect("c.db")
db.execute("create table t (n)")
db.execute("insert into t values (3)")`;
  const { json: { files: [zip, gz, db, ...others] } } = await fastRlm(["q", "--json"], {
    model: [repl(write), repl("FINAL(1)")],
  });
  assert.ok(readFileSync(zip).includes("PK\x05\x06"), "It has no directory");
  assert.equal(`${gunzipSync(readFileSync(gz))}`, "2");
  using database = new DatabaseSync(db);
  assert.deepEqual([database.prepare("select n from t").get().n, others], [3, []]);

  const stopped = await fastRlm(["q", "--json"], {
    model: [repl(write), { failure: "usage_limit" }],
  });
  assertMentions(stopped.json.gaps.join(), /a\.zip \(the code had not finished it\), b\.gz/);
});

Deno.test("a child agent that writes under /output gets an error", async () => {
  const run = await fastRlm(["q", "--json"], {
    model: repl("FINAL(await llm_query(1))"),
    child: [
      repl("open('/output/a.txt', 'w').write('x')\nFINAL('saved')"),
      (request) => repl(`FINAL(${JSON.stringify(lastText(request))})`),
    ],
  });
  assertMentions(run.json.results, "Only the root agent saves files");
});

Deno.test("markers in files are among the sources, and only a text gets its own list", async () => {
  const run = await fastRlm(["q", "a.txt", "--json"], {
    files: { "a.txt": "red <b>fox</b>\nblue hen\ngrey owl\nunused\n" },
    model: repl(`fox, hen, owl, _ = [cite(line) for line in context.splitlines()]
for name, text in [("a.md", fox), ("b.txt", hen), ("c.csv", owl), ("d.md", "none [9]")]:
    open("/output/" + name, "w").write("x " + text)
FINAL("See the files")`),
  });
  assert.deepEqual(run.json.sources.map(({ n }) => n), [1, 2, 3]);
  assert.deepEqual(run.json.files.map(read), [
    'x [1]\n\n## Sources\n\n- [1] a.txt, line 1: "red \\<b>fox\\</b>"\n',
    'x [2]\n\nSources\n[2] a.txt, line 2: "blue hen"\n',
    "x [3]",
    "x none [9]",
  ]);
});

Deno.test("prose names a saved file from the working folder, and data stays as it is", async () => {
  const runWith = (value, ...flags) =>
    fastRlm(["q", "-o", "out", "--json", ...flags], {
      model: repl(`open("/output/a.txt", "w").write("a")\nFINAL(${JSON.stringify(value)})`),
    });
  const prose = await runWith("See /output/a.txt.");
  const again = await fastRlm(["resume", prose.logFile, "--json"], { cwd: prose.dir });
  assert.deepEqual([prose.json.results, again.json.results], Array(2).fill("See out/a.txt."));
  const data = { "/output/a.txt": ["/output/a.txt"] };
  assert.deepEqual((await runWith(data)).json.results, data);
  const schema = ["--output-schema", '{"enum": ["/output/a.txt"]}'];
  assert.equal((await runWith("/output/a.txt", ...schema)).json.results, "/output/a.txt");
});
