import assert from "node:assert/strict";
import {
  allText,
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";

Deno.test("an answer built on made-up output is not accepted", async () => {
  const run = await fastRlm(["the word is kiwi"], {
    model: [
      `${repl("print(context.upper())")}\nOutput:\nBANANA\n${repl('FINAL("banana")')}`,
      `${repl("print(1)")}\nOutput:\nMADE UP`,
      repl('FINAL("kiwi")'),
    ],
  });
  assertAnswer(run, "kiwi");
  assertMentions(lastText(run.requests[1]), "THE WORD IS KIWI", "not accepted");
  assert.doesNotMatch(allText(run.requests[2]), /MADE UP/);
});

Deno.test("blocks run in order, whole, and the model hears of any that were skipped", async () => {
  const run = await fastRlm(["q"], {
    model: [
      `${repl("1 / 0")}\n${repl("skipped = True")}`,
      `${repl('a = """\n```\n"""')}\nThen:\n\`\`\`python\nFINAL([a, "skipped" in dir()])\n\`\`\``,
    ],
  });
  assertAnswer(run, ["\n```\n", false]);
  assertMentions(lastText(run.requests[1]), "ZeroDivisionError", "did not run");
});

Deno.test("prose, other languages and half a program never reach Python", async () => {
  const run = await fastRlm(["q"], {
    model: [
      "I will call FINAL(1) soon.",
      "```\nran = 1\n```",
      "```bash\nran=1\n```",
      { text: "```repl\nran = 1\nmore = [", truncated: true },
      repl("FINAL(undefined_name)"),
      repl('FINAL("ran" in dir())'),
    ],
  });
  assertAnswer(run, false);
  const notes = run.requests.slice(1).map(lastText);
  for (
    const [index, fact] of ["no block", "unlabelled", "bash", "cut off", "NameError"].entries()
  ) {
    assertMentions(notes[index], fact);
  }
});

Deno.test("an empty reply is asked for again, a bounded number of times", async () => {
  const recovered = await fastRlm(["q"], { model: [{ text: null }, repl("FINAL(None)")] });
  assertAnswer(recovered, null);
  assert.equal(recovered.requests[1].messages.length, 1);

  const failed = await fastRlm(["q", "--api-max-retries", "1"], { model: { text: null } });
  assertExit(failed, 1);
  assert.equal(failed.requests.length, 2);
});

Deno.test("an answer that fails the schema goes back to the model, variables intact", async () => {
  const schema = { type: "object", required: ["total"] };
  const run = await fastRlm(["q", "--output-schema", "@schema.json"], {
    files: { "schema.json": "\ufeff" + JSON.stringify(schema) },
    model: [repl("n = 7\nFINAL({'sum': n})"), repl("FINAL({'total': n})")],
  });
  assertAnswer(run, { total: 7 });
  assertMentions(lastText(run.requests[0]), JSON.stringify(schema));
  assertMentions(lastText(run.requests[1]), "required property 'total'");
});

Deno.test("FINAL gives a value, not its spelling, and a bad name is an ordinary error", async () => {
  const run = await fastRlm(["q"], {
    model: [repl("FINAL(total)"), repl("total = 3\nFINAL((total + (1)) * len((1, 2)))")],
  });
  assertAnswer(run, 8);
  assertMentions(lastText(run.requests[1]), "NameError", "total");
});
