import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { filesIn } from "../../lib/state/store.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";
import { newFolder } from "./folder.ts";

Deno.test("paths follow the query, beside -f and -m", async () => {
  const { run } = newFolder();
  const done = await run(["- list them", "a.log", "-m", "other", "-f", "b.log"], {
    model: repl("FINAL(list(context))"),
  });
  assertAnswer(done, ["a.log", "b.log"]);
  assert.equal(done.requests[0].model, "other");
  assertAnswer(await run(["--", "provider"], { model: repl("FINAL(context)") }), "provider");
});

Deno.test("-c has the inputs, agents, answers and variables of the last run, and of those before", async () => {
  const { run } = newFolder();
  const first = await run([
    "How many?",
    "a.log",
    "-m",
    "other",
    "--output-schema",
    '{"type":"integer"}',
  ], {
    model: repl(`tally = {line: await llm_ask(line) for line in context.split()}
for scratch in tally: print("saw", scratch)
FINAL(len(tally))`),
    ask: "ok",
  });
  assertAnswer(first, 2);
  assert.doesNotMatch(lastText(first.requests[0]), /commit|earlier/i);

  const second = await run(["-c", "Which?"], {
    model: repl("names = list(tally)\nFINAL(context)"),
    ask: [],
  });
  assertAnswer(second, "one\ntwo\n");
  assert.equal(second.requests[0].model, "other");
  const look = lastText(second.requests[0]);
  assertMentions(look, "Q: How many?\nA: 2", "{'one': 'ok', 'two': 'ok'}", "#> saw two");
  assert.doesNotMatch(look, /- scratch/);

  const third = await run(["-c", "And here?", "b.log"], { model: repl("FINAL([names, context])") });
  assertAnswer(third, [["one", "two"], "three\n"]);
  assertMentions(lastText(third.requests[0]), "Q: How many?", "Q: Which?");
  for (const told of [third.stderr, lastText(third.requests[0])]) {
    assertMentions(told, "b.log (added), a.log (no longer included)");
  }
});

Deno.test("-c says when an input has changed, and what an earlier answer lacked", async () => {
  const { run, cwd } = newFolder();
  const first = await run(["First", "a.log"], {
    model: repl("found = len(await batch_llm_query(llm_ask('a')))\nFINAL(found)"),
    ask: { failure: "rejected" },
  });
  assertExit(first, 3);
  appendFileSync(join(cwd, "a.log"), "more\n");
  const second = await run(["-c", "Second"], { model: repl("FINAL(len(context))") });
  assertAnswer(second, 13);
  for (const told of [second.stderr, lastText(second.requests[0])]) {
    assertMentions(told, /changed.*a\.log/, "1 sub-call got no reply");
  }
  assertMentions(lastText(second.requests[0]), "A (not whole): 1");
});

Deno.test("a session with more caveats than it shows says that older ones exist", async () => {
  const caveats = Array.from({ length: 11 }, (_, n) => `gap ${n}`);
  const flags = ["--session-dir", "s", "--json"];
  const model = repl("FINAL(1)");
  const files = { "s/state.json": JSON.stringify({ version: 1, caveats }) };
  const first = await fastRlm(["First", ...flags], { files, model });
  const { json } = await fastRlm(["Second", ...flags], { cwd: first.dir, model });
  assert.equal(json.notes.length, 10);
  assertMentions(json.notes.join(), "older results may be partial", "gap 10");
});

Deno.test("-c has what was piped, and asks again for secrets, which it does not keep", async () => {
  const { run, state } = newFolder();
  const secret = ["--env-variables", '{"KEY": "a-long-secret"}'];
  await run(["First", ...secret], {
    stdin: "piped",
    model: repl("import os\nFINAL(os.environ['KEY'])"),
  });
  assert.throws(() => execFileSync("grep", ["-r", "a-long-secret", state]));
  assertRefused(await run(["-c", "Second"]), "env_variables");
  for (const query of ["Second", "Third"]) {
    assertAnswer(await run(["-c", query, ...secret], { model: repl("FINAL(context)") }), "piped");
  }
});

Deno.test("a log that someone else left in the folder is neither followed up on nor resumed", async () => {
  const { run, cwd } = newFolder();
  const theirs = await fastRlm(["Theirs", "a.log"], { cwd, model: { failure: "usage_limit" } });
  assertExit(theirs, 3);
  assertRefused(await run(["-c", "Mine"]), "no run");
  assertRefused(await run(["resume"]), "no unfinished run");
});

Deno.test("resume takes the latest unfinished run, even a follow-up", async () => {
  const { run } = newFolder();
  await run(["First", "a.log"], { model: repl("n = 1\nFINAL(n)") });
  await run(["-c", "Second"], { model: [repl("n += 1"), { failure: "usage_limit" }] });
  await run(["Another", "b.log"], { model: repl("FINAL(0)") });
  assertAnswer(await run(["resume"], { model: [repl("FINAL(n)")] }), 2);
  assertAnswer(await run(["-c", "Third"], { model: repl("FINAL(n + 1)") }), 3);
});

Deno.test("a session's query with no input has the last one's, and --no-follow-ups keeps nothing", async () => {
  const { run, state } = newFolder();
  const model = repl("FINAL(context)");
  await run(["First", "a.log", "--no-follow-ups"], { model });
  assert.deepEqual(filesIn(state), []);
  await run(["First", "b.log", "--session-dir", "s"], { model });
  assertAnswer(await run(["Second", "--session-dir", "s"], { model }), "three\n");
});

Deno.test("a pipe beside a path gets a note, and a log in a repository's own logs/ is ignored", async () => {
  const { run, cwd } = newFolder({ "a.log": "a", "logs/app.log": "" });
  const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
  git("init", "-q");
  const done = await run(["First", "a.log"], { stdin: "lost", model: repl("FINAL(1)") });
  assertMentions(done.stderr, "stdin is not read");
  assertMentions(lastText(done.requests[0]), "piped something in", "adding `-`");
  assert.equal(git("status", "--short", "-uall"), "?? a.log\n?? logs/app.log\n");
});
