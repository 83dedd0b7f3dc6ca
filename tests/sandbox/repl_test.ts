import assert from "node:assert/strict";
import * as fc from "fast-check";
import { errorOf, finalOf, start } from "./harness.ts";

Deno.test("the REPL", async (t) => {
  await using run = start();
  const { root } = run;

  await t.step("shows stdout, stderr and a trailing value, and keeps variables", async () => {
    const code = "import sys\nx = 2\nprint('a')\nprint('b', file=sys.stderr, end='')\n[x, context]";
    assert.partialDeepStrictEqual(await root.execute(code), {
      output: "a\nb\n[2, 'hello']\n",
      failed: false,
      final: null,
    });
    assert.equal(await finalOf(root, "FINAL(x)"), 2);
  });

  await t.step("takes any falsy value as an answer", async () => {
    for (
      const [python, json] of [["None", "null"], ["0", "0"], ["False", "false"], ["''", '""'], [
        "[]",
        "[]",
      ]]
    ) {
      assert.equal((await root.execute(`FINAL(${python})`)).final, json);
    }
  });

  await t.step("ends the block at FINAL, whatever catches it", async () => {
    const caught = await root.execute(
      "try: FINAL(1)\nexcept Exception: print('caught')\nprint('after')",
    );
    assert.partialDeepStrictEqual(caught, { output: "", failed: false, final: "1" });
    assert.equal(await finalOf(root, "try: FINAL(1)\nexcept: FINAL(2)"), 1);
    const inTask =
      "import asyncio\nasync def f(): FINAL(3)\nawait asyncio.gather(f(), asyncio.sleep(99))";
    assert.equal(await finalOf(root, inTask), 3);
    assert.match(await errorOf(root, "FINAL(nothing)"), /NameError/);
  });

  await t.step("keeps the meaning of values", async () => {
    const { final } = await root.execute(`
import datetime, decimal
FINAL([2**60 + 1, {3, 1}, (1.5,), datetime.date(2020, 1, 2), decimal.Decimal("0.10"), {1: "é日"}])`);
    assert.equal(final, '[1152921504606846977,[1,3],[1.5],"2020-01-02",0.10,{"1":"é日"}]');
  });

  await t.step("returns any JSON value unchanged", async () => {
    const values = await fc.sample(fc.jsonValue({ stringUnit: "binary" }), {
      seed: 1,
      numRuns: 200,
    });
    const json = JSON.stringify([...values, "\ud800"]);
    const code = `import json\nFINAL(json.loads(${JSON.stringify(json)}))`;
    assert.deepEqual(await finalOf(root, code), JSON.parse(json));
  });

  await t.step("refuses what JSON cannot hold", async () => {
    const values = [
      "float('nan')",
      "b'x'",
      "object()",
      "{(1, 2): 3}",
      "{1: 0, '1': 0}",
      "(a := [], a.append(a))",
    ];
    for (const value of values) assert.match(await errorOf(root, `FINAL([${value}])`), /JSON/);
  });

  await t.step("restores helpers, and says where a reassigned input went", async () => {
    const { output } = await root.execute("context = FINAL = llm_query = original_context = 1");
    assert.match(output, /original_context/);
    assert.deepEqual(
      await finalOf(root, "FINAL([context, original_context, callable(llm_query)])"),
      [1, "hello", true],
    );
  });

  await t.step("survives an exit, and a replaced stdout", async () => {
    const exits = [
      "sys.exit(3)",
      "exit()",
      "raise KeyboardInterrupt",
      "sys.stdout = None; 1/0",
      "def f(): f()\nf()",
      "import functools\n@functools.cache\ndef g(n): return g(n + 1)\ng(0)",
    ];
    for (const code of exits) {
      assert.match(await errorOf(root, code), /Variables .* kept/);
      assert.equal((await root.execute("print(x)")).output, "2\n");
    }
  });

  await t.step("shows only the model's frames of a traceback", async () => {
    const output = await errorOf(root, "def parse(text):\n  return json.loads(text)\nparse('{')");
    assert.match(output, /line 2, in parse\n +return json.loads\(text\)\n.*JSONDecodeError/);
    assert.doesNotMatch(output, /\.py/);
    assert.match(await errorOf(root, "x = = 1"), /x = = 1[^]*SyntaxError/);
    assert.match(await errorOf(root, "import pandas"), /'pandas'.*use sql/);
  });

  await t.step("cuts long output to its head and tail, and says how much is missing", async () => {
    const { output } = await root.execute("print('A' + 'x' * 5_000_000 + 'Z')");
    assert.match(output, /^Ax{999}\n.*4,998,003 of 5,000,003.*\nx{998}Z\n$/);
  });

  await t.step("has the standard library", async () => {
    const code = `
import dataclasses, pickle, sqlite3, tempfile
@dataclasses.dataclass
class P: n: int
with tempfile.TemporaryDirectory() as folder:
  db = sqlite3.connect(folder + "/a.db")
  db.execute("create table t as select 7 n"); db.commit()
  FINAL(pickle.loads(pickle.dumps(P(*db.execute("select n from t").fetchone()))).n)`;
    assert.equal(await finalOf(root, code), 7);
  });
});
