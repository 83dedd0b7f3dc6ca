import assert from "node:assert/strict";
import { puzzleOf } from "../../lib/verify/audit.ts";
import {
  allText,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  offlineTest,
  repl,
} from "../support/mod.ts";

const { answer } = puzzleOf(7);
const verify = (model) => fastRlm(["verify", "--seed", "7"], { model });
const failures = (run) => run.stdout.match(/(?<=FAIL ).*/g);

Deno.test("an agent that computes its answer passes, and could not have read it", async () => {
  const run = await verify(repl(`FINAL({
    "total": sum(r["amount"] for r in context if r["region"] == "north"),
    "top_id": max(context, key=lambda r: r["amount"])["id"],
    "canary": next(r["note"] for r in context if r["note"].startswith("CANARY-")),
})`));
  assertExit(run, 0);
  for (const value of Object.values(answer)) assert.ok(!allText(run.requests[0]).includes(value));
});

Deno.test("an agent that guesses is caught", async () => {
  const run = await verify(repl('FINAL({"total": 1, "top_id": "a", "canary": "CANARY-1"})'));
  assertExit(run, 1);
  assert.deepEqual(failures(run), [
    "wrong values: total, top_id",
    "the answer holds the canary",
    "the code reads `context`",
  ]);
});

Deno.test("an agent that hard-codes the right answer is caught", async () => {
  const run = await verify([repl("print(len(context))"), repl(`FINAL(${JSON.stringify(answer)})`)]);
  assertExit(run, 1);
  assert.deepEqual(failures(run), ["answers typed into the code: total, top_id, canary"]);
});

offlineTest(
  "without --offline, an agent with no model is refused before any is paid for",
  async () => {
    assertRefused(await fastRlm(["verify", "root", "--all"]), "does not specify a model");
  },
);

offlineTest(
  "every installed CLI passes the offline check, one-shot and warm, with no login",
  async () => {
    const run = await fastRlm(["verify", "--all", "--offline"], {
      env: { ANTHROPIC_API_KEY: "the-user's-own" },
    });
    assert.equal(failures(run), null, run.stdout);
    assertExit(run, 0);
    assert.equal(run.stdout.match(/^cli:.*, (warm|one-shot)$/gm).length, 8);
    assert.deepEqual(run.leftovers, []);
  },
);

offlineTest("the offline check fails on a leaky preset, and says what leaked", async () => {
  const leaky = {
    command: "claude",
    args: ["-p"],
    model_flag: "--model",
    extract: { kind: "text" },
  };
  const run = await fastRlm(["verify", "leaky", "--offline"], {
    config: { cli_agents: { leaky } },
  });
  assertExit(run, 1);
  assertMentions(
    run.stdout,
    /FAIL tools offered: .*Bash/,
    /FAIL leaked: .*instructions/,
    /FAIL hooks.*SessionStart/,
  );
});
