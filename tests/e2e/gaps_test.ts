import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import {
  assertAnswer,
  assertBestEffort,
  assertExit,
  assertMentions,
  fastRlm,
  isPlain,
  itemsOf,
  lastText,
  mapping,
  repl,
} from "../support/mod.ts";

const BATCH = `results = await batch_llm_query(*[llm_ask(str(i)) for i in range(100)])
count = sum(isinstance(result, str) for result in results)`;
const failing = (count) => (request) => lastText(request) < count ? { failure: "rejected" } : "ok";
const turnsOf = (run) => run.requests.filter((request) => !isPlain(request));

Deno.test("a sum over a batch with failed calls is shown to the model once, and is a best effort", async () => {
  const run = await fastRlm(["q", "--json", "-q"], {
    model: [repl(`${BATCH}\nprint("x" * 50_000)\nFINAL(count)`), repl("FINAL(count)")],
    ask: failing(16),
  });
  assertExit(run, 3);
  assert.partialDeepStrictEqual(run.json, { status: "stopped", results: 84 });
  const end = run.log.at(-1);
  const told = [
    lastText(turnsOf(run)[1]),
    run.stderr,
    run.json.error,
    run.json.gaps[0],
    end.gaps[0],
  ];
  for (const text of told) assertMentions(text, "16 sub-calls got no reply");
});

Deno.test("the same batch again pays only for what failed, and closes the gap", async () => {
  let failures = 16;
  const run = await fastRlm(["q", "--json"], {
    model: [repl(`${BATCH}\nFINAL(count)`), () => (failures = 0, repl(`${BATCH}\nFINAL(count)`))],
    ask: (request) => failing(failures)(request),
  });
  assert.partialDeepStrictEqual(run.json, { status: "answered", results: 100 });
  assert.deepEqual([run.json.gaps, run.requests.filter(isPlain).length], [[], 116]);
});

Deno.test("code that fills its own gap pays no extra turn", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("try: await llm_ask('a')\nexcept LLMError: FINAL(await llm_ask('a'))")],
    ask: [{ failure: "rejected" }, "ok"],
  });
  assertAnswer(run, "ok");
});

Deno.test("a call does not make up for an equal one that fails beside it", async () => {
  const run = await fastRlm(["q", "--max-concurrency", "1"], {
    model: [repl("await batch_llm_query(llm_ask('a'), llm_ask('a'))"), repl("FINAL(1)")],
    ask: [{ failure: "rejected" }, "ok"],
  });
  assertBestEffort(run, 1, "1 sub-call got no reply");
});

Deno.test("despite= answers, but not unseen, and the user gets the gap and the reason", async () => {
  const final = "FINAL(count, despite='those rows were blank')";
  const run = await fastRlm(["q", "--json", "-q"], {
    model: [repl(`${BATCH}\n${final}`), repl(final)],
    ask: failing(2),
  });
  assertExit(run, 0);
  assert.equal(turnsOf(run).length, 2);
  const again = await fastRlm(["resume", run.logFile, "--json"], { model: [] });
  for (const { stderr, json } of [run, again]) {
    for (const text of [stderr, `${json.gaps} ${json.notes}`]) {
      assertMentions(text, "2 sub-calls", "those rows were blank");
    }
  }
});

Deno.test("a child's gaps become its parent's, and an equal child pays only for those", async () => {
  let failures = 3;
  const model = (next) => [repl("FINAL(await llm_query(1))"), next];
  const options = {
    child: (request) => repl(request.messages.length > 1 ? "FINAL(count)" : BATCH),
    ask: (request) => failing(failures)(request),
  };
  const partial = await fastRlm(["q"], { ...options, model: model(repl("FINAL('97')")) });
  assertBestEffort(partial, "97", "3 sub-calls");

  const retry = () => (failures = 0, repl("FINAL(await llm_query(1))"));
  const whole = await fastRlm(["q"], { ...options, model: model(retry) });
  assertAnswer(whole, 100);
  assert.equal(whole.requests.filter(isPlain).length, 103);
});

Deno.test("a guess after a refused map is a best effort, and the printed resume runs the map", async () => {
  const ask = (request) => ({ text: mapping(() => 1)(request), usage: { output: 900, cost: 0.3 } });
  const first = await fastRlm(["q", "--max-money-spent", "1"], {
    model: [repl("FINAL(sum(await llm_map(range(3000), 'One.', int)))"), repl("FINAL(2990)")],
    child: [],
    ask,
  });
  assertBestEffort(first, 2990, "3,000 items", "refused");
  const args = first.stderr.match(/^To go on: .* (resume .*)$/m)[1].split(" ");
  const run = await fastRlm(args, { model: [], ask });
  assertAnswer(run, 3000);
  assert.equal([first, run].flatMap(({ requests }) => requests.flatMap(itemsOf)).length, 3000);
});

Deno.test("an item whose result is followed by a stray line is asked for again", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("FINAL(await llm_map(list('abcd'), 'In capitals.'))")],
    ask(request) {
      const lines = mapping((item) => item.toUpperCase())(request).split("\n");
      return lines.length < 4
        ? lines.join("\n")
        : `${lines[0]}\nNext:\n${lines[1]}\n099|C\n${lines[3]}`;
    },
  });
  assertAnswer(run, ["A", "B", "C", "D"]);
});

Deno.test("an error that a batch swallows is shown before FINAL counts, and is no gap", async () => {
  const code = "async def parse(): int('x')\nawait batch_llm_query(parse())\nFINAL(1)";
  const run = await fastRlm(["q"], { model: repl(code) });
  assertAnswer(run, 1);
  assertMentions(lastText(run.requests[1]), "1 of 1 calls failed", "ValueError");
  assert.equal(run.requests.length, 2);
});

const COUNT = "total = sum(text.count('E') for _, text in context.texts())";

Deno.test("a file that texts() skips is a gap by name, and a picture or a program is none", async () => {
  const binary = Buffer.alloc(100);
  const files = { "in/a.log": "E E", "in/logo.png": binary, "in/tool": binary };
  const args = ["q", "--input-file", "in", "--json", "-q"];
  const model = repl(`${COUNT}\nFINAL(total)`);
  const quiet = await fastRlm(args, { files, model: [model] });
  assert.partialDeepStrictEqual(quiet.json, { status: "answered", results: 2 });
  assert.deepEqual([quiet.json.gaps, quiet.json.notes], [[], []]);

  const short = await fastRlm(args, { files: { ...files, "in/b.log.gz": "torn" }, model });
  assertExit(short, 3);
  assertMentions(short.json.gaps.join(), "1 file could not be read whole: b.log.gz");
});

Deno.test("a file too large to load is missing until the code has read it to its end", async () => {
  const files = { "in/big.log": Buffer.alloc(60e6, `E${" ".repeat(998)}\n`), "in/a.log": "E" };
  const runWith = (read) =>
    fastRlm(["q", "--input-file", "in", "--max-memory-mb", "100"], {
      files,
      model: [repl(COUNT), repl(`FINAL(total + sum(line.count('E') for line in ${read}))`)],
    });
  assertBestEffort(await runWith("[open('/input/big.log').readline()]"), 2, "big.log");
  assertAnswer(await runWith("open('/input/big.log')"), 60_001);
});
