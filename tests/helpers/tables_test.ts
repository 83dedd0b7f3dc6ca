import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { sampleWorkbook } from "../support/documents.ts";
import { enginesOn, linesOf } from "./support.ts";

const ORDERS = [
  { id: 1, name: "Mara", amount: 1200.5, day: "2026-04-03" },
  { id: 2, name: "Oren", amount: -0.25, day: "2026-04-13" },
  { id: 3, name: "Ila", amount: null, day: "2026-05-01" },
];
const CLEAN =
  "id,name,amount,day\n1,Mara,1200.5,2026-04-03\n2,Oren,-0.25,2026-04-13\n3,Ila,,2026-05-01\n";
const GERMAN = CLEAN.replaceAll(",", ";").replace("1200.5", "1.200,50").replace("0.25", "0,25")
  .replace(/(\d{4})-(..)-(..)/g, "$3.$2.$1");
const SAVED = {
  "clean.csv": CLEAN,
  "pipes.psv": CLEAN.replaceAll(",", "|"),
  "spaced.csv": CLEAN.replaceAll("\n", "\r\r\n"),
  "list.yaml": ORDERS.map((order) => `- ${JSON.stringify(order)}\n`).join(""),
  "page.xls": `<html><table>${
    CLEAN.trim().replace(/^/gm, "<tr><td>").replaceAll(",", "<td>")
  }</table>`,
  "text.xls": CLEAN.replaceAll(",", "\t"),
  "page.html": `<p>Orders<table>${
    CLEAN.trim().replace(/^/gm, "<tr><td>").replaceAll(",", "<td>")
  }</table>`,
  "piped": CLEAN.replaceAll(",", "|"),
  "tabs.tsv": CLEAN.replaceAll(",", "\t"),
  "windows.csv": "\ufeff" + CLEAN.replaceAll("\n", "\r\n"),
  "mixed-ends.csv": CLEAN.replace("\n", "\r\n"),
  "utf16.csv": Buffer.from("\ufeff" + CLEAN, "utf16le"),
  "packed.csv.gz": gzipSync(CLEAN),
  "german.csv": GERMAN,
  "sep.csv": `sep=;\n${GERMAN}`,
  "title.csv": `Sales report,,,\nExported,2026-07-01,,\n,,,\n${CLEAN},,,\nTotal,,1200.25,\n`,
  "padded.csv": CLEAN.replaceAll(",", ", "),
  "twice.csv": CLEAN.replace("\n3,", "\nid,name,amount,day\n3,"),
  "trailing.csv": CLEAN.replaceAll("\n", ",\n"),
  "ledger.csv": CLEAN.replace("1200.5", '"$1,200.50"').replace("-0.25", "($0.25)")
    .replace("Ila,", "Ila,N/A").replace(/(\d{4})-(..)-(..)/g, "$2/$3/$1"),
  "it's [1]*.csv": CLEAN,
  "lines.jsonl": ORDERS.map((order) => JSON.stringify(order)).join("\n"),
  "list.json": JSON.stringify(ORDERS, null, 2),
  "dotted.json": JSON.stringify(ORDERS).replace(/(\d{4})-(..)-(..)/g, "$3.$2.$1"),
  "marked.json": "\ufeff" + JSON.stringify(ORDERS),
  "book.xlsx": sampleWorkbook({
    Sales: [["Report"], [], Object.keys(ORDERS[0]), ...ORDERS.map(Object.values)],
  }),
};

Deno.test("a table as people save it gives the same rows as a clean one", async () => {
  await using engines = await enginesOn(SAVED);
  for (const name of Object.keys(SAVED)) {
    const query = `SELECT * REPLACE (day + 0 AS day) FROM '${name.replaceAll("'", "''")}'`;
    assert.deepEqual(await engines.rows(query), ORDERS, name);
  }
  assert.match(
    (await engines.query("FROM 'title.csv'")).notes.join(),
    /total: row 9 "Total . 1200.25"/,
  );
  assert.deepEqual((await engines.query("FROM 'clean.csv'")).notes, []);
  assert.deepEqual(await engines.rows("FROM read_csv_auto('german.csv')"), ORDERS);
  const own = "SELECT count(*) n FROM read_csv('clean.csv', header = false)";
  assert.deepEqual(await engines.rows(own), [{ n: 4 }]);
});

Deno.test("any cells that are quoted come back as they were", async () => {
  const cell = fc.string({ unit: fc.constantFrom(..."a,;\t|\"\n é'"), maxLength: 6 });
  const tables = await fc.sample(
    fc.tuple(fc.constantFrom(...",;\t|"), fc.array(fc.tuple(cell, cell), { minLength: 1 })),
    { seed: 1, numRuns: 25 },
  );
  const quote = (text) => `"x${text.replaceAll('"', '""')}x"`;
  await using engines = await enginesOn(Object.fromEntries(tables.map(([delimiter, rows], n) => [
    `${n}.csv`,
    [["a", "b"], ...rows.map((row) => row.map(quote))].map((row) => row.join(delimiter)).join("\n"),
  ])));
  for (const [n, [, rows]] of tables.entries()) {
    const expected = rows.map(([a, b]) => ({ a: `x${a}x`, b: `x${b}x` }));
    assert.deepEqual(await engines.rows(`FROM '${n}.csv'`), expected);
  }
});

