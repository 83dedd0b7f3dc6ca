// A follow-up builds on earlier work, and never passes off partial or stale work as whole.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { filesIn } from "../../lib/state/store.ts";
import { assertAnswer, assertExit, assertMentions, lastText, repl } from "../support/mod.ts";
import { newFolder } from "./folder.ts";

const read = (path) => readFileSync(path, "utf8");

Deno.test("after the input has grown, any way of reading an old variable is a gap", async ({ step }) => {
  const { run, cwd } = newFolder();
  const first = `n = len(context.split())
def twice(): return 2 * n
def thrice(k=n): return 3 * k
for line in context.split(): pass
rows = [{"n": n}]
FINAL(n)`;
  await run(["Count", "a.log"], { model: repl(first) });
  const [{ id }] = (await run(["runs", "--json"])).json;
  appendFileSync(join(cwd, "a.log"), "three\n");
  const fresh = "n = len(context.split())";
  // Ten at most: the variables of only the last ten runs are kept.
  const cases = {
    "by name": [["FINAL(n)"], 2, "n"],
    "in a function": [["FINAL(twice())"], 4, "n"],
    "as a default": [["FINAL(thrice())"], 6, "n"],
    "through globals": [["FINAL(globals()['n'])"], 2, "n"],
    "as a table": [["FINAL(sql('SELECT n FROM rows')[0]['n'])"], 2, "rows"],
    "past an assignment that does not run": [[`if 'n' not in dir(): ${fresh}\nFINAL(n)`], 2, "n"],
    "through a new variable": [["m = n + 1", fresh, "FINAL(m)"], 3, "m"],
    "through a list": [["out = []", "out.append(n)", fresh, "FINAL(out)"], [2], "out"],
    "not by a local of that name, or once it is computed afresh": [[
      `(lambda n: n)(1) + sum(n for n in [1])\nfor line in context.split(): line\n${fresh}\nFINAL(twice())`,
    ], 6],
    "nor once the model has heeded the gap": [["FINAL(n)", `${fresh}\nFINAL(n)`], 3],
  };
  for (const [name, [blocks, answer, doubted]] of Object.entries(cases)) {
    await step(name, async () => {
      let turn = 0;
      const model = () => repl(blocks[Math.min(turn++, blocks.length - 1)]);
      const { json, requests, stderr } = await run(["--run", id, "Now?", "--json", "-q"], {
        model,
      });
      assert.deepEqual([json.results, json.status], [answer, doubted ? "stopped" : "answered"]);
      assert.deepEqual(
        json.gaps.map((gap) => gap.match(/used (.*?), from/)[1]),
        doubted ? [doubted] : [],
      );
      assertMentions(lastText(requests[0]), "- n, rows: the input has changed");
      assertMentions(stderr, /changed: a\.log/);
    });
  }
});

Deno.test("only what a question with a gap has set is doubted, for as long as it is kept", async () => {
  const { run } = newFolder();
  const session = ["--session-dir", "s", "--json"];
  await run(["First", "a.log", ...session], { model: repl("whole = 1\nFINAL(0)") });
  const second = await run(["Second", ...session], {
    model: repl("found = len(await batch_llm_query(llm_ask('a')))\nFINAL(found)"),
    ask: { failure: "rejected" },
  });
  assertExit(second, 3);
  assertExit(await run(["Third", ...session], { model: repl("FINAL(whole)") }), 0);
  const fourth = await run(["Fourth", ...session], { model: repl("FINAL(found)") });
  assertExit(fourth, 3);
  assertMentions(fourth.json.gaps.join(), "used found", "1 sub-call got no reply");
});

Deno.test("input that is piped again and differs makes the variables stale too", async () => {
  const { run } = newFolder();
  await run(["Count"], { stdin: "a b", model: repl("n = len(context)\nFINAL(n)") });
  assertAnswer(await run(["-c", "Same", "-"], { stdin: "a b", model: repl("FINAL(n)") }), 3);
  const stale = await run(["-c", "Grown", "-"], { stdin: "a b c", model: repl("FINAL(n)") });
  assertExit(stale, 3);
  // A resume would only replay that code.
  const [, id, query] = stale.stderr.match(/To go on: .* --run (\w+) '(.*)'/);
  assertAnswer(await run(["--run", id, query], { model: repl("FINAL(len(context))") }), 5);
});

Deno.test("a follow-up whose earlier state has gone says so to the model and the user", async () => {
  const { run, state } = newFolder();
  await run(["Count", "a.log"], { model: repl("n = 2\nFINAL(n)") });
  rmSync(filesIn(state).find(({ path }) => path.endsWith("state.json")).path);
  const next = await run(["-c", "And?", "-q"], { model: repl("FINAL('n' in dir())") });
  assertAnswer(next, false);
  for (const told of [next.stderr, lastText(next.requests[0])]) {
    assertMentions(told, "no longer kept");
  }
});

Deno.test("a follow-up finds the earlier files, with the user's edits, and delivers those it changes", async () => {
  for (const [flags, next] of [[[], ["-c"]], [["--session-dir", "s"], ["--session-dir", "s"]]]) {
    const { run } = newFolder();
    const { json: { files: [gone, notes, rows] } } = await run([
      "Write",
      "a.log",
      "--json",
      ...flags,
    ], {
      model: repl(`import os
os.mkdir("sub")
for name in ("gone.csv", "sub/rows.csv"): open(name, "w").write("1\\n")
open("/output/notes.md", "w").write("One " + cite("one"))
FINAL(0)`),
    });
    rmSync(gone);
    appendFileSync(rows, "edited\n");
    const append = (name, text) =>
      run([...next, "Add", "--json"], {
        model: repl(`open("${name}", "a").write(${text})\nFINAL(0)`),
      });
    const second = await append("sub/rows.csv", "'2'");
    assert.deepEqual(second.json.files.map(read), ["1\nedited\n2"]);
    assert.equal(read(rows), "1\nedited\n");
    assertMentions(
      lastText(second.requests[0]),
      /under \/output.*notes\.md, sub\/rows\.csv/,
      /no longer.*gone\.csv/,
    );

    const third = await append("/output/notes.md", "', two ' + cite('two')");
    const list = '- [1] a.log, line 1: "one"\n';
    assert.equal(read(notes), `One [1]\n\n## Sources\n\n${list}`);
    assert.deepEqual(third.json.files.map(read), [
      `One [1], two [2]\n\n## Sources\n\n${list}- [2] a.log, line 2: "two"\n`,
    ]);
  }
});
