// The files in format1/ were written by 0.1.0, with their folder's path taken out.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  itemsOf,
  lastText,
  mapping,
  repl,
} from "../support/mod.ts";

const fixture = (name) => readFileSync(join(import.meta.dirname, "format1", name));

Deno.test("a run that 0.1.0 stopped resumes, twice over, and pays only for what was left", async () => {
  const flags = ["--env-variables", '{"STAGE":"production"}'];
  const files = { "notes.txt": "production\nstaging\nproduction\n" };
  const first = await fastRlm(["resume", "old.jsonl", ...flags], {
    files: { ...files, "old.jsonl": fixture("stopped.jsonl") },
    model: [{ failure: "usage_limit" }],
    child: [],
    ask: [mapping((item) => 2 * item)],
  });
  assertExit(first, 3);
  assert.equal(itemsOf(first.requests[0]).length, 50);

  const second = await fastRlm(["resume", join(first.dir, "old.jsonl"), ...flags], {
    files,
    model: [repl("FINAL([stages, words, child, doubles == list(range(0, 700, 2))])")],
    child: [],
    ask: [],
  });
  assertAnswer(second, [2, ["re:same", "re:same", 7], 42, true]);
});

Deno.test("a finished log of 0.1.0 gives its answer, its figures and its report", async () => {
  const files = { "old.jsonl": fixture("answered.jsonl") };
  const again = await fastRlm(["resume", "old.jsonl", "--json"], { files, model: [] });
  assertMentions(again.stdout, '"results":100000000000000000000', '"gaps":[]', '"calls":1');
  const shown = await fastRlm(["log", "old.jsonl", "--stats", "--html", "old.html"], { files });
  assertMentions(shown.stdout, /Total tokens: +110/, /Status: +answered/);
  assertMentions(readFileSync(join(shown.dir, "old.html"), "utf8"), "Keep a total");
});

Deno.test("a session of 0.1.0 goes on with its variables and functions", async () => {
  const run = await fastRlm(["And twice that?", "--session-dir", "s"], {
    files: { "s/state.json": fixture("state.json") },
    model: [repl("FINAL(str(twice(total)))")],
  });
  assertAnswer(run, "200000000000000000000");
  assertMentions(lastText(run.requests[0]), "Q: Keep a total");
});
