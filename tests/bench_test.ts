import assert from "node:assert/strict";
import { join } from "node:path";
import { fastRlm } from "../scripts/bench/contestants.ts";
import { runTrial, scratchFolder } from "../scripts/bench/trial.ts";
import { children } from "../scripts/bench/workloads.ts";

Deno.test("the benchmark accepts a right answer and rejects a wrong one", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using scratch = scratchFolder();
  const { script, inputName, prepare } = children(3);
  const input = join(scratch.path, inputName);
  const task = { script, input, expected: prepare(input) };

  const right = await runTrial(fastRlm(), task);
  assert.equal(right.failure, null, right.stderr);
  assert.equal(right.requests.length, 4);

  const wrong = await runTrial(fastRlm(), { ...task, script: { ...script, child: ["value = 7"] } });
  assert.equal(wrong.failure, "wrong answer", wrong.stderr);
});
