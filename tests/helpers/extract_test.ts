import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { readXlsx } from "hucre/xlsx";
import { newFolder } from "../runs/folder.ts";
import { sampleDocx, samplePdf } from "../support/documents.ts";
import { offlineTest } from "../support/offline.ts";
import { Loopback } from "../support/loopback.ts";
import { openReportOf, PHONE } from "../views/report_page.ts";
import {
  assertExit,
  assertMentions,
  cacheHome,
  fastRlm,
  isPlain,
  lastText,
  repl,
} from "../support/mod.ts";

const FIELDS = `{"law": "The governing law", "years": ("The term in years", int)}`;
const CELLS =
  `{r["file"]: {n: [c.value, c.state, c.page, c.line] for n, c in r.cells.items()} for r in rows}`;
const RULES = {
  law: /the laws? of (\w+)/,
  years: /a term of (\d+) years/,
  span: /a term of (\d+)/,
  party: /between (\w+)/,
};

/** Answers each field that is asked for from the first words that fit its rule. */
function reader(request) {
  const [asked, text = ""] = lastText(request).split("<document>");
  const entries = Object.entries(RULES).filter(([name]) => asked.includes(`- "${name}"`)).map(
    ([name, rule]) => {
      const [quote = null, value = null] = text.match(rule) ?? [];
      return [name, { value: name === "years" && value ? Number(value) : value, quote }];
    },
  );
  return JSON.stringify(Object.fromEntries(entries));
}

const filler = (count) =>
  Array.from(
    { length: count },
    (_, n) => `Clause ${n} concerns the delivery of goods and nothing else at all.\n`,
  ).join("");
const callsOf = (run) => run.requests.filter((request) => lastText(request).includes("Give these"));
const extract = (code, options) =>
  fastRlm(["q", "in", "--json", ...options.flags ?? []], {
    ask: reader,
    model: [code].flat().map(repl),
    ...options,
  });

Deno.test("each cell says whether it is found, absent or in doubt, and no invented quote is kept", async () => {
  const files = {
    "in/a.pdf": samplePdf(["An agreement", "It has a term of 3 years\nunder the law of Ohio."]),
    "in/b.txt": "One\nIt is under the laws of Utah.\n",
    "in/invented.txt": "INVENT",
    "in/judged.txt": "JUDGE the law of Iowa",
    "in/retried.txt": "RETRY the law of Maine",
  };
  const ask = (request) => {
    const text = lastText(request);
    const isFirst = !text.includes("In your last reply");
    const law = (entry) => JSON.stringify({ law: entry, years: { value: null, quote: null } });
    if (text.includes("INVENT")) return law({ value: "Texas", quote: "the law of Texas" });
    if (text.includes("JUDGE")) {
      return law({ value: "Iowa", quote: "law of Iowa", note: "Or Idaho" });
    }
    if (text.includes("RETRY") && isFirst) return law({ value: "Main", quote: "the law of Main" });
    return `Here it is:\n\`\`\`json\n${reader(request)}\n\`\`\``;
  };
  const run = await extract(
    `rows = await llm_extract(context, ${FIELDS})\nFINAL([${CELLS}, rows[0]])`,
    { files, ask },
  );
  assertExit(run, 0);
  const absent = [null, "absent", null, null];
  assert.deepEqual(run.json.results, [{
    "a.pdf": { law: ["Ohio", "found", 2, 5], years: [3, "found", 2, 4] },
    "b.txt": { law: ["Utah", "found", null, 2], years: absent },
    "invented.txt": { law: ["Texas", "unclear", null, null], years: absent },
    "judged.txt": { law: ["Iowa", "unclear", null, 1], years: absent },
    "retried.txt": { law: ["Maine", "found", null, 1], years: absent },
  }, { file: "a.pdf", law: "Ohio", years: 3 }]);
  assert.equal(callsOf(run).length, 7);
  assertMentions(run.json.notes.join(), "Of 10 cells", "2 are unclear");
  assert.doesNotMatch(
    JSON.stringify(run.log.find((event) => event.event_type === "review")),
    /law of Texas/,
  );
});

