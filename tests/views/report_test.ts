import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { assertMentions, offlineTest } from "../support/mod.ts";
import { call, event, logOf, spent, wideRun } from "./logs.ts";
import { openReport } from "./report_page.ts";

offlineTest(
  "the report of 5,000 calls is one private file, whose timeline opens each call",
  async () => {
    await using report = await openReport(logOf(wideRun({ asks: 4000, children: 500 })));
    const { page } = report;
    assert.equal(statSync(report.file).mode & 0o777, 0o600);
    const text = await page.innerText("body");
    assertMentions(text, "cancel most often", "Charged twice", "5,004", "model=haiku", "NameError");
    assertMentions(text, "Child agents: 500 done", "Calls: 4,000 done, 1 failed");
    assert.ok(!text.includes("Batch 21"), "Long lists start folded");
    assert.equal(await page.locator(".timeline rect").count(), 5004);
    const colour = (selector) => page.$eval(selector, (node) => getComputedStyle(node).color);
    assert.notEqual(await colour(".hljs-keyword"), await colour("code"));

    await page.locator("rect.failed").dispatchEvent("click");
    assertMentions(await page.innerText(":target"), "Batch 21", "overloaded");
    assert.deepEqual(report.trouble, []);
  },
);

offlineTest(
  "markup in any field of a log stays text, and a narrow page does not overflow",
  async () => {
    const text =
      `"'></title></svg></code></pre><script>console.log(1)</script><img src=x.png>&amp;`;
    const child = { run_id: text, parent_run_id: "5b1c7e52", depth: 1 };
    const log = logOf([
      event(0, "run_start", { query: text, recipe: { paths: [text] } }),
      event(0, "notice", { text }),
      event(0, "execution_result", {
        step: 1,
        code: text,
        output: "x".repeat(999),
        reasoning: text,
      }),
      event(0, "execution_result", { step: 2, code: text.repeat(999), output: text }),
      event(0, "agent_start", { ...child, model: text, task: text }),
      call(0, 1, {
        ...child,
        model: text,
        prompt: text,
        reply: text,
        error: text,
        spent: spent(1, 1, 1),
      }),
      event(1, "tool_call", { name: text, result: JSON.stringify(text) }),
      event(1, "map_results", { job: text, instruction: text, items: [text], results: [text] }),
      event(1, "output_file", { path: text, stamp: text }),
      event(1, "agent_end", { ...child, error: text }),
      event(1, "final_result", { result: { [text]: "ID" } }),
      event(1, "run_end", {
        status: "stopped",
        error: text,
        gaps: [text],
        citations: [{ n: 1, file: text, quote: text, before: text, after: text }],
      }),
    ]).replace('"ID"', "12345678901234567890");
    await using report = await openReport(log, { viewport: { width: 380, height: 800 } });
    const { page } = report;
    assert.equal(await page.locator("script, img").count(), 0);
    assert.equal(await page.innerText("h1"), text);
    assert.equal(await page.locator("pre.code").first().innerText(), text);
    assertMentions(await page.innerText("body"), "best effort", "12345678901234567890");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
    assert.deepEqual(report.trouble, []);

    await page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<img src=x.png>"));
    await page.waitForFunction(() => document.images[0].complete);
    assertMentions(report.trouble.join(), "Content Security Policy");
  },
);
