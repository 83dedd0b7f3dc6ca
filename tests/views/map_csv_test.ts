import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { assertExit, assertMentions, fastRlm } from "../support/mod.ts";
import { mapping, repl } from "../support/script.ts";
import { event, logOf } from "./logs.ts";

function rowsIn({ dir }, delimiter = ",") {
  const text = readFileSync(join(dir, "m.csv"), "utf8");
  assert.equal(text[0], "\ufeff");
  return Papa.parse(text, { delimiter, skipEmptyLines: true }).data;
}

Deno.test("--csv writes the map that is chosen, and lists them when none is", async () => {
  const code = `await llm_map(["é, \\"a\\"", "b" * 400, "é, \\"a\\""], "First job")
FINAL(await llm_map(["c"], "Second job", {"type": "integer"}))`;
  const run = await fastRlm(["q"], { model: repl(code), ask: mapping(() => "-3") });
  const csv = (...flags) => fastRlm(["log", run.logFile, "--csv", "m.csv", ...flags]);
  for (const refused of [await csv(), await csv("--map", "3")]) {
    assertExit(refused, 2);
    assertMentions(refused.stderr, "--map 1  First job (2 items)", "--map 2  Second job (1 item)");
  }
  assert.deepEqual(rowsIn(await csv("--map", "1")), [
    ["item", "result", "occurrences"],
    ['é, "a"', "-3", "2"],
    ["b".repeat(300) + "…", "-3", "1"],
  ]);
  assert.deepEqual(rowsIn(await csv("--map", "2"))[1], ["c", "-3"]);
});

Deno.test("no cell of the CSV starts a formula", async () => {
  const items = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    "\t=1",
    "\r=1",
    " =1",
    "=1\n2",
    "＝1",
    "-1\n+A1",
  ];
  const results = items.map((item) => JSON.stringify(item));
  const log = logOf([
    event(0, "map_results", { job: "j", items, results }),
    event(0, "map_results", { job: "j", items: ["a"], results: ['"b;=1+1\\n=2"'] }),
  ]);
  const run = await fastRlm(["log", "a.jsonl", "--csv", "m.csv"], { files: { "a.jsonl": log } });
  const rows = rowsIn(run).slice(1);
  assert.deepEqual(rows.slice(0, -1).map(([item]) => item), items.map((item) => `'${item}`));
  for (const [, result] of rows) assert.doesNotMatch(result, /(^|[;\n])\s*[=+@＝-]/);
});

Deno.test("--csv says why a log has no map, and will not replace a log", async () => {
  const old = join(import.meta.dirname, "../runs/released/0.1.0/stopped.jsonl");
  assertMentions((await fastRlm(["log", old, "--csv", "m.csv"])).stderr, "0.1.0");
  assertMentions((await fastRlm(["log", "--csv", "run.jsonl"])).stderr, "ending in .csv");
});