Deno.test("a long document is read by its passages, and is never said to lack what was not read", async () => {
  const files = {
    "in/long.txt": `${filler(5000)}The governing law is the law of Ohio.\n${
      filler(5000)
    }ZQ a term of 9 years\n${filler(100)}`,
    "in/medium.txt": `${filler(1200)}Under the law of Utah.\n${
      filler(1200)
    }Under the law of Iowa.\n`,
  };
  const run = await extract([
    `async def states(fields, **options):
    rows = await llm_extract(context, fields, **options)
    return [[c.value, c.state] for r in rows for c in r.cells.values()]
FINAL([
    await states({"law": "The governing law", "party": "Who is bound"}),
    await states({"span": ("How long it lasts", str)}),
    await states({"span": ("How long it lasts", str, r"ZQ\\s")}),
    await states({"law": "The governing law", "party": "Who is bound"}, whole=True),
])`,
  ], { files });
  assert.deepEqual(run.json.results, [
    [["Ohio", "found"], [null, "unread"], ["Utah", "found"], [null, "absent"]],
    [[null, "unread"], [null, "absent"]],
    [["9", "found"], [null, "absent"]],
    [["Ohio", "found"], [null, "absent"], ["Utah", "unclear"], [null, "absent"]],
  ]);
  assert.ok(callsOf(run).slice(0, 2).every(({ bytes }) => bytes < 20_000));
});

Deno.test("one more document or one more column pays only for itself, also in a later run", async () => {
  const cwd = Deno.makeTempDirSync();
  const write = (name, text) => Deno.writeTextFileSync(`${cwd}/in/${name}`, text);
  Deno.mkdirSync(`${cwd}/in`);
  write("a.txt", "between Ann, the law of Ohio");
  write("b.txt", "between Bob, the law of Utah");
  let lastRun;
  const requests = [];
  const respond = (request) => {
    requests.push(lastText(request));
    if (lastText(request).includes("Give these")) return reader(request);
    const [saved] = lastText(request).match(/"law": saved_map\("\w+"\)/) ?? [];
    const fields = saved ? `{${saved}, "party": "Who is bound"}` : '{"law": "The governing law"}';
    return repl(`FINAL(await llm_extract(context, ${fields}, ${saved ? "None" : '"Be exact."'}))`);
  };
  await using model = await Loopback.start(respond);
  const env = { XDG_CACHE_HOME: cacheHome(), RLM_MODEL_BASE_URL: model.url };
  const runIt = async () => lastRun = await fastRlm(["q", "in", "--json"], { cwd, env });
  await runIt();
  write("c.txt", "between Cy, the law of Iowa");
  Deno.renameSync(`${cwd}/in/a.txt`, `${cwd}/in/z.txt`);
  requests.length = 0;
  await runIt();
  assert.deepEqual(lastRun.json.results.map(({ law, party }) => law + party), [
    "UtahBob",
    "IowaCy",
    "OhioAnn",
  ]);
  assert.equal(
    requests.filter((text) => text.includes('- "law": The governing') && text.startsWith("Give"))
      .length,
    1,
  );
  assert.equal(requests.length, 4);
});

Deno.test("a document that fails is a gap that loses no other, and a resume pays only for it", async () => {
  const files = {
    "in/a.txt": "the law of Ohio",
    "in/b.txt": "FAIL the law of Utah",
    "in/c.txt": "the law of Iowa",
  };
  const code =
    `rows = await llm_extract(context, ${FIELDS})\nFINAL([r.cells["law"].state for r in rows])`;
  const ask = (request) =>
    lastText(request).includes("FAIL") ? { failure: "rejected" } : reader(request);
  const first = await extract([code, "FINAL([r.cells['law'].state for r in rows])"], {
    files,
    ask,
  });
  assertExit(first, 3);
  assert.deepEqual(first.json.results, ["found", "failed", "found"]);
  assertMentions(first.json.gaps.join(), "1 document (b.txt)");
  assertMentions(first.stderr, /To go on: .* resume/);
  const run = await fastRlm(["resume", first.logFile, "--json"], { ask: reader, model: [] });
  assertExit(run, 0);
  assert.deepEqual([run.json.results, run.requests.length], [["found", "found", "found"], 1]);
});

