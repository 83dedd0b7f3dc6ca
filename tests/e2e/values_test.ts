import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { assertAnswer, assertMentions, fastRlm, lastText, repl } from "../support/mod.ts";

const PRINTED = {
  None: "null",
  0: "0",
  False: "false",
  "''": "",
  "[]": "[]",
  "2**60 + 1": "1152921504606846977",
};

for (const [value, printed] of Object.entries(PRINTED)) {
  Deno.test(`FINAL(${value}) ends the run with that value`, async () => {
    assertAnswer(await fastRlm(["q"], { model: [repl(`FINAL(${value})`)] }), printed);
  });
}

Deno.test("what JSON cannot hold goes back to the model, and a set becomes a list", async () => {
  const run = await fastRlm(["q"], {
    model: ["float('nan')", "b'raw'", "{7}"].map((value) => repl(`FINAL(${value})`)),
  });
  assertAnswer(run, [7]);
  assertMentions(lastText(run.requests[1]), /nan/i);
  assertMentions(lastText(run.requests[2]), "bytes");
});

Deno.test("a long integer keeps its digits through a child, --json and the log", async () => {
  const run = await fastRlm(["q", "--json"], {
    model: [repl("FINAL(await llm_query({'id': 2**70}))")],
    child: [repl("FINAL(context['id'] + 1)")],
  });
  assertMentions(run.stdout, /"results": ?1180591620717411303425\b/);
  assertMentions(Deno.readTextFileSync(run.logFile), /"result": ?1180591620717411303425\b/);
});

Deno.test("helpers that code has overwritten work on the next turn", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("llm_ask = FINAL = None"), repl("FINAL(await llm_ask('Say it'))")],
    ask: "said",
  });
  assertAnswer(run, "said");
});

Deno.test("a loop that raises keeps the results and prints before it", async () => {
  const loop =
    "got = []\nfor i in range(10):\n    assert i < 7, 'eighth'\n    got.append(await llm_ask(str(i)))\n    print('done', i)";
  const run = await fastRlm(["q"], {
    model: [repl(loop), repl("FINAL(''.join(got))")],
    ask: lastText,
  });
  assertAnswer(run, "0123456");
  assertMentions(lastText(run.requests.at(-1)), "done 6", "eighth");
});

Deno.test("an exit or an endless loop costs one step, and the variables survive", async () => {
  const steps = [
    "kept = 5\nimport sys\nsys.exit(1)",
    "raise KeyboardInterrupt",
    "while True: pass",
    "FINAL(kept)",
  ];
  const run = await fastRlm(["q", "--exec-timeout-ms", "1000"], { model: steps.map(repl) });
  assertAnswer(run, 5);
  assertMentions(lastText(run.requests[1]), "SystemExit");
  assertMentions(lastText(run.requests[2]), "KeyboardInterrupt");
  assertMentions(lastText(run.requests[3]), /time/i);
});

Deno.test("waiting for a sub-call does not count against a step's time", async () => {
  const run = await fastRlm(["q", "--exec-timeout-ms", "1000"], {
    model: [repl("FINAL(await llm_ask('Slowly'))")],
    ask: () => sleep(2000, "late"),
  });
  assertAnswer(run, "late");
});

Deno.test("printing a huge context shows its head and tail", async () => {
  const run = await fastRlm(["q", "--input-file", "big.txt"], {
    files: { "big.txt": `HEAD${"x".repeat(3_000_000)}TAIL` },
    model: [repl("print(context)"), repl("FINAL(1)")],
  });
  assertMentions(lastText(run.requests[1]), "HEAD", "TAIL", /2,?99\d,?\d{3}/);
  assert.ok(run.requests[1].bytes < 20_000);
});

Deno.test("a folder's own package.json and deno.json change nothing", async () => {
  const files = {
    "package.json": '{"dependencies": {"pyodide": "0.0.1"}}',
    "deno.json": "{ not json",
  };
  assertAnswer(await fastRlm(["q"], { files, model: [repl("FINAL(1)")] }), 1);
});
