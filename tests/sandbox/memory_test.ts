import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../../lib/core/operations/keys.ts";
import { assertAnswer, fastRlm, repl } from "../support/mod.ts";
import { runningPids } from "../support/spawned.ts";
import { fileInput, finalOf, start, tempFolder } from "./harness.ts";

async function untilSandboxes(count) {
  for (let tries = 0; tries < 600 && runningPids().length !== count; tries++) await sleep(50);
  assert.equal(runningPids().length, count);
}

Deno.test(
  "children that wait share one process, and each keeps all that it had",
  async () => {
    await using run = start({ poolLimits: { maxProcesses: 2 } });
    await run.root.execute("1");
    const children = ["a", "b", "c"].map((name) => run.child(`text:${name}`, name));
    const first = `
import asyncio, os, random, sqlite3, time
began, lazy, big = time.monotonic(), (context * n for n in range(9)), bytes(20 << 20)
db = sqlite3.connect(":memory:"); db.execute("CREATE TABLE t AS SELECT ? AS c", [context])
asked = asyncio.ensure_future(llm_ask(context)); await asyncio.sleep(0)
random.seed(1); os.chdir("/input"); next(lazy)`;
    const pids = new Set();
    for (const child of children) {
      assert.equal((await child.execute(first)).failed, false);
      for (const pid of runningPids()) pids.add(pid);
    }
    assert.equal(pids.size, 2);
    const second = `FINAL([next(lazy), db.execute("SELECT c FROM t").fetchone()[0], await asked,
    random.randrange(100), os.getcwd(), len(big), 0 < time.monotonic() - began < 100, "rlm" in dir()])`;
    for (const [n, name] of ["a", "b", "c"].entries()) {
      await using child = children[n];
      const expected = [name, name, `re:${name}`, 17, "/input", 20 << 20, true, false];
      assert.deepEqual(await finalOf(child, second), expected);
    }
  },
);

Deno.test("idle sandboxes end, and a child goes on in a new one", async () => {
  await using run = start({ poolLimits: { idleMs: 20 } });
  await run.root.execute("1");
  const [light, withFile] = [run.child(), run.child()];
  await light.execute("import time; kept, began = 7, time.monotonic()");
  await withFile.execute("file = open('/tmp/notes', 'w+'); file.write('mine')");
  await untilSandboxes(2);
  assert.deepEqual(await finalOf(light, "FINAL([kept, time.monotonic() > began])"), [7, true]);
  assert.equal(await finalOf(withFile, "file.seek(0); FINAL(file.read())"), "mine");
  assert.match((await light.execute("while 'never': 1 / 0")).output, /ZeroDivisionError/);
});

Deno.test("a file that a child could not read is still missing after the child has moved", async () => {
  using folder = tempFolder();
  const input = fileInput(folder.write("a.json", "{"), "json");
  await using run = start({ input, poolLimits: { maxProcesses: 2 } });
  // The root goes first, as in a run, so that there is a snapshot for the children.
  await run.root.execute("1");
  const [child, other] = [run.child('files:[[0, "a.json", 1, "json", false]]'), run.child()];
  await child.execute("context['a.json']");
  run.showGaps();
  await other.execute("open('/input/a.json').seek(0)");
  await child.execute("1");
  assert.deepEqual(run.unread(), ["a.json"]);
  await child.execute("context['a.json'].read_text()");
  assert.deepEqual(run.unread(), []);
});

Deno.test("a full pool starts only what deeper agents need to finish", async () => {
  let most = 0;
  await using run = start({
    poolLimits: { maxProcesses: 2 },
    async host() {
      await using grandchild = run.child("text:", "grandchild", 2);
      const value = await finalOf(grandchild, "FINAL(1)");
      most = Math.max(most, runningPids().length);
      return `${value}`;
    },
  });
  await run.root.execute("1");
  const answers = await Promise.all(Array.from({ length: 5 }, async () => {
    await using child = run.child();
    return await finalOf(child, "FINAL(await llm_ask('?'))");
  }));
  assert.deepEqual(answers, [1, 1, 1, 1, 1]);
  assert.equal(most, 3);
});

Deno.test("a large context reaches a child whole, under the name that a small one would have", async () => {
  const text = "\ufeffé🙂\n".repeat(400_000);
  const requests = [];
  await using run = start({ host: (request) => Promise.resolve(`${requests.push(request)}`) });
  await run.root.execute("await llm_query('\\ufeffé🙂\\n' * 400_000)");
  const [{ context }] = requests;
  assert.ok(context.length > 2);
  assert.equal(digestOf("id", context), digestOf("id", `text:${text}`));

  const code = `text = '\\ufeffé🙂\\n' * 400_000
FINAL([await llm_query(value) == ascii(value)[::999] for value in (text, {"rows": [text, 2**70]})])`;
  const child = repl("FINAL(ascii(context)[::999])");
  assertAnswer(await fastRlm(["q"], { model: [repl(code)], child }), [true, true]);
});