Deno.test("a scan is shown to the model and its cell is unchecked, while a broken file fails", async () => {
  const files = {
    "in/broken.pdf": "no PDF",
    "in/broken.png": "\0\x01\0\x02",
    "in/scan.pdf": samplePdf([""]),
  };
  const ask = () => '{"law": {"value": "Ohio", "quote": "law of Ohio"}, "years": null}';
  const code = `rows = await llm_extract(context, ${FIELDS})`;
  const run = await extract([code, `FINAL(${CELLS})`], { files, ask });
  assert.deepEqual(run.json.results["scan.pdf"], {
    law: ["Ohio", "unchecked", 1, null],
    years: [null, "absent", null, null],
  });
  assert.equal(run.json.results["broken.pdf"].law[1], "failed");
  assert.match(callsOf(run)[0].body, /image_url/);
  assertMentions(run.json.gaps.join(), "broken.pdf");
  assert.doesNotMatch(run.json.gaps.join(), /scan\.pdf/);
  assertMentions(run.stderr, "broken.png", "with readable copies");
  assert.doesNotMatch(run.stderr, /To go on/);
});

Deno.test("a cell is not absent while a picture or a missing part could hold its value", async () => {
  const words = "BT /F 10 Tf 50 760 Td (It is under the law of Ohio.) Tj ET";
  const picture = (side) => ({
    drawn: `${words} ${side} 0 0 ${side} 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI`,
  });
  const inWord = "<w:p><w:r><w:pict><w:imagedata/></w:pict></w:r></w:p>";
  const files = {
    "in/figure.docx": sampleDocx(["the law of Ohio", { xml: inWord }]),
    "in/figure.pdf": samplePdf([picture(300)]),
    "in/logo.docx": sampleDocx(["the law of Ohio"], { header: inWord }),
    "in/logo.pdf": samplePdf([picture(40)]),
  };
  const code = `rows = await llm_extract(context, ${FIELDS})
FINAL([[r.cells["law"].state, r.cells["years"].state, r.cells["years"].note] for r in rows])`;
  const run = await extract(code, { files });
  assertExit(run, 0);
  const unseen = ["found", "unread", "Its text does not say, and its pictures were not read"];
  const absent = ["found", "absent", null];
  assert.deepEqual(run.json.results, [unseen, unseen, absent, absent]);

  const attached = new TextDecoder().decode(samplePdf(["the law of Ohio"]))
    .replace("/Pages 2 0 R", "$& /Names << /EmbeddedFiles << /Names [(a) << /F (a.pdf) >>] >> >>");
  const partial = await extract([code, code], { files: { "in/a.pdf": attached } });
  assertExit(partial, 3);
  assertMentions(partial.json.results.join(), "found,unread,Not all of it could be read");
});

Deno.test("documents whose cells come from the cache count as read", async () => {
  const files = { "in/a.txt": `the law of Ohio\n${filler(500)}` };
  const code = repl(`FINAL(await llm_extract(context, ${FIELDS}))`);
  await using model = await Loopback.start((request) => isPlain(request) ? reader(request) : code);
  const env = { XDG_CACHE_HOME: cacheHome(), RLM_MODEL_BASE_URL: model.url };
  for (const _ of ["paid for", "cached"]) {
    const run = await fastRlm(["q", "in"], { files, env });
    assert.equal(callsOf(model).length, 1);
    assertMentions(run.stderr, "may have read all of the input");
  }
});

Deno.test("documents that the budget cannot cover are refused before they are read", async () => {
  const files = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`in/${n}.txt`, `${n}`]));
  const run = await extract([`await llm_extract(context, ${FIELDS})`, "FINAL(0)"], {
    files,
    flags: ["--max-global-calls", "10"],
  });
  assertExit(run, 3);
  assert.equal(callsOf(run).length, 0);
  assertMentions(run.json.gaps.join(), "30 documents", "llm_extract was refused");
});

