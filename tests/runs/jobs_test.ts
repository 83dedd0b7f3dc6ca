import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  assertAnswer,
  assertBestEffort,
  assertExit,
  assertMentions,
  assertRefused,
  lastText,
  mapping,
  repl,
  writeFiles,
} from "../support/mod.ts";
import { newFolder } from "./folder.ts";

const NO_MODEL = { config: { primary_agent: undefined } };
const header = (...lines) => ["/// fast-rlm", ...lines, "///"].map((l) => `# ${l}\n`).join("");

Deno.test("a job with no sub-call needs no model, and what a model would see goes to the notes", async () => {
  const { cwd, run } = newFolder({
    "a.csv": "item,n\na,10\nb,25\nc,7\nTotal,42\n",
    // As an editor on Windows saves it.
    "sum.py": "\ufeff" + (header("version: 1", "question: How many?") +
      `print("hello")\nrows = sql("SELECT sum(n) AS n FROM context")\n` +
      `save_table("sum.csv", rows)\nFINAL({"n": rows[0]["n"], "see": cite("b,25")})`)
      .replaceAll("\n", "\r\n"),
  });
  assertAnswer(await run(["Earlier?", "a.csv"], { model: repl("kept = 5\nFINAL(0)") }), 0);
  const done = await run(["run", "sum.py", "a.csv", "--json", "-o", "out"], NO_MODEL);
  assertExit(done, 0);
  const { results, notes, sources, files, usage, log_file } = done.json;
  assert.deepEqual([results, usage.cost, sources[0].line], [{ n: 42, see: "[1]" }, 0, 3]);
  assertMentions(notes.join("\n"), /Total/, "printed:\n  | hello");
  assertMentions(readFileSync(files[0], "utf8"), "42");
  assertExit(await run(["log", log_file, "--html", "r.html"]), 0);
  assertMentions(readFileSync(join(cwd, "r.html"), "utf8"), "How many?", "Whole answer");
  // A bare -c passes over the job.
  assertAnswer(await run(["-c", "And?"], { model: repl("FINAL(kept)") }), 5);
});

Deno.test("a job that no longer fits its data names its line, and a command that repairs it", async () => {
  const code = `rows = sql("FROM context")\nassert "price" in rows[0], "no price"\nFINAL(1)`;
  const { run } = newFolder({ "a.csv": "item,cost\na,1\n", "j.py": header("version: 1") + code });
  const failed = await run(["run", "j.py", "a.csv"]);
  assertExit(failed, 1);
  assertMentions(failed.stderr, "j.py, line 5", "AssertionError: no price");
  assert.doesNotMatch(failed.stderr, /resume|Variables set/);
  const [, id, query] = failed.stderr.match(/To repair it: .* --run (\w+) '(.*)'/);
  const repair = repl(code.replaceAll("price", "cost"));
  const repaired = await run(["--run", id, query], { model: repair });
  assertAnswer(repaired, 1);
  assertMentions(lastText(repaired.requests[0]), code, "AssertionError");
  assertAnswer(await run(["save", "new.py"], { model: [repair] }), "new.py");
});

Deno.test("a job is refused or fails plainly where it is at fault, and its header sets nothing", async () => {
  const { cwd, run } = newFolder();
  const runJob = (code, args = ["a.log"], options = {}) => {
    writeFiles(cwd, { "j.py": code });
    return run(["run", "j.py", ...args], options);
  };
  const settings = ["max_money_spent: 99", "allow_hosts: [localhost]", "primary_agent: other"];
  assertRefused(await runJob(header("version: 1", ...settings)), "cannot set max_money_spent, al");
  assertRefused(await runJob(header("version: 2")), "newer fast-rlm");
  assertRefused(
    await runJob("# /// fast-rlm\n# version: 1\nFINAL(1)"),
    'end with the line "# ///"',
  );
  assertRefused(await runJob("FINAL(len(context))", []), "no input");
  assertRefused(await run(["run", "none.py", "a.log"]), "no such file");
  assertRefused(await run(["run", "a.log"]), "does not end with .py");
  const schema = header("version: 1", "output_schema: {type: integer}");
  for (
    const [code, fact, options] of [
      ["x = 1", "without calling FINAL"],
      [`${schema}FINAL("x")`, "fails the schema"],
      ["try: await llm_ask('x')\nexcept Exception: pass", /needs a model. No agent/, NO_MODEL],
    ]
  ) {
    const failed = await runJob(code, undefined, options);
    assertExit(failed, 1);
    assertMentions(failed.stderr, fact);
    assert.equal(failed.stdout, "");
  }
});

