import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  assertAnswer,
  assertMentions,
  assertRefused,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";

function newSession() {
  const folder = Deno.makeTempDirSync();
  return {
    stateFile: join(folder, "state.json"),
    ask: (query, model, ...flags) => fastRlm([query, "--session-dir", folder, ...flags], { model }),
  };
}

Deno.test("a follow-up query finds the variables, definitions and answers of the last", async () => {
  const { ask, stateFile } = newSession();
  const code = `import re
class Box:
    def __init__(self, n): self.n = n
def digits(text): return re.findall(r"\\d", text)
box = Box(10**20)  # the big one
huge, lazy, _private = "x" * 6_000_000, (i for i in [1]), 1
commit("context", "the first query")
FINAL("built")`;
  assertAnswer(await ask("first", repl(code)), "built");

  const second = await ask(
    "second",
    repl("FINAL([str(box.n), digits('a1'), context_saved, context])"),
  );
  assertAnswer(second, [String(10n ** 20n), ["1"], "first", "second"]);
  assertMentions(
    lastText(second.requests[0]),
    "Q: first",
    "built",
    "the big one",
    "def digits",
    "huge",
  );

  const third = await ask("third", repl("FINAL(context_saved)"), "--no-session-code");
  assertAnswer(third, "first");
  assert.doesNotMatch(lastText(third.requests[0]), /def digits/);
  const state = JSON.parse(readFileSync(stateFile, "utf8"));
  assert.deepEqual(Object.keys(state.variables).sort(), ["box", "context_saved"]);
  assert.deepEqual(state.queries.map(({ query }) => query), ["first", "second", "third"]);
  assert.equal(Deno.statSync(stateFile).mode & 0o777, 0o600);
});

Deno.test("the Python package's state opens, and what cannot be restored is not lost", async () => {
  const { ask, stateFile } = newSession();
  const entry = (pickle) => ({
    pickle_b64: btoa(pickle),
    type: "x",
    preview: "x",
    committed: false,
  });
  const variables = { total: entry("I42\n."), frame: entry("cpandas\nDataFrame\n.") };
  writeFileSync(
    stateFile,
    JSON.stringify({
      version: 1,
      queries: [{ query: "old", final: 1, log_file: null, run_id: "a" }],
      pending_query: null,
      code_log: [{ q: 0, step: 1, ok: true, code: "total = 42" }],
      variables,
      functions: { double: "def double(n):\n    return 2 * n" },
      dropped: {},
    }),
  );
  const run = await ask("new", repl("FINAL(double(total))"));
  assertAnswer(run, 84);
  assertMentions(lastText(run.requests[0]), "frame was not restored");
  assert.deepEqual(JSON.parse(readFileSync(stateFile, "utf8")).variables.frame, variables.frame);
});

Deno.test("a damaged state is reported and never overwritten", async () => {
  const { ask, stateFile } = newSession();
  for (const damaged of ['{"version": 1, "quer', '{"version": 2}']) {
    writeFileSync(stateFile, damaged);
    assertRefused(await ask("q", []), "state.json", "left as it is");
    assert.equal(readFileSync(stateFile, "utf8"), damaged);
  }
});

Deno.test("a second run on a session in use is refused, but not one with another id", async () => {
  const { ask } = newSession();
  let same, other;
  const first = await ask("q", async () => {
    same = await ask("q", []);
    other = await ask("q", repl("FINAL(2)"), "--session-id", "other");
    return repl("FINAL(1)");
  });
  assertAnswer(first, 1);
  assertRefused(same, "Another run");
  assertAnswer(other, 2);
});

Deno.test("a resumed query changes the session's variables once, not twice", async () => {
  const { ask } = newSession();
  await ask("q", repl("n = 1\nFINAL(n)"));
  const stopped = await ask("q", [repl("n += 1"), { failure: "usage_limit" }]);
  assertAnswer(await fastRlm(["resume", stopped.logFile], { model: repl("FINAL(n)") }), 2);
});

Deno.test("a session restores what was live, not code that never ran or was replaced", async () => {
  const { ask } = newSession();
  await ask("q", [
    repl(`try: import json
except ImportError: pass
LIMIT, _STEP = 5, 2
def over(x, limit=LIMIT): return x + _STEP > limit
def score(): return 1
def norm(x): return "old"`),
    repl("norm = str.upper\n1 / 0\ndef score(): return 2"),
    repl("FINAL(0)"),
  ]);
  await ask("q", repl("FINAL(0)"));
  const run = await ask("q", repl("FINAL([over(4), score(), norm('a'), json.dumps(1)])"));
  assertAnswer(run, [true, 1, "A", "1"]);
});

Deno.test("a session keeps no value of env_variables", async () => {
  const { ask, stateFile } = newSession();
  const code = "import os\nheaders = {'key': os.environ['K']}\nFINAL(1)";
  assertAnswer(await ask("q", repl(code), "--env-variables", '{"K": "a-long-secret"}'), 1);
  const { variables, dropped } = JSON.parse(readFileSync(stateFile, "utf8"));
  assert.deepEqual([variables, Object.keys(dropped)], [{}, ["headers"]]);
});
