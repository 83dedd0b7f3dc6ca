// What the model and the user get of tables, through main.ts.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { sampleWorkbook } from "../support/documents.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";
import { cellsOf, openReportOf } from "../views/report_page.ts";
import { linesOf } from "./support.ts";

const TAXES =
  "Taxes\n\ntax,paid\nFuel,10\nFuel,TBD\nWaste,25\n<b>Cars,7\nTotal,42\n\n(a) A remark.\n";
const SUM = `sql("SELECT sum(paid) AS n FROM 'taxes.csv'")[0]['n']`;

Deno.test("a guess holds the answer back once, and the report shows it with its query", async () => {
  const final = repl(`FINAL(${SUM}, note='One tax is still open')`);
  const rows = repl(`rows = sql("FROM 'taxes.csv', range(2) ORDER BY paid")`);
  const files = { "taxes.csv": TAXES };
  const run = await fastRlm(["q", "taxes.csv", "--json"], { files, model: [final, rows, final] });
  assertExit(run, 0);
  assertMentions(
    lastText(run.requests[1]),
    'set aside 1 total: row 8 "Total | 42"',
    "not accepted",
  );
  assert.doesNotMatch(lastText(run.requests[2]), /set aside/);
  assert.equal(run.json.results, 42);
  assert.deepEqual(run.json.notes, ["The model adds: One tax is still open"]);

  await using report = await openReportOf(run);
  const section = report.page.locator("section.queries");
  assertMentions(
    await section.innerText(),
    "sum(paid)",
    "1 total: row 8",
    "8 rows from taxes.csv, of which the first 5",
  );
  assert.deepEqual(await cellsOf(section.locator("table").first()), [["n"], ["42"]]);
  assert.equal(await section.locator("td", { hasText: "<b>Cars" }).count(), 2);
});

Deno.test("table() accounts for the rows, and its word holds for later queries", async () => {
  const blocks = [
    "rows = [{'tags': ['a'], 'n': 0.5}, {'tags': None, 'n': 10}]\nprint(table('taxes.csv'), table('rows'))",
    `table('taxes.csv', rows=range(6, 9))\nsums = [${SUM}]\ntable('taxes.csv', header=2)`,
    `sums.append(${SUM})\nprint(table('taxes.csv', header=[], rows=(4, 4))['columns'][1]['max'])`,
    `FINAL(sums + sql("FROM '*.csv'"))`,
  ];
  const run = await fastRlm(["q", "taxes.csv"], {
    files: { "taxes.csv": TAXES },
    model: blocks.map(repl),
  });
  assertAnswer(run, [74, 74, { column1: "Fuel", column2: 10, filename: "taxes.csv" }]);
  const [, described, refused] = run.requests.map(lastText);
  assertMentions(
    described,
    "4 records, 2 columns",
    "Header: row 3",
    '"n" DECIMAL; 0.5 to 10',
    '"tags" VARCHAR[]; 1 empty',
    '1 as title: row 1 "Taxes"',
    "1 as total: row 8",
    "1 as footnote: row 10",
    "commonest 'Fuel' 2",
    `"paid" BIGINT; 1 empty; 7 to 25; NULL for 'TBD'`,
  );
  assertMentions(refused, "row 2 is no header");
});

Deno.test("the first look groups a folder's like tables, and a clean one takes one turn", async () => {
  const wide = (n) => Array.from({ length: 14 }, (_, k) => `field_${n}_${k}`).join();
  const files = {
    "in/fees.xlsx": sampleWorkbook({ Fees: [["kind", "fee"], ["a", 0.5]] }),
    "in/sales-last.CSV": "region,amount\nwest,5\n",
  };
  for (let n = 0; n < 24; n++) files[`in/sales-${n}.csv`] = "region,amount\nnorth,1\nsouth,4\n";
  for (const name of "abcdefgh") {
    files[`in/${name}.csv`] = `${wide(name)}\n${linesOf(1, () => Array(14).fill(1))}`;
  }
  const model = [repl(`FINAL(sql("SELECT sum(amount) AS n FROM 'sales-*.csv'"))`)];
  const run = await fastRlm(["q", "in"], { files, model });
  assertAnswer(run, [{ n: 125 }]);
  const [first] = run.requests;
  assertMentions(
    lastText(first),
    /25 tables, from 'sales-0.csv'.* 49 rows in all.*amount BIGINT/,
    "fee DECIMAL",
    "field_h_13",
  );
  assert.ok(first.bytes <= 7500, `${first.bytes} bytes`);
});

Deno.test("a saved CSV holds no formula, and reads back as its rows", async () => {
  const cells = [
    "=1+1",
    "@SUM(A1)",
    "-2+3",
    '=A1&"é,\n"',
    "-5",
    "+44 20 7946 0958",
    "a\n- b, =c",
    "-",
  ];
  const code = `import csv\nwith open('/output/a.csv', 'w', newline='') as file:
    csv.writer(file).writerows([['id', 'cell'], *enumerate(${JSON.stringify(cells)})])\nFINAL(1)`;
  const run = await fastRlm(["q", "--json"], { model: [repl(code)] });
  const saved = readFileSync(run.json.files[0], "utf8");
  assert.equal(
    saved,
    `id,cell\r\n0,'=1+1\r\n1,'@SUM(A1)\r\n2,'-2+3\r\n3,"'=A1&""é,\n"""\r\n4,-5\r\n` +
      '5,+44 20 7946 0958\r\n6,"a\n- b, =c"\r\n7,-\r\n',
  );
  assertMentions(run.json.notes.join(), "4 cells");
  const final = repl(`FINAL([row['cell'] for row in sql("FROM 'a.csv'")])`);
  assertAnswer(await fastRlm(["q", "a.csv"], { files: { "a.csv": saved }, model: final }), cells);
});
