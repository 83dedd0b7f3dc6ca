import assert from "node:assert/strict";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";

Deno.test("an answer built on made-up output is not accepted", async () => {
  const invented = `${repl("print(context)")}\nOutput:\nthe code is 1111\n${repl("FINAL('1111')")}`;
  const run = await fastRlm(["The code?", "--input-file", "a.txt"], {
    files: { "a.txt": "the code is 2468" },
    model: [invented, repl("FINAL('2468')")],
  });
  assertAnswer(run, "2468");
  assertMentions(lastText(run.requests[1]), "the code is 2468");
});

Deno.test("backticks inside a string do not end the block", async () => {
  const code = 'a = "x ``` y"\nb = """\n```\ninner\n```\n"""\nFINAL([a, b])';
  assertAnswer(await fastRlm(["q"], { model: [repl(code)] }), ["x ``` y", "\n```\ninner\n```\n"]);
});

Deno.test("two blocks with prose between them run in order", async () => {
  const reply = `First:\n${repl("n = 6")}\nAnd then:\n${repl("FINAL(n * 7)")}`;
  assertAnswer(await fastRlm(["q"], { model: [reply] }), 42);
});

Deno.test("the model is told of a block that an error kept from running", async () => {
  const reply = `${repl("1 / 0")}\n${repl("reached = True")}`;
  const run = await fastRlm(["q"], { model: [reply, repl("FINAL('reached' in globals())")] });
  assertAnswer(run, false);
  assertMentions(lastText(run.requests[1]), "ZeroDivisionError", /not run|skipped/);
});

Deno.test("a python fence runs, while prose and other fences draw a correction", async () => {
  const run = await fastRlm(["q"], {
    model: [
      "I will call FINAL(1) once I know.",
      "Try:\n```bash\nls -l /\n```",
      "```\nFINAL(2)\n```",
      "```python\nFINAL(3)\n```",
    ],
  });
  assertAnswer(run, 3);
  for (const request of run.requests.slice(1)) {
    assertMentions(lastText(request), "```repl");
    assert.doesNotMatch(lastText(request), /SyntaxError|NameError/);
  }
});

Deno.test("a reply with no content is asked for again, and stays out of the history", async () => {
  const run = await fastRlm(["q"], {
    model: [{ text: null }, { text: null, reasoning: "Hmm" }, repl("FINAL(1)")],
  });
  assertAnswer(run, 1);
  assert.ok(run.requests.at(-1).messages.every(({ text }) => text.trim() !== ""));
});

Deno.test("a model that only ever sends nothing fails the run after its retries", async () => {
  const run = await fastRlm(["q", "--api-max-retries", "1"], { model: { text: null } });
  assertExit(run, 1);
  assertMentions(run.stderr, /empty|no text/i);
  assert.equal(run.requests.length, 2);
});

Deno.test("FINAL gives a value, not its spelling, and a bad name is an ordinary error", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("FINAL(total)"), repl("total = 3\nFINAL((total + (1)) * len((1, 2)))")],
  });
  assertAnswer(run, 8);
  assertMentions(lastText(run.requests[1]), "NameError", "total");
});

Deno.test("half a program never runs", async () => {
  const half = { text: "```repl\nstarted = True\nFINAL(12)", truncated: true };
  assertAnswer(
    await fastRlm(["q"], { model: [half, repl("FINAL('started' in globals())")] }),
    false,
  );
});

Deno.test("a sub-call that is cut at the output limit is no answer", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("FINAL(await llm_ask('List them'))"), repl("FINAL('told')")],
    ask: { text: "The first is", truncated: true },
  });
  assertAnswer(run, "told");
  assertMentions(lastText(run.requests.at(-1)), /cut|limit/);
});
