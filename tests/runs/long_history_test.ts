import assert from "node:assert/strict";
import { assertAnswer, assertExit, assertMentions, fastRlm, repl } from "../support/mod.ts";

function twelveLongSteps(refuse = () => false) {
  let turn = 0;
  return (request) => {
    if (refuse(request)) return { failure: "too_long" };
    return repl(++turn <= 12 ? `v${turn} = ${turn}\nprint("x" * 9000)` : "FINAL(v1 + v12)");
  };
}

Deno.test("old outputs shrink before the history reaches max_prompt_tokens", async () => {
  const run = await fastRlm(["my task", "--max-prompt-tokens", "10000"], {
    model: twelveLongSteps(),
  });
  assertAnswer(run, 13);
  assert.ok(run.requests.every(({ bytes }) => bytes < 40_000));
  assertMentions(run.requests.at(-1).messages[0].text, "my task", "variables are intact");
});

Deno.test("they also shrink when the provider says that the history is too long", async () => {
  const run = await fastRlm(["q"], { model: twelveLongSteps(({ bytes }) => bytes > 30_000) });
  assertAnswer(run, 13);
});

Deno.test("a history that is too long however it shrinks fails the run, and soon", async () => {
  const run = await fastRlm(["q"], {
    model: twelveLongSteps(({ messages }) => messages.length > 1),
  });
  assertExit(run, 1);
  assert.ok(run.requests.length < 8);
});
