// Opens a report in Chromium.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { assertExit, fastRlm } from "../support/mod.ts";

export const PHONE = { viewport: { width: 390, height: 664 } };

/** Writes the report of a log's text, and opens it. `trouble` holds each request and complaint. */
export async function openReport(log, options) {
  const run = await fastRlm(["log", "a.jsonl", "--html", "r.html"], { files: { "a.jsonl": log } });
  assertExit(run, 0);
  const file = join(run.dir, "r.html");
  const url = pathToFileURL(file).href;
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage(options);
  const trouble = [];
  page.on("request", (request) => request.url() === url || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  await page.goto(url);
  return { page, file, trouble, [Symbol.asyncDispose]: () => browser.close() };
}

export function openReportOf(run, options) {
  return openReport(Deno.readTextFileSync(run.logFile), options);
}

/** The text of each cell, row by row. */
export function cellsOf(table) {
  return table.evaluate(({ rows }) =>
    [...rows].map(({ cells }) => [...cells].map((cell) => cell.textContent))
  );
}

/** Presses Tab until the focus is on what `selector` matches. */
export async function tabTo(page, selector) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate((wanted) => document.activeElement.matches(wanted), selector)) return;
  }
  throw new Error(`Tab does not reach ${selector}`);
}