Deno.test("a job keeps to the budget, resumes for free, and cannot wave a gap away", async () => {
  const { cwd, run } = newFolder({
    "a.log": "one\ntwo\nthree\n",
    "j.py": "FINAL([await llm_ask(word) for word in context.split()])",
    "gap.py": "try: await llm_ask('x')\nexcept LLMError: pass\nFINAL(1, despite='no matter')",
  });
  const stopped = await run(["run", "j.py", "a.log", "--max-global-calls", "2"], { ask: lastText });
  assertExit(stopped, 3);
  assert.ok(stopped.requests.length <= 2);
  writeFiles(cwd, { "j.py": "FINAL('edited')" });
  const log = stopped.stderr.match(/To go on: .* resume (\S+)/)[1];
  const resumed = await run(["resume", log, "--max-global-calls", "9"], { ask: lastText });
  assertAnswer(resumed, ["one", "two", "three"]);
  assert.equal(stopped.requests.length + resumed.requests.length, 3);
  const gap = await run(["run", "gap.py", "a.log"], { ask: { failure: "rejected" } });
  assertBestEffort(gap, 1, "1 sub-call got no reply");
});

Deno.test("a resumed job has only the notes that still hold", async () => {
  const { run } = newFolder({
    "a.log": Array.from({ length: 900 }, (_, n) => `line ${n}`).join("\n"),
    "j.py": 'print("hello")\nFINAL(len(await llm_map(context.splitlines(), "Which?")))',
  });
  const ask = mapping(() => "a");
  const stopped = await run(["run", "j.py", "a.log", "--json", "--max-global-calls", "2"], { ask });
  assertMentions(`${stopped.stderr}${stopped.json.error}`, "was refused");
  const flags = ["--json", "--max-global-calls", "99"];
  const { json } = await run(["resume", stopped.json.log_file, ...flags], { ask });
  assert.deepEqual([json.results, json.notes], [900, ["The job printed:\n  | hello"]]);
});

Deno.test('a marked rise in "other" or in cells that are not found is a note', async () => {
  const lines = (others) =>
    Array.from({ length: 200 }, (_, n) => `${n < others ? "odd" : "fee"} ${n}`);
  const { run } = newFolder({
    "same.txt": lines(14).join("\n"),
    "moved.txt": lines(60).join("\n"),
    ...Object.fromEntries([1, 2, 3, 4].map((n) => [`docs/${n}.txt`, `A recipe for ${n}.`])),
    "j.py": header("version: 1", 'other: {"fees, Other": 0.05}') +
      `FINAL(len(await llm_map(context.splitlines(), "Topic?", {"enum": ["fees", "Other"]})))`,
    "r.py": header("version: 1", "not_found: {law: 0, term: 0.9}") +
      `FINAL(len(await llm_extract(context, {"law": "the law", "term": "the term"})))`,
  });
  const notesOf = async (job, path, ask) =>
    (await run(["run", job, path, "--json"], { ask })).json.notes;
  const ask = mapping((item) => item.startsWith("odd") ? "Other" : "fees");
  assert.deepEqual(await notesOf("j.py", "same.txt", ask), []);
  assertMentions(`${await notesOf("j.py", "moved.txt", ask)}`, "60 of 200", "30%, up from 5%");
  const none = { value: null, quote: null };
  const notes = await notesOf("r.py", "docs", JSON.stringify({ law: none, term: none }));
  assert.equal(notes.length, 1);
  assertMentions(notes[0], '"law" was not found in 4 of 4');
});
