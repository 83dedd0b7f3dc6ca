import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { printable } from "../../lib/views/terminal.ts";
import { assertExit, assertMentions, fastRlm, offlineTest } from "../support/mod.ts";
import { itemsOf, repl } from "../support/script.ts";
import { call, event, logOf } from "./logs.ts";
import { cellsOf, openReport, openReportOf, PHONE, tabTo } from "./report_page.ts";

function answering(result, query = "q") {
  return logOf([
    event(0, "run_start", { query, format_version: 2 }),
    event(1, "final_result", { result }),
    event(1, "run_end", { status: "answered" }),
  ]);
}

offlineTest(
  "a real run's report has its answer, source, file and map, by keyboard on a phone",
  async () => {
    const lines = Array.from(
      { length: 30 },
      (_, n) => `ticket ${n}: ${n % 3 ? "refund" : "crash"}`,
    );
    const code = `lines = context.splitlines()
labels = await llm_map(lines, "Name the team.", {"enum": ["billing", "bugs"]})
open("teams.csv", "w").write("team\\n" + "\\n".join(labels))
open("dot.svg", "w").write('<svg xmlns="http://www.w3.org/2000/svg" width="50" height="9">'
    '<script>console.log(1)</script><image href="x.png"/></svg>')
FINAL(f"## Teams\\n\\n**Billing** leads {cite('ticket 7: refund')}, not labels[1] or [9].")`;
    let replies = 0;
    const ask = (request) =>
      itemsOf(request).slice(replies++ === 0 ? 1 : 0)
        .map(([id, item]) => `${id}|${item.includes("crash") ? "bugs" : "billing"}`).join("\n");
    const query = "Which team gets the most tickets? " + "Think of every case. ".repeat(60) + "END";
    const files = { "tickets.txt": lines.join("\n") };
    const run = await fastRlm([query, "tickets.txt"], { files, model: repl(code), ask });
    assertExit(run, 0);

    await using report = await openReportOf(run, PHONE);
    const { page } = report;
    assertMentions(
      await page.innerText("header"),
      "Whole answer",
      "tickets.txt (",
      "Cost",
      "3 calls",
    );
    assert.equal((await page.textContent("header")).split("Which team").length, 2);
    const answer = await page.locator(".document").boundingBox();
    assert.ok(
      answer.y + answer.height < PHONE.viewport.height,
      "The answer is on the first screen",
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
    assert.equal(await page.innerText(".document h4"), "Teams");
    assert.equal(await page.$eval("figure img", (image) => image.naturalWidth), 50);

    await tabTo(page, ".rest summary");
    await page.keyboard.press("Enter");
    assertMentions(await page.innerText("header"), "END");
    assert.equal(await page.locator("a.marker").count(), 1);
    await tabTo(page, "a.marker");
    await page.keyboard.press("Enter");
    assert.equal(await page.innerText(":target mark"), "ticket 7: refund");
    assertMentions(await page.innerText(":target"), "tickets.txt, line 8", "ticket 6", "ticket 8");

    await tabTo(page, "[download='teams.csv']");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.keyboard.press("Enter"),
    ]);
    assert.match(readFileSync(await download.path(), "utf8"), /^team\nbugs\nbilling\n/);

    assertMentions(await page.innerText(".map"), "Name the team.", "30 items");
    const tally = await page.locator(".map summary").allTextContents();
    assert.deepEqual(tally, ["billing2066.7%", "bugs1033.3%"]);
    await tabTo(page, ".map summary");
    await page.keyboard.press("Enter");
    assertMentions(await page.innerText(".map"), "ticket 1: refund\tbilling");

    for (const bar of await page.locator(".timeline rect").all()) {
      assert.ok((await bar.boundingBox()).width >= 3);
    }
    await tabTo(page, "a:has(rect.retried)");
    await page.keyboard.press("Enter");
    const refused = await page.innerText(":target");
    assertMentions(refused, "1 of 30 results refused", "ticket 3: crash → bugs", "Name the team.");
    assertMentions(await page.textContent(".call.done"), "End of the prompt", "END");
    assert.deepEqual(report.trouble.filter((line) => !/Content Security Policy/.test(line)), []);

    const written = run.log.at(-1).files.find((path) => path.endsWith("teams.csv"));
    appendFileSync(written, "private");
    await using later = await openReportOf(run);
    assert.equal(await later.page.locator("[download='teams.csv']").count(), 0);
    assertMentions(await later.page.innerText("main"), "moved or changed");
  },
);

offlineTest("a run that lost a call looks unlike one that made up for it", async () => {
  const code = `try: await llm_ask("start " + "x" * 5000 + " end", {"type": "integer"})
except Exception: pass
FINAL(1)`;
  const lost = await fastRlm(["q"], { model: repl(code), ask: "no number" });
  await using report = await openReportOf(lost);
  const text = await report.page.textContent("body");
  assertMentions(text, "Not whole", "1 sub-call got no reply", "It missed the schema");
  assertMentions(text, `start ${"x".repeat(5000)} end`, "in a Python REPL");
  assert.equal(await report.page.locator("rect.retried").count(), 0);

  const mended = await fastRlm(["q"], {
    model: repl(code),
    ask: ["no number", "7"],
  });
  await using second = await openReportOf(mended);
  assertMentions(await second.page.innerText("body"), "Whole answer", "of which 1 retried");
  assert.equal(await second.page.locator("rect.failed").count(), 0);
});

