// `search`, `page` and `sql` as the model's code calls them, through main.ts.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { samplePdf, sampleWorkbook } from "../support/documents.ts";
import { runOn } from "../inputs/support.ts";
import {
  assertAnswer,
  assertBestEffort,
  assertExit,
  assertMentions,
  fastRlm,
  lastText,
  mapping,
  repl,
} from "../support/mod.ts";
import { linesOf } from "./support.ts";

const FOLDER = {
  "in/lease.pdf": samplePdf(["Cover", "It renews\nin May."]),
  "in/logs/1.jsonl": '{"ms": 5}\n',
  "in/logs/2.jsonl": '{"ms": 7, "note": "renews"}\n',
  "in/fees.xlsx": sampleWorkbook({ Fees: [["fee"], [0.1], [0.2]], Other: [["x"]] }),
};

/** What the model is shown after each block but the last. */
async function outputsOf(paths, blocks, options) {
  const run = await runOn(paths, "", { model: [...blocks, "FINAL(1)"].map(repl), ...options });
  assertAnswer(run, 1);
  return run.requests.slice(1).map(lastText);
}

Deno.test("code searches a folder, reads a page and queries globs and sheets", async () => {
  const code = `
[hit] = search("renews in may", "*.pdf")
FINAL([hit.file, hit.page, page(hit.page, hit.file), search("renews", limit=0).files,
  await sql("SELECT filename, ms FROM '/input/logs/*.jsonl' ORDER BY ms DESC LIMIT 1"),
  sql("SELECT sum(fee) AS fee, 12345678901234567.89 AS long FROM 'fees.xlsx/Fees'")])`;
  const run = await runOn(["in"], code, { files: FOLDER });
  assertExit(run, 0);
  assertMentions(run.stdout, "12345678901234567.89");
  assert.deepEqual(run.json.slice(0, 5), [
    "lease.pdf",
    2,
    "It renews\nin May.",
    { "lease.pdf": 1, "logs/2.jsonl": 1 },
    [{ filename: "logs/2.jsonl", ms: 7 }],
  ]);
  assert.equal(run.json[5][0].fee, 0.3);
});

