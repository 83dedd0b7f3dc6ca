// The report, as someone reads it who has neither the log nor the tool.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { offlineTest } from "../support/offline.ts";
import { assertMentions, fastRlm, itemsOf, mapping, repl } from "../support/mod.ts";
import { openReportOf, PHONE, tabTo } from "./report_page.ts";

const press = async (page, selector) => (await tabTo(page, selector), page.keyboard.press("Enter"));
const hasFocus = (page, selector) =>
  page.evaluate((wanted) => document.activeElement.matches(wanted), selector);

offlineTest("a map shows every row, counts repeats, and names what it lost and why", async () => {
  const code = `rows = [f"row {n}" for n in range(1500)] + ["row 1"] * 499 + ["cursed"]
try: await llm_map(rows, "Which?")
except Exception: pass
FINAL(1)`;
  const label = mapping((item) => `a rather long label ${item.slice(4) % 12}`);
  const ask = (request) =>
    itemsOf(request).some(([, item]) => item === "cursed")
      ? { status: 400, body: { error: { message: "The content was flagged" } } }
      : label(request);
  const run = await fastRlm(["q"], { model: [repl(code), repl("FINAL(1)")], ask });
  await using report = await openReportOf(run, PHONE);
  const { page } = report;
  const tally = await page.locator(".map summary").allTextContents();
  assert.deepEqual(tally.slice(0, 2), ["No result10.1%", "a rather long label 162431.2%"]);
  assert.equal(await page.locator(".map tbody tr").count(), 1501);
  assertMentions(await page.textContent(".lost"), "cursed", "flagged");
  assertMentions(await page.textContent(".map"), "2,000 items, of which 1,501", "row 1 × 500");
  const isCut = (labels) => labels.some((each) => each.scrollWidth > each.clientWidth);
  assert.equal(await page.locator(".map summary b").evaluateAll(isCut), false);
  assert.equal(await page.locator("rect.failed").count(), 1);
  assertMentions(await page.textContent(".tree"), "llm_map call, split");
  assert.doesNotMatch(await page.innerText(".answer"), /index|cost nothing/);
  assert.doesNotMatch(await page.innerText("main"), /fast-rlm log|\.jsonl/);

  await tabTo(page, "[download='map.csv']");
  const [saved] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
  const csv = readFileSync(await saved.path(), "utf8");
  assert.equal(csv.match(/"row /g).length, 1500);
  assertMentions(csv, '"occurrences","error"', 'label 1","500"', /"cursed","","1",".*flagged/);
});

offlineTest(
  "a map's counts hold for several lists, and for more lost items than a log names",
  async () => {
    const code = `LABELS = {"enum": ["a", "b"]}
await llm_map(["a1"] * 9 + ["b1"], "By month", LABELS)
await llm_map(["a1"] + ["b1"] * 9, "By month", LABELS)
for rows in (["a1"], ["a1"] * 9 + ["b1"], ["a1"] * 9 + ["b1"]):
    await llm_map(rows, "After a trial", LABELS)
await llm_map(["a1"], "Hopeless", LABELS)
try: await llm_map(["a1"] + [f"x{n}" for n in range(10_500)], "Hopeless", LABELS)
except Exception: pass
FINAL(1)`;
    const ask = mapping((item) => item[0]);
    const run = await fastRlm(["q"], { model: [repl(code), repl("FINAL(1)")], ask });
    await using report = await openReportOf(run);
    const [months, trial, hopeless] = await report.page.locator(".map").allTextContents();
    assertMentions(months, "2 distinct items, each counted once", "a150.0%", "b150.0%");
    assertMentions(trial, "10 items, of which 2", "asked of 2 lists", "a990.0%");
    assertMentions(hopeless, "10,501 distinct items", "No result10,500", "10,000 of 10,500");
  },
);

offlineTest(
  "a map that lost every item is shown, and an answer names files as its reader has them",
  async () => {
    const code = `try: await llm_map(["a", "b", "b"], "Doomed")
except Exception: pass
open("/output/é 1.txt", "w").write("new")
FINAL("See /output/é 1.txt. Not /srv/output/é 1.txt, /output/é 1.txt.gz or /output/b.")`;
    const ask = { status: 400, body: { error: { message: "The content was flagged" } } };
    const files = { "é 1.txt": "mine" };
    const run = await fastRlm(["q", "-o", ".", "--json"], { model: repl(code), ask, files });
    const rest = ". Not /srv/output/é 1.txt, /output/é 1.txt.gz or /output/b.";
    assert.equal(run.json.results, `See é 1 (2).txt${rest}`);
    await using report = await openReportOf(run, PHONE);
    const { page } = report;
    assert.equal(await page.innerText(".document p"), `See é 1 (2).txt${rest}`);
    assertMentions(
      await page.textContent(".map"),
      "Doomed",
      "No result3100.0%",
      "b × 2",
      "flagged",
    );
  },
);

offlineTest("links lead to each section and back, and the keyboard keeps its place", async () => {
  const code = `import os
for year in ("2024", "2025"):
    os.mkdir(year)
    open(f"{year}/totals.csv", "w").write(year)
FINAL(f"_Both_ ~~old~~ R&amp;D {cite('red')}{cite('blue')}, again [1, 2], not [1, 9].\\n\\n1. a\\n1. b")`;
  const run = await fastRlm(["q", "a.txt"], { files: { "a.txt": "red\nblue" }, model: repl(code) });
  await using report = await openReportOf(run);
  const { page } = report;
  assert.equal(
    await page.innerText(".document p"),
    "Both old R&D [1][2], again [1, 2], not [1, 9].",
  );
  assert.deepEqual(await page.locator(".document :is(em, del)").allInnerTexts(), ["Both", "old"]);
  assert.equal(await page.locator("a.marker").count(), 4);
  assert.equal(await page.locator(".document li").last().getAttribute("value"), "2");
  assert.deepEqual(await page.locator("[download]").allInnerTexts(), [
    "2024/totals.csv",
    "2025/totals.csv",
  ]);

  await press(page, "#marker-2");
  await press(page, "#source-2 .back");
  assert.ok(await hasFocus(page, "#marker-2"));
  await page.click("nav >> text=Timeline");
  await press(page, "#bar-0");
  assert.ok(await hasFocus(page, "#call-0"));
  await press(page, "#call-0 .back");
  assert.ok(await hasFocus(page, "#bar-0"));
});
