// Each folder in released/ was written by that release, with its folder's path taken out.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  cacheHome,
  fastRlm,
  itemsOf,
  lastText,
  mapping,
  repl,
  writeFiles,
} from "../support/mod.ts";

const RELEASED = join(import.meta.dirname, "released");
const fixture = (name) => readFileSync(join(RELEASED, "0.1.0", name));

/** Lays out what 0.2.0 left for one user, and gives a way to run as that user. */
function userOf020() {
  const [cwd, home] = [0, 1].map(() => Deno.realPathSync(Deno.makeTempDirSync()));
  const bytes = (name) => readFileSync(join(RELEASED, "0.2.0", name));
  const text = (name) => bytes(name).toString().replaceAll("FOLDER", cwd);
  const idOf = (log) => text(log).match(/"run_id":"(.*?)"/)[1];
  const kept = (place) => `fast-rlm/follow-ups/${hash("sha256", place).slice(0, 32)}`;
  const record = `${kept(cwd)}/run-${idOf("piped.jsonl")}`;
  writeFiles(cwd, {
    "fruit.csv": "name,n\napple,1\npear,2\n",
    "t.py": "def seven(): return 7\n",
    "s/state.json": text("session.json"),
    "answered.jsonl": text("answered.jsonl"),
    "stopped.jsonl": text("stopped.jsonl"),
    "stopped.stdin": text("stopped.stdin"),
  });
  writeFiles(home, {
    [`${kept(join(cwd, "s"))}/session.json`]: text("session_paths.json"),
    [`${record}/run.json`]: text("piped_run.json").replace(/"time":\d+/, `"time":${Date.now()}`),
    [`${record}/state.json`]: text("piped_state.json"),
    [`${record}/stdin`]: text("piped.stdin"),
    [`fast-rlm/unfinished/${idOf("stopped.jsonl")}.json`]: text("stopped_memo.json"),
    "fast-rlm/stores/results-v1/results.db": gunzipSync(bytes("results.db.gz")),
  });
  const env = { XDG_STATE_HOME: home, XDG_CACHE_HOME: cacheHome(home) };
  return (args, options) => fastRlm(args, { cwd, env, ...options });
}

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

Deno.test("all that 0.2.0 stored still opens", async ({ step }) => {
  const run = userOf020();
  await step("the run that -c continues, with its piped input", async () => {
    const model = repl("FINAL([words, context])");
    assertAnswer(await run(["-c", "Which?"], { model }), [
      ["one", "two", "three"],
      "one two three",
    ]);
  });
  await step("a log, with its sources", async () => {
    const { json } = await run(["resume", "answered.jsonl", "--json"], { model: [] });
    assert.deepEqual([json.results, json.sources[0].line], ["A pear [1]", 3]);
    assertMentions((await run(["log", "answered.jsonl"])).stdout, /Total tokens: +110/);
  });
  await step("a session, with its paths, search hits and rows", async () => {
    const model = repl("FINAL([hits[0].line, hits.total, rows[1]['name'], len(context)])");
    assertAnswer(await run(["And?", "--session-dir", "s"], { model }), [3, 1, "pear", 22]);
  });
  await step("an unfinished run, with its private flags and its piped input", async () => {
    assertAnswer(await run(["resume", "stopped.jsonl"], { model: [repl("FINAL(n)")] }), 12);
  });
  await step("cached labels", async () => {
    const script = String.raw`sed -n 's/^\([0-9][0-9][0-9]\)|.*/\1|fruit/p'`;
    const labeller = { command: "sh", args: ["-c", script], extract: { kind: "text" } };
    const { json } = await run(["Label", "fruit.csv", "--sub-agent", "cli:labeller", "--json"], {
      config: { cli_agents: { labeller } },
      model: repl(`FINAL(await llm_map(["apple", "pear"], "Name its kind."))`),
    });
    assert.deepEqual([json.results, json.usage.cached_items], [["fruit", "fruit"], 2]);
  });
});
