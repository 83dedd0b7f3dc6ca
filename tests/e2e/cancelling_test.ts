import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  assertAnswer,
  assertExit,
  fastRlm,
  hang,
  isPlain,
  lastText,
  repl,
} from "../support/mod.ts";

/** Leaves time for anything that is still being sent to arrive. */
const lateAnswer = () => sleep(500, repl("FINAL(1)"));

Deno.test("calls that the code cancels are cut off, and those that wait are never sent", async () => {
  const run = await fastRlm(["q", "--json"], {
    model: [
      repl(`import asyncio
tasks = [asyncio.create_task(llm_ask(str(i))) for i in range(200)]
await tasks[0]
for task in tasks: task.cancel()`),
      lateAnswer,
    ],
    ask: (request, signal) => lastText(request) === "0" ? "ok" : hang(signal),
  });
  assert.partialDeepStrictEqual(run.json, { status: "answered", results: 1 });
  assert.ok(run.requests.filter(isPlain).length <= 9, `${run.requests.length} requests`);
});

Deno.test("a child that is given up on stops, in a call or in its code, and so does a map", async () => {
  let hasGivenUp = false;
  const refuseLate = (reply) => (...args) => (assert.ok(!hasGivenUp), reply(...args));
  const run = await fastRlm(["q", "--max-concurrency", "4"], {
    model: [
      repl(`import asyncio
calls = [llm_query("asks"), llm_query("spins"), llm_map(range(9000), "Say it.")]
try: await asyncio.wait_for(asyncio.gather(*calls), 3)
except TimeoutError: pass`),
      () => (hasGivenUp = true, lateAnswer()),
    ],
    child: refuseLate(() =>
      repl("while context == 'spins': pass\nawait batch_llm_query(map(llm_ask, 'abcdefgh'))")
    ),
    ask: refuseLate((_, signal) => hang(signal)),
  });
  assertAnswer(run, 1);
  assert.deepEqual(run.leftovers, []);
});

Deno.test("a turn goes ahead of the sub-calls that are waiting", async () => {
  const run = await fastRlm(["q", "--max-concurrency", "2"], {
    model: [
      repl(`import asyncio
tasks = [asyncio.create_task(llm_ask(str(i))) for i in range(200)]
await tasks[0]`),
      repl("FINAL(1)"),
    ],
    ask: () => sleep(200, "ok"),
  });
  assertAnswer(run, 1);
  assert.ok(run.requests.length < 50, `${run.requests.length} requests`);
});

Deno.test("a run that fails does not wait for its sub-calls", async () => {
  const run = await fastRlm(["q"], {
    model: [
      repl("import asyncio\ntask = asyncio.create_task(llm_ask('a'))\nawait asyncio.sleep(0.1)"),
      { failure: "rejected" },
    ],
    ask: (_, signal) => hang(signal),
  });
  assertExit(run, 1);
});

Deno.test("calls whose results a killed or timed-out block lost are not paid for again", async () => {
  const batch = "found = len(await batch_llm_query(*[llm_ask(str(i)) for i in range(80)]))";
  for (const stall of ["sum(range(10**13))", "while True: pass"]) {
    const run = await fastRlm(["q", "--exec-timeout-ms", "2000"], {
      model: [repl(`${batch}\n${stall}`), repl(`${batch}\nFINAL(found)`)],
      ask: "ok",
    });
    assertAnswer(run, 80);
    assert.equal(run.requests.filter(isPlain).length, 80);
  }
});