Deno.test("numbers keep every digit", async () => {
  await using engines = await enginesOn({
    "a.csv":
      "id,zip,big,price\n12345678901234567890123,01234,12345678901234567.89,0.1\n1,2,0.02,0.2\n",
    "a.jsonl": '{"id": 12345678901234567890123, "price": 0.1}\n{"id": 1, "price": 0.2}\n',
  });
  const { json } = await engines.query(
    "SELECT max(id) a, min(zip) b, sum(big) c, sum(price) d, median(price) e FROM 'a.csv'",
  );
  assert.equal(
    json,
    '[{"a":12345678901234567890123,"b":"01234","c":12345678901234567.9100,"d":0.300,"e":0.150}]',
  );
  const lines = await engines.query("SELECT max(id) a, sum(price) b FROM 'a.jsonl'");
  assert.equal(lines.json, '[{"a":12345678901234567890123,"b":0.300}]');
});

Deno.test("what could be read two ways stays text, and the model is told", async () => {
  await using engines = await enginesOn({
    "a.csv": "day;sum\n03/04/2026;1.234\n05/06/2026;2.500\n",
    "a.jsonl": '{"day": "03-04-2026"}\n',
    "b.csv": 'parts,price,rate\n"1,2",1.250,5%\n"3,4",2.500,0.07\n',
  });
  const { value, notes } = await engines.query("SELECT day, sum FROM 'a.csv' LIMIT 1");
  assert.deepEqual(value, [{ day: "03/04/2026", sum: "1.234" }]);
  assert.match(notes[0], /"day" is text.*'03\/04\/2026' could have the day or the month first/);
  assert.match(notes[1], /"sum" is text.*'1.234' could part decimals or thousands/);
  assert.deepEqual(await engines.rows("SELECT price, rate FROM 'b.csv' LIMIT 1"), [{
    price: "1.250",
    rate: "5%",
  }]);
  assert.deepEqual(await engines.rows("FROM 'a.jsonl'"), [{ day: "03-04-2026" }]);
});

Deno.test("a surprise far into a big file is neither rounded nor dropped", async () => {
  const start = (header, delimiter = ",") =>
    header + linesOf(60_000, (n) => `${n}${delimiter}1${delimiter}some words`);
  const end = linesOf(1000, () => "0,0,end");
  await using engines = await enginesOn({
    "decimal.csv": `${start("id,n,text\n")}7,0.5,x\n`,
    "short.csv": `${start("id,n,text\n")}7,2\r\n${end}`,
    "header.csv": `${start("id,n,text\n")}id,n,text\n7,2,x\n${end}`,
    "total.csv": `${start("id,n,text\n")}Total,60000,\n`,
    "quote.tsv": `${start("id\tn\ttext\n", "\t")}7\t1\t"Best\n8\t1\tworst\n`,
    "long.csv": `${start("id,n,text\n")}7,2,x,y\n`,
    "open.csv": `${start("id,n,text\n")}7,2,"x\n8,1,y\n`,
    "late.jsonl": linesOf(6000, () => '{"n": 1}') + '{"n": 0.5, "rare": 2}\n',
  });
  const sum = async (name) => (await engines.rows(`SELECT sum(n) n FROM '${name}'`))[0].n;
  // Rows are streamed, so here the error comes after some have been read.
  assert.deepEqual((await engines.rows("SELECT n FROM 'decimal.csv'")).at(-1), { n: 0.5 });
  assert.equal(await sum("decimal.csv"), 60_000.5);
  assert.equal(await sum("short.csv"), 60_002);
  assert.equal(await sum("header.csv"), 60_002);
  assert.equal(await sum("total.csv"), 60_000);
  assert.equal(await sum("quote.tsv"), 60_002);
  await assert.rejects(sum("long.csv"), /long.csv cannot be read.* row 60,002 has 4 cells/);
  await assert.rejects(sum("open.csv"), /a quoted cell in row 60,002 is not closed/);
  assert.deepEqual(await engines.rows("SELECT sum(n + coalesce(rare, 0)) n FROM 'late.jsonl'"), [{
    n: 6002.5,
  }]);
});

Deno.test("a glob joins its files by column name, as they were when selected", async () => {
  await using engines = await enginesOn({
    "a.csv": "x,y\n1,2\n",
    "b/c.csv": "Y;x\n3,5;4\n",
    "d.csv": "",
  });
  appendFileSync(join(engines.dir, "a.csv"), "8,9\n");
  assert.deepEqual(await engines.rows("FROM '*' ORDER BY x"), [
    { x: 1, y: 2, filename: "a.csv" },
    { x: 4, y: 3.5, filename: "b/c.csv" },
  ]);
});

Deno.test("each sheet of a workbook is a table", async () => {
  const book = sampleWorkbook({ A: [["id", "n"], [1, 2]], "Été 26": [["id", "m"], [1, 1.125]] });
  await using engines = await enginesOn({ "b.xlsx": book });
  const query = "FROM 'b.xlsx/A' JOIN 'b.xlsx/Été 26' USING (id)";
  assert.deepEqual(await engines.rows(query), [{ id: 1, n: 2, m: 1.125 }]);
  await assert.rejects(
    engines.rows("FROM 'b.xlsx'"),
    /Name one sheet.*'b.xlsx\/A', 'b.xlsx\/Été 26'/,
  );
});