Deno.test("a saved table has typed cells and its evidence, however code has reshaped the rows", async () => {
  const files = { "in/a.txt": "a term of 3 years\nthe law of Ohio", "in/b.txt": "the law of Utah" };
  const run = await extract(
    `from datetime import date
from decimal import Decimal
rows = await llm_extract(context, ${FIELDS})
table = [{"Contract": r["file"], "Law": r["law"], "years": r["years"]} for r in rows]
table[1]["years"] = 5
others = [
    {"text": "=1+1", "day": "2026-03-01", "id": 12345678901234567890, "sum": Decimal("1.10"), "claim": f"Three {cite('3 years')}", "code": "a[1] b[9]"},
    {"text": "+49 30 1234", "day": None, "id": 7, "sum": -2, "claim": "", "code": 'say "x",\\ny\\x01'},
]
save_table("r.xlsx", {"Review": table, "Other/1": others})
save_table("r.csv", table)
save_table("o.csv", others)
save_table("o.parquet", others)
FINAL(0)`,
    { files },
  );
  assertExit(run, 0);
  const fileNamed = (name) => run.json.files.find((path) => path.endsWith(name));
  const { sheets } = await readXlsx(readFileSync(fileNamed("r.xlsx")), { readStyles: true });
  const [review, others, sources, columns] = sheets;
  assert.deepEqual(sheets.map(({ name }) => name), ["Review", "Other 1", "Sources", "Columns"]);
  assert.deepEqual(review.rows, [["Contract", "Law", "years"], ["a.txt", "Ohio", 3], [
    "b.txt",
    "Utah",
    5,
  ]]);
  assert.deepEqual([review.freezePane.rows, review.autoFilter.range], [1, "A1:C3"]);
  assert.equal(review.cells.get("1,1").comment.text, '"the law of Ohio" (line 2)');
  assertMentions(review.cells.get("2,2").comment.text, "Unclear", "Changed after it was read");
  assert.equal(review.cells.get("2,2").style.fill.fgColor.rgb, "FFEFC2");
  assert.deepEqual(others.rows[1], [
    "=1+1",
    new Date("2026-03-01"),
    "12345678901234567890",
    1.1,
    "Three",
    "a[1] b[9]",
  ]);
  assert.deepEqual(sources.rows.at(-1).slice(0, 6), [
    "Other 1!E2",
    "claim",
    "a.txt",
    null,
    1,
    "3 years",
  ]);
  assert.deepEqual(columns.rows[1].slice(0, 3), ["Law", "The governing law", 2]);

  assertMentions(
    readFileSync(fileNamed("r.csv"), "utf8"),
    "Law_state,Law_quote,Law_line",
    "found,the law of Ohio,2",
  );
  assertMentions(
    readFileSync(fileNamed("o.csv"), "utf8"),
    "\n'=1+1,2026-03-01,",
    "\n+49 30 1234,,7,-2,",
    "3 years,1,[1] a.txt",
  );
  const back = await fastRlm(["q", fileNamed("o.parquet")], {
    model: [
      repl(
        `FINAL(sql("SELECT text, day::VARCHAR AS day, typeof(day) AS t, id::VARCHAR AS id, claim, code FROM 'o.parquet'"))`,
      ),
    ],
  });
  assert.deepEqual(back.json, [
    {
      text: "=1+1",
      day: "2026-03-01",
      t: "DATE",
      id: "12345678901234567890",
      claim: "Three",
      code: "a[1] b[9]",
    },
    { text: "+49 30 1234", day: null, t: "DATE", id: "7", claim: "", code: 'say "x",\ny\x01' },
  ]);
});

offlineTest(
  "the report's grid opens a cell on its quote, and narrows to the doubtful ones",
  async () => {
    const files = {
      "in/a.txt": "It is <b>under</b> the law of Ohio, always.",
      "in/b.txt": "JUDGE the law of Iowa",
    };
    const ask = (request) => reader(request).replace('of Iowa"', 'of Iowa", "note": "Or Idaho"');
    const run = await extract(
      `await llm_extract(["a.txt"], {"law": "A trial"})
await llm_extract(context, ${FIELDS})
FINAL("Done")`,
      { files, ask },
    );
    await using report = await openReportOf(run, PHONE);
    const grid = report.page.locator(".review");
    await grid.locator("summary", { hasText: "Ohio" }).press("Enter");
    assert.equal(await grid.locator("details[open] blockquote").innerText(), files["in/a.txt"]);
    await grid.getByLabel("Only the 1 doubtful cell").press("Space");
    assert.deepEqual(await grid.locator("summary:visible").allInnerTexts(), ["Iowa unclear"]);
    assert.deepEqual(report.trouble, []);
  },
);

Deno.test("rows keep the order of the names, and a list keeps its repeats or says what it may lack", async () => {
  const text = "payments of 100, 100 and 200\n";
  const files = { "in/a.txt": text, "in/long.txt": text + filler(3000) };
  const ask = () => '{"pay": {"value": [100, 100, 200], "quote": ["100", "100", "200"]}}';
  const run = await extract(
    `fields = {"pay": ("The payments", list[int])}
rows = await llm_extract(["long.txt", "a.txt"], fields)
rows += await llm_extract("long.txt", fields, whole=True)
FINAL([[r["file"], r["pay"], r.cells["pay"].state] for r in rows])`,
    {
      files,
      ask: (request) => lastText(request).includes(text) ? ask() : '{"pay": null}',
    },
  );
  const pay = [100, 100, 200];
  assert.deepEqual(run.json.results, [
    ["long.txt", pay, "unclear"],
    ["a.txt", pay, "found"],
    ["long.txt", pay, "found"],
  ]);
});

