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
  const run = await runOn(`cite("ERROR disk", line=2)\nFINAL({"text": "${text}", "list": [1]})`);
  assert.deepEqual([run.json.results, run.json.sources], [{ text, list: [1] }, []]);
});

Deno.test("the sources go to stderr, and a child's hold in its parent, also after a resume", async () => {
  const first = await fastRlm(["Why?", "in"], {
    files: FILES,
    model: [repl("found = await llm_query('disk (90%) full')"), { failure: "usage_limit" }],
    child: repl("FINAL('Full ' + cite(context, line=2))"),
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
  await runOn("old = cite('ERROR disk', line=2)\nFINAL(0)", { flags });
  const run = await runOn("FINAL(f\"{old} {cite('ours')}\")", { flags });
  assert.deepEqual(placesOf(run), [[1, "app.log", null, 2], [2, "notes.txt", null, 3]]);
});

Deno.test("a quote is whole words and numbers, and stands for one place", async () => {
  const files = {
    "in/a.txt":
      "It was unprofitable, a non-profit with 15 million, -5% on 2019-2020, -$7 or 3.25.\n" +
      "We can't say. Acme's tenant pays the rent monthly in Mu\u0308nchen. ___Jo Doe___\n" +
      "Rest 1/4 day, or work 9½ hours. Pay 1 200 for 10⁶ il\u200blegal acts at 11:45.\n" +
      "本合同自双方签字之日起\n生效，有效期三年。\n",
    "in/b.log": Array.from({ length: 147 }, (_, n) => `12:${n} link down\n`).join(""),
  };
  const refused = [
    "profitable",
    "profit with",
    "5 million",
    "5% on",
    "$7",
    "7 or",
    "or 3",
    "25",
    "We can",
    "4 day",
    "Rest 1",
    "work 9",
    "200 for",
    "Pay 1",
    "for 10",
    "legal acts",
    "at 11",
  ];
  const found = [
    "unprofitable",
    "2020",
    "-5% on",
    "3.25",
    "Acme",
    "München",
    "Jo Doe",
    "1 200 for 10⁶",
    "之日起生效",
  ];
  const run = await runOn(
    `def place(quote, **where):
    try:
        return cite(quote, **where)
    except ValueError as error:
        return str(error)
results = {
    "refused": [q for q in ${JSON.stringify(refused)} if "not in" not in place(q, file="a.txt")],
    "found": [q for q in ${JSON.stringify(found)} if place(q)[0] != "["],
    "near": "pays the rent monthly" in place("pays the rent weekly"),
    "many": place("link down"),
}
users = ["a", "b"]
shown = lines(40, 40, "b.log")
FINAL(results | {"shown": shown, "marks": [place("link down"), "users" + place("link down", line=90), users[1]]})`,
    { files },
  );
  const { results } = run.json;
  assert.deepEqual([results.refused, results.found, results.shown], [
    [],
    [],
    "40: 12:39 link down",
  ]);
  assert.ok(results.near);
  assertMentions(results.many, "several places", "b.log, line 1;", "`line`");
  assert.deepEqual(run.json.sources.map(({ line }) => line), [40, 90]);
});

Deno.test("a refused quote that is written anyway is named to the model, and then to the user", async () => {
  const run = await runOn([
    `for quote in ["Sales fell 9%", "the unit opened", "dropped in the end"]:
    try:
        cite(quote)
    except ValueError:
        pass
open("/output/a.md", "w").write("They say the unit\\nopened.")
FINAL("Sales fell 9%")`,
    'FINAL("Sales fell 9%")',
  ]);
  for (const text of [lastText(run.requests[1]), run.json.notes.join()]) {
    assertMentions(text, '"Sales fell 9%"', '"the unit opened"');
    assert.doesNotMatch(text, /dropped in the end/);
  }
});

Deno.test("a printed search fits the output, with each match in view or its line named", async () => {
  const line = (n) => `${"before ".repeat(150)}needle-${n} ${"after ".repeat(100)}\n`;
  const run = await runOn([
    'import re\nprint(search(re.compile("needle - \\\\d  # a number", re.X), around=0, limit=80))',
    "FINAL(0)",
  ], { files: { "in/a.txt": Array.from({ length: 80 }, (_, n) => line(n + 1)).join("") } });
  const output = lastText(run.requests[1]);
  assert.doesNotMatch(output, /characters cut/);
  assertMentions(output, "80 matching lines", "needle-1 ", "needle-25 ", /No room .* 79, 80$/m);
});