Deno.test("the prompt offers the helpers that fit, and its examples run", async () => {
  const files = {
    "orders.csv": "region,status,note\nnorth,paid,thanks\nnorth,open,\n",
    "notes.txt": "comment: thanks for the refund\n",
    ...FOLDER,
  };
  const expected = {
    "orders.csv": [["search", "sql"], "'mood': 'glad', 'count_star()': 1"],
    "notes.txt": [["search"], "[notes.txt, line 1]\ncomment: thanks", "Counter({'glad': 1})"],
    "in": [["search", "page", "sql"], "No line matches."],
  };
  for (const [path, [helpers, ...facts]] of Object.entries(expected)) {
    const examples = ({ system }) => system.match(/```repl[^]*?```/g).join("\n");
    const model = [examples, repl("FINAL(1)")];
    const run = await runOn([path], "", { files, model, ask: mapping(() => "glad") });
    const [first] = run.requests;
    assert.deepEqual(first.system.match(/(?<=^- `)(search|page|sql)/gm), helpers);
    assertMentions(lastText(run.requests.at(-1)), ...facts);
    assert.ok(first.bytes < (path === "notes.txt" ? 3500 : 5000), `${first.bytes} bytes`);
  }
});

Deno.test("a mistake gets a line that says what to use", async () => {
  const blocks = {
    "import pandas as pd": "use sql(",
    "import subprocess; subprocess.run(['grep', 'x'])": "Use search(regex) for grep",
    "search('x', '*.md')": "no input matches '*.md'. There is 'fees.xlsx'",
    "sql('FROM fees')": "there is no table 'fees'",
    "sql(\"SELECT nope FROM 'logs/1.jsonl'\")": 'Candidate bindings: "ms"',
    "page(1)": "name one file, as in page(1, 'fees.xlsx')",
    "for page in [3]: pass": "printed nothing",
    "print(page); page(1)": /^3\n[^]*`page` hides page\(\): `del page`/,
  };
  const outputs = await outputsOf(["in"], Object.keys(blocks), { files: FOLDER });
  Object.values(blocks).forEach((fact, n) => assertMentions(outputs[n], fact));
});

Deno.test("a file that search could not read, or that has changed, is a gap", async () => {
  let dir;
  const run = await runOn(["in"], "", {
    files: { "in/a.txt": "x\n", "in/b.txt": "x\n", "in/broken.pdf": "%PDF-1.4 x" },
    prepare: (folders) => void ({ dir } = folders),
    model() {
      writeFileSync(join(dir, "in/b.txt"), "y\n");
      return repl("FINAL(search('x').total)");
    },
  });
  assertBestEffort(run, 1, "b.txt (it has changed", "broken.pdf");
});

Deno.test("an answer that rests on a doubtful date waits until the model has seen why", async () => {
  const code = `FINAL(sql("SELECT max(day) AS day FROM 'a.csv'")[0]["day"])`;
  const files = { "a.csv": "id,day\n1,03/04/2026\n" };
  const run = await runOn(["a.csv"], "", { files, model: repl(code) });
  for (const request of run.requests) assertMentions(lastText(request), "day or the month first");
  assert.equal(run.requests.length, 2);
});

Deno.test("a query counts as the block's time, and the variables survive it", async () => {
  const blocks = ["kept = 7\nsql('SELECT max(hash(range)) FROM range(100000000000000)')", "kept"];
  const flags = ["--exec-timeout-ms", "1500"];
  const [stopped, after] = await outputsOf([], blocks, { flags });
  assertMentions(stopped, "TimeoutError: the block was stopped after 1.5 s");
  assert.equal(after, "7");
});

Deno.test("a child searches the files that it was given, and no others", async () => {
  const code = `from pathlib import Path
FINAL([await llm_query(part) for part in (context.select("logs"), Path("/input/lease.pdf"))])`;
  const child = repl("FINAL(list(search('renews').files))");
  const run = await runOn(["in"], code, { files: FOLDER, child });
  assertAnswer(run, [["logs/2.jsonl"], ["lease.pdf"]]);
});

Deno.test("a big file is loaded only when code touches it", async () => {
  const files = {
    "a.jsonl": linesOf(400_000, (n) => `{"n": ${n}}`) + "oops\n" + "{}\n".repeat(9000),
  };
  const blocks = ["search('oops').total", "type(context).__name__"];
  const run = await runOn(["a.jsonl"], "", { files, model: [...blocks, "FINAL(1)"].map(repl) });
  const [look, searched, touched] = run.requests.map(lastText);
  assertMentions(look, /list of about [\d,]+ items \(5.\d+ MB\), shaped like \[\{'n': int\}\]/);
  assert.equal(searched, "1");
  assertMentions(touched, "PosixPath", "not valid JSONL (line 400001");
});

Deno.test("Parquet shows its columns, and is no gap", async () => {
  const run = await runOn(["a.parquet"], `FINAL(sql("SELECT sum(n) AS n FROM 'a.parquet'"))`, {
    async prepare({ dir }) {
      const instance = await DuckDBInstance.create();
      const connection = await instance.connect();
      await connection.run(
        `COPY (SELECT range n, 'x' AS "a b" FROM range(5)) TO '${dir}/a.parquet'`,
      );
      connection.closeSync();
      instance.closeSync();
    },
  });
  assertAnswer(run, [{ n: 10 }]);
  assertMentions(run.look, `Table 'a.parquet': n BIGINT, "a b" VARCHAR.`);
});

Deno.test("what the first look says of a table is right, or is not said", async () => {
  const tables = {
    "a.tsv": [
      "id\twords\n1\tOne, two, three\n2\tSo, so, so\n",
      "2 rows, delimiter '\\t': id BIGINT, words",
    ],
    "b.csv": ["id,tags\n1,a|b|c\n1,a|b|c\n", "2 rows (1 repeat an earlier one), delimiter ','"],
    "c.tsv": ['id\tsaid\n1\t"Open\n2\tb\n3\tc\n', "3 rows, delimiter '\\t'"],
    "d.csv": [
      "Report,,\n,,\nid,who,sum\n1,A,€2\n",
      "1 row, delimiter ',', after 2 lines of title, headed 'Report'",
    ],
    "e.csv": [
      "sep=;\nid;sum\n1;2,5\n",
      "1 row, delimiter ';', after 1 line of title: id BIGINT, sum DECIMAL",
    ],
    "f.csv": ["1,A\n2,B\n", "2 rows, delimiter ',', no header: column1 BIGINT"],
    "g.csv": [`paid\n${"yes\nno\n".repeat(3)}`, "paid VARCHAR ['yes', 'no']"],
    "h.csv": ['id,said\n1,"Open\n2,b\n', null],
  };
  for (const names of [Object.keys(tables).slice(0, 4), Object.keys(tables).slice(4)]) {
    const files = Object.fromEntries(names.map((name) => [name, tables[name][0]]));
    const { look } = await runOn(names, "FINAL(1)", { files });
    for (const name of names) {
      const line = look.split("\n").find((line) => line.startsWith(`Table '${name}'`));
      if (tables[name][1]) assertMentions(line ?? look, tables[name][1]);
      else assert.equal(line, undefined);
    }
  }
  const { look } = await runOn(["in/fees.xlsx"], "FINAL(1)", { files: FOLDER });
  assertMentions(look, "Table 'fees.xlsx/Fees', 2 rows: fee DECIMAL.");
});

Deno.test("a folder shows all its names when they fit", async () => {
  const names = Array.from(
    { length: 74 },
    (_, n) => `COMPANY_${"ABCDEFGHIJ"[n % 10]}_${2010 + n}.txt`,
  );
  const files = Object.fromEntries(names.map((name) => [`in/filings/${name}`, Buffer.from("x")]));
  const { look } = await runOn(["in"], "FINAL(1)", { files });
  assertMentions(look, "in filings/: ", ...names);
});

Deno.test("a Unicode line separator in a query, a chart or a shown file is only a character", async () => {
  const code = `rows = [{"k": "a\\u2028b\\u2029c", "n": 1}]
chart("k", {"data": {"values": rows}, "mark": "bar", "encoding": {"x": {"field": "k"}}})
FINAL(sql("SELECT length('a\\u2028b') AS n")[0]["n"])`;
  const files = { "a.txt": "a\u2028b\r\nc\n" };
  const run = await fastRlm(["q", "a.txt"], { files, model: [repl(code)] });
  assert.deepEqual([run.code, run.stdout], [0, "3\n"], run.stderr);
  assert.equal((await fastRlm(["show", "a.txt"], { files })).stdout, "a\u2028b\nc\n");
});