Deno.test("passages are found in Japanese, and fit a small model's window", async () => {
  const lines = "これは商品の納入についての条項であり、その他のことは定めない。\n".repeat(3000);
  const files = { "in/a.txt": `${lines}ここでの準拠法は the law of Ohio\n${lines}` };
  const run = await extract(
    `rows = await llm_extract(context, {"law": "準拠法", "party": "商品の条項"})\nFINAL(${CELLS})`,
    { files, flags: ["--max-prompt-tokens", "8000"] },
  );
  assert.deepEqual(run.json.results["a.txt"], {
    law: ["Ohio", "found", null, 3001],
    party: [null, "unread", null, null],
  });
});

Deno.test("evidence follows a renamed column or a long table into a follow-up, and never a value that is equal by chance", async () => {
  const { cwd, run } = newFolder({
    "in/a.txt": "a term of 3 years, the law of Ohio, see note [1]",
    "in/b.txt": "a term of 7 years",
  });
  const model = repl(`rows = await llm_extract(context, ${FIELDS})\nFINAL(cite("law of Ohio"))`);
  assertExit(await run(["q", "in"], { ask: reader, model }), 0);
  const code = `from decimal import Decimal
save_table("r.csv", [{"Name": r["file"], "Law": r["law"], "rank": 3 + n} for n, r in enumerate(rows)])
save_table("long.csv", [{"file": r["file"], "field": n.title(), "value": 9 if c.value == 7 else c.value}
    for r in rows for n, c in r.cells.items()])
save_table("worded.csv", [{"file": r["file"], "q": q, "a": r[n]} for r in rows for n, q in (("law", "Where?"), ("years", "How long?"))])
save_table("t.csv", [{"text": context["a.txt"].split(", ")[-1]}])
save_table("n.xlsx", [{"a_x0020_b": "_x000D_", "n": Decimal(text)} for text in ("1.500000000000000000", "NaN", "-20")])
FINAL(0)`;
  assertExit(await run(["-c", "Save it", "-o", "out"], { model: repl(code) }), 0);
  const linesOf = (name) => readFileSync(`${cwd}/out/${name}`, "utf8").trim().split("\r\n");
  assert.deepEqual(linesOf("r.csv"), [
    "Name,Law,rank,Law_state,Law_quote,Law_line",
    "a.txt,Ohio,3,found,the law of Ohio,1",
    "b.txt,,4,absent,,",
  ]);
  assert.deepEqual(linesOf("long.csv"), [
    "file,field,value,value_state,value_quote,value_line,value_note",
    "a.txt,Law,Ohio,found,the law of Ohio,1,",
    "a.txt,Years,3,found,a term of 3 years,1,",
    "b.txt,Law,,absent,,,",
    "b.txt,Years,9,unclear,a term of 7 years,1,Changed after it was read. The document gave 7",
  ]);
  assert.deepEqual(linesOf("worded.csv").slice(3), [
    "b.txt,Where?,,absent,,",
    "b.txt,How long?,7,found,a term of 7 years,1",
  ]);
  assert.deepEqual(linesOf("t.csv"), ["text", "see note [1]"]);
  const { sheets } = await readXlsx(readFileSync(`${cwd}/out/n.xlsx`));
  assert.deepEqual(sheets[0].rows.map(([, n]) => n), ["n", 1.5, null, -20]);
  assert.deepEqual([sheets[0].rows[0][0], sheets[0].rows[1][0]], ["a_x0020_b", "_x000D_"]);
});

Deno.test("an empty table is saved in every format, and a row is as high as its text", async () => {
  const run = await extract(
    `for kind in ("csv", "parquet"): save_table(f"none.{kind}", [])
FINAL(save_table("a.xlsx", {"None": [], "Long": [{"text": "word " * 30}, {"text": "x"}]}))`,
    { files: { "in/a.txt": "x" } },
  );
  assertExit(run, 0);
  assert.equal(run.json.files.length, 3);
  const book = readFileSync(run.json.files.find((path) => path.endsWith("a.xlsx")));
  const [none, long] = (await readXlsx(book)).sheets;
  assert.deepEqual(none.rows, [["no rows"]]);
  assert.deepEqual([...long.rowDefs].map(([row, { height }]) => [row, height]), [[1, 45]]);
});
