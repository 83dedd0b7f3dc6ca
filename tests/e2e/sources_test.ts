import assert from "node:assert/strict";
import { samplePdf } from "../support/documents.ts";
import { assertAnswer, assertMentions, fastRlm, lastText, repl } from "../support/mod.ts";

const FILES = {
  "in/report.pdf": samplePdf([
    "Summary\nSales rose 4%.",
    "Details\nThe manu-\nfacturing unit closed.\nSales rose 4%.",
  ]),
  "in/notes.txt": "\ufeffone\r\nShe said “the ﬁnal  offer”\r\nisn’t ours.\r\nshared line\r\n",
  "in/app.log": "ok\nERROR disk (90%) full\nok\nERROR disk (90%) full\nshared line\n",
};

const runOn = (model, { flags = ["--json"], ...options } = {}) =>
  fastRlm(["Why?", "in", ...flags], { files: FILES, model: [model].flat().map(repl), ...options });
const placesOf = (run) => run.json.sources.map(({ n, file, page, line }) => [n, file, page, line]);

Deno.test("code finds each quote's place, through line breaks, ligatures and quote marks", async () => {
  const run = await runOn(`marks = [
    cite("manufacturing unit closed"),
    cite('"the final offer" isn\\'t ours'),
    cite(search("ERROR", around=0)[1]),
    cite("shared line", "app.log"),
    cite("manufacturing unit closed"),
]
page(2, "report.pdf")
FINAL(" ".join(marks) + f" rose{cite('Sales rose 4%')}")`);
  assert.equal(run.json.results, "[1] [2] [3] [4] [1] rose[5]");
  assert.deepEqual(placesOf(run).map((place) => place.slice(0, 3)).filter(([, , page]) => page), [
    [1, "report.pdf", 2],
    [5, "report.pdf", 2],
  ]);
  assert.deepEqual(placesOf(run).slice(1, 4), [
    [2, "notes.txt", null, 2],
    [3, "app.log", null, 4],
    [4, "app.log", null, 5],
  ]);
  assert.equal(run.json.sources[2].quote, "ERROR disk (90%) full");
});

Deno.test("a wrong, ambiguous or forged quote raises, and says what to do", async () => {
  const run = await runOn([
    'cite("The manufacturing unit opened in March of that year")',
    'cite("shared line")',
    'hit = search("ERROR", around=0)[0]\ncite(type(hit)(hit.file, None, 1, hit.text))',
    'cite("sales rose 4%")',
    "FINAL(0)",
  ]);
  const errors = run.requests.slice(1).map(lastText);
  assertMentions(errors[0], "not in the input", /nearest text, in report\.pdf: .*unit closed/);
  assertMentions(errors[1], "several files", "app.log", "notes.txt");
  assertMentions(errors[2], "not at its place");
  assertMentions(errors[3], "not in the input", "Sales rose 4%");
});

Deno.test("only a marker that cite made gets a source, and ordinary brackets are left alone", async () => {
  const text = "items[1] and `x [1]` are empty [7]";
  const run = await runOn(`cite("ERROR disk")\nFINAL({"text": "${text}", "list": [1]})`);
  assert.deepEqual([run.json.results, run.json.sources], [{ text, list: [1] }, []]);
});

Deno.test("the sources go to stderr, and a child's hold in its parent, also after a resume", async () => {
  const first = await fastRlm(["Why?", "in"], {
    files: FILES,
    model: [repl("found = await llm_query('disk (90%) full')"), { failure: "usage_limit" }],
    child: repl("FINAL('Full ' + cite(context))"),
  });
  const run = await fastRlm(["resume", first.logFile], {
    model: [repl("FINAL(f\"{found}, closed {cite('unit closed')}\")")],
  });
  assertAnswer(run, "Full [1], closed [2]");
  assertMentions(
    run.stderr,
    '[1] app.log, line 2: "disk (90%) full"',
    /\[2\] report\.pdf, page 2, line/,
  );
});

Deno.test("a marker that a session's variable holds keeps its source", async () => {
  const flags = ["--json", "--session-dir", Deno.makeTempDirSync()];
  await runOn("old = cite('ERROR disk')\nFINAL(0)", { flags });
  const run = await runOn("FINAL(f\"{old} {cite('ours')}\")", { flags });
  assert.deepEqual(placesOf(run), [[1, "app.log", null, 2], [2, "notes.txt", null, 3]]);
});
