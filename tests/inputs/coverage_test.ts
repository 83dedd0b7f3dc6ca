import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { samplePdf, sampleWorkbook } from "../support/documents.ts";
import { assertExit, assertMentions, fastRlm, repl } from "../support/mod.ts";
import { runOn } from "./support.ts";

const lines = (word) => `${word}\n`.repeat(20_000);

Deno.test("coverage names the files that no code used, by whichever route", async () => {
  const files = {
    "in/loaded.txt": lines("loaded"),
    "in/opened.txt": "opened",
    "in/searched.log": lines("searched"),
    "in/queried.csv": "a,b\n1,2\n",
    "in/paged.pdf": samplePdf(["A"]),
    "in/looked-at.txt": "The first look shows this line",
    "in/photo.png": "\0\x01\0\x02",
  };
  const code = `
context["loaded.txt"], context["photo.png"], open("opened.txt").read(), page(1)
search("absent", "*.log", "*.png"), sql("FROM 'queried.csv'")
FINAL(1)`;
  const run = await runOn(["in"], code, { files, flags: ["--json"] });
  const { coverage } = run.json;
  assert.deepEqual([coverage.files, coverage.untouched], [7, ["looked-at.txt", "photo.png"]]);
  assert.deepEqual(run.log.at(-1).coverage, coverage);
  const line = "5 of 7 files (not looked-at.txt, photo.png); models read under 1% of the input";
  assertMentions(run.stderr, line);
  assertExit(await fastRlm(["log", run.logFile, "--html", "r.html"], { cwd: run.dir }), 0);
  assertMentions(Deno.readTextFileSync(`${run.dir}/r.html`), line);
});

Deno.test("what the models were shown is counted, in turns and in sub-calls", async () => {
  const run = await runOn(["a.diff"], "", {
    files: { "a.diff": "x".repeat(100_000) },
    flags: ["--json"],
    model: [repl("print(context[:1500])\nawait llm_ask(context[-4000:])"), repl("FINAL(1)")],
    ask: "fine",
  });
  const { untouched, input_bytes, shown_bytes } = run.json.coverage;
  assert.deepEqual([untouched, input_bytes], [[], 100_000]);
  assert.ok(shown_bytes > 5500 && shown_bytes < 7500, `${shown_bytes}`);
  assertMentions(run.stderr, `Models read at most ${Math.ceil(shown_bytes / 1000)}% of the input`);
});

Deno.test("a share is never of a size that is mostly structure, or of documents not yet opened", async (t) => {
  const notes = Array.from({ length: 2000 }, (_, n) => `note ${n}`);
  const records = notes.map((note) => ({ a_long_name_for_the_note: note }));
  const prepare = ({ dir }) => {
    using database = new DatabaseSync(`${dir}/a.db`);
    database.exec("CREATE TABLE t (note UNIQUE)");
    database.exec(`INSERT INTO t VALUES ${notes.map((note) => `('${note}')`)}`);
  };
  const files = {
    "a.json": JSON.stringify(records, null, 2),
    "a.html": notes.map((note) => `<p class="a long list of classes">${note}</p>`).join(""),
    "a.xlsx": sampleWorkbook({ Notes: [["note"], ...notes.map((note) => [note])] }),
    "in/a.pdf": samplePdf(["A"]),
    "in/b.pdf": samplePdf([{ drawn: " ".repeat(100_000) }]),
  };
  const inBytes = /odels read at most [\d,]+ bytes$/m;
  const cases = {
    "a.db": [
      "__import__('sqlite3').connect('a.db').execute('SELECT * FROM t').fetchall()",
      inBytes,
    ],
    "a.json": ["[[*record.values()] for record in context]", inBytes],
    "a.html": ["html_text(context)", inBytes],
    "a.xlsx": [`[row["note"] for row in sql("FROM 'a.xlsx'")]`, "may have read all"],
    "in": ["context['a.pdf']", inBytes],
  };
  for (const [path, [all, line]] of Object.entries(cases)) {
    await t.step(path, async () => {
      const run = await runOn([path], `FINAL(await llm_ask(str(${all})))`, {
        files,
        prepare,
        ask: "fine",
      });
      assertExit(run, 0);
      assertMentions(run.stderr, line);
    });
  }
});