offlineTest(
  "an interrupted run says that it has no answer, and shows the code that it was in",
  async () => {
    const error = "The run was interrupted by SIGINT";
    await using report = await openReport(logOf([
      event(0, "run_start", { query: "q", format_version: 1 }),
      event(0, "execution_result", { step: 0 }),
      call(0, 1, { reply: repl("await llm_ask('slow')") }),
      call(1, 2, { kind: "ask", error }),
      event(2, "run_end", { status: "stopped", error }),
    ]));
    const text = await report.page.innerText("body");
    assertMentions(text, "No answer: stopped", error, "of which 1 cancelled");
    assert.equal(await report.page.innerText("pre.code"), "await llm_ask('slow')");
  },
);

offlineTest("logs of 0.1.0 render, and claim no more than they hold", async () => {
  const [answered, stopped] = ["answered", "stopped"].map((name) =>
    readFileSync(join(import.meta.dirname, `../runs/released/0.1.0/${name}.jsonl`), "utf8")
  );
  await using first = await openReport(answered);
  assert.equal(await first.page.innerText(".status"), "Answered");
  assert.notEqual(await first.page.innerText(".document"), "");

  const ending = [
    event(0, "final_result", { result: 1 }),
    event(0, "run_end", { status: "answered" }),
  ];
  await using second = await openReport(stopped + logOf(ending));
  const text = await second.page.textContent("body");
  assertMentions(text, "May not be whole: 1 failed call", "300 characters are on record");
});

offlineTest(
  "Markdown reads as a document, and what only looks like it stays as it is",
  async () => {
    const literal = "2*3*4, __init__, *.py and *.ts, ~5 to ~9, <b>T</b> f[0](x)\n[1]: a note";
    const markdown =
      `# Title\n\n${literal}\n\n3. **c**\n7. *g* \`x\`\n\n| a | b |\n|---|--:|\n| 1 | 2 |` +
      "\n\n![alt](x.png) [click](javascript:alert(1))\n\n| a |\n|---|\n| kept | too |";
    await using report = await openReport(answering(markdown));
    const answer = report.page.locator(".document");
    assert.equal(await answer.locator("h3").innerText(), "Title");
    assert.equal(await answer.locator("p").first().innerText(), literal);
    assert.deepEqual(await answer.locator("li").evaluateAll((all) => all.map((li) => li.value)), [
      3,
      7,
    ]);
    assert.deepEqual(await answer.locator("strong, em, code").allInnerTexts(), ["c", "g", "x"]);
    assert.deepEqual(await cellsOf(answer.locator("table")), [["a", "b"], ["1", "2"]]);
    assert.equal(await answer.locator("a, img, b").count(), 0);
    assertMentions(
      await answer.innerText(),
      "alt (x.png)",
      "click (javascript:alert(1))",
      "kept | too",
    );
  },
);

offlineTest("records are a table, with their order and digits, and print in full", async () => {
  const wide = Object.fromEntries(
    Array.from({ length: 12 }, (_, n) => [`column_${n}`, "some words"]),
  );
  const records = Array.from({ length: 300 }, (_, n) => ({ name: `r${n}`, y2024: "BIG", ...wide }));
  const log = answering(records).replaceAll('"y2024":"BIG"', '"2024":12345678901234567890.50');
  await using report = await openReport(log, { viewport: { width: 700, height: 900 } });
  const { page } = report;
  const cells = await cellsOf(page.locator(".document table"));
  assert.deepEqual([cells[0], cells[300]].map((row) => row.slice(0, 2)), [
    ["name", "2024"],
    ["r299", "12345678901234567890.50"],
  ]);
  await page.emulateMedia({ media: "print" });
  const clipped = await page.$$eval(
    ".answer *",
    (nodes) =>
      nodes.filter((node) =>
        node.scrollHeight > node.clientHeight + 1 && node.clientHeight > 0 ||
        node.getBoundingClientRect().right > 700
      ).length,
  );
  assert.equal(clipped, 0);
});

offlineTest("no character that changes direction reaches the page or the terminal", async () => {
  const text = "pay \u202e001$\u202c to \u2067x\u2069\u200f";
  const shown = "pay ⟨U+202E⟩001$⟨U+202C⟩ to ⟨U+2067⟩x⟨U+2069⟩";
  assert.equal(printable(text), shown);
  const code = `print("${text}")\nFINAL(await llm_map(["${text}"], "${text}") + [cite("${text}")])`;
  const ask = (request) => `${itemsOf(request)[0][0]}|${text}`;
  const name = "in\u202e.txt";
  const run = await fastRlm([text, name, "--verbosity", "full"], {
    model: repl(code),
    ask,
    files: { [name]: text },
  });
  assertExit(run, 0);
  await using report = await openReportOf(run);
  assert.equal(await report.page.innerText("h1"), shown);
  assert.doesNotMatch(readFileSync(report.file, "utf8") + run.stderr, /\p{Bidi_Control}/u);
});

offlineTest("an answer too large to lay out says so, or stays plain text", async () => {
  await using records = await openReport(answering(Array(100_500).fill(0)));
  assertMentions(
    await records.page.textContent(".document"),
    "100,500 rows. This is too long to show whole. All of it is in answer.json",
    "… 501 more",
  );
  const table = `${"a|".repeat(1000)}\n${"-|".repeat(1000)}\n${"x\n".repeat(40_000)}`;
  await using text = await openReport(answering(table));
  assert.equal(await text.page.textContent(".document"), table);
});
