import assert from "node:assert/strict";
import { z } from "zod";
import { Loopback } from "../support/loopback.ts";
import { resume, run, RunError, Session, tool, UsageError } from "../../lib/mod.ts";
import { assertMentions, hang, lastText, play, repl } from "../support/mod.ts";

// Runs in one process share its environment, so one server plays each model by its name.
const scripts = new Map();
const loopback = await Loopback.start((request, signal) =>
  scripts.get(request.model)(request, signal)
);
Deno.env.set("RLM_MODEL_BASE_URL", loopback.url);
const log_dir = Deno.makeTempDirSync();

function agent(script) {
  const primary_agent = `model-${scripts.size}`;
  scripts.set(primary_agent, play(script, primary_agent));
  return { primary_agent, log_dir };
}

Deno.test("a run takes a value, calls the program's tools, and gives a checked result", async () => {
  const price = tool({
    name: "price",
    description: "Looks up a price.",
    parameters: z.object({ id: z.bigint() }),
    call: ({ id }) => id + 1n,
  });
  const steps = [];
  const { results, usage } = await run({
    query: { ids: [10n ** 20n] },
    instruction: "Price it.",
    tools: [price],
    output_schema: z.object({ cost: z.string().transform(BigInt) }),
    onStep: (event) => steps.push([event.event_type, event.totalUsage?.calls]),
    ...agent([
      (
        request,
      ) => (assertMentions(lastText(request), "await price", "Price it."),
        repl("await price(id='x')")),
      (
        request,
      ) => (assertMentions(lastText(request), "expected bigint"),
        repl("FINAL({'cost': str(await price(id=context['ids'][0]))})")),
    ]),
  });
  assert.deepEqual([results, usage.calls], [{ cost: 10n ** 20n + 1n }, 2]);
  assert.deepEqual(steps, [
    ["execution_result", 0],
    ["execution_result", 1],
    ["code_generated", 2],
    ["final_result", undefined],
  ]);
});

Deno.test("runs side by side share no variable, budget or log", async () => {
  const runs = await Promise.all(
    ["a", "b", "c"].map((query) =>
      run({ query, max_global_calls: 2, ...agent([repl("mine = context"), repl("FINAL(mine)")]) })
    ),
  );
  assert.deepEqual(runs.map(({ results }) => results), ["a", "b", "c"]);
  assert.equal(new Set(runs.map(({ log_file }) => log_file)).size, 3);
});

Deno.test("an aborted run can be resumed, and calls no tool twice", async () => {
  let calls = 0;
  const tools = [
    tool({ name: "tick", description: "", parameters: z.object({}), call: () => ++calls }),
  ];
  const aborter = new AbortController();
  const script = [
    repl("n = await tick()"),
    (_, signal) => (aborter.abort(), hang(signal)),
    repl("FINAL(n)"),
  ];
  const error = await run({ query: [1], tools, signal: aborter.signal, ...agent(script) }).catch((
    e,
  ) => e);
  assert.ok(error instanceof RunError);
  assert.equal(error.status, "stopped");
  await assert.rejects(resume(error.partial.log_file), /function tick/);
  assert.equal((await resume(error.partial.log_file, { tools })).results, 1);
  assert.equal(calls, 1);
});

Deno.test("a session carries variables from query to query, until it is cleared", async () => {
  await using session = new Session(agent(repl("n = globals().get('n', 0) + 1\nFINAL(n)")));
  await session.query("one");
  assert.equal((await session.query("two")).results, 2);
  assert.deepEqual(Object.keys((await session.state()).variables), ["n"]);
  await session.clear();
  assert.equal((await session.query("three")).results, 1);
});

Deno.test("bad options are a UsageError, and a fault in onStep ends nothing", async () => {
  await assert.rejects(run({ query: "q", max_dept: 1, ...agent([]) }), UsageError);
  const onStep = ({ event_type }) => assert.notEqual(event_type, "final_result");
  assert.equal((await run({ query: "q", onStep, ...agent(repl("FINAL(1)")) })).results, 1);
});

Deno.test("an answer with a gap is a RunError that holds it, and the gaps", async () => {
  const script = [
    repl("await batch_llm_query(llm_ask('a'))"),
    { failure: "rejected" },
    repl("FINAL(1)"),
  ];
  const error = await run({ query: "q", ...agent(script) }).catch((error) => error);
  assert.partialDeepStrictEqual([error.status, error.partial], ["stopped", {
    results: 1,
    notes: [],
  }]);
  assertMentions(error.partial.gaps.join(), "1 sub-call got no reply");
});

Deno.test("a job runs in place of a question, under its own schema", async () => {
  const job = `${log_dir}/job.py`;
  const header = "# /// fast-rlm\n# version: 1\n# output_schema: {type: integer}\n# ///\n";
  Deno.writeTextFileSync(job, `${header}FINAL(sum(context))`);
  assert.equal((await run({ job, query: [1, 2], log_dir })).results, 3);
  await assert.rejects(run({ job, query: [0.5], log_dir }), /fails the schema/);
  await assert.rejects(run({ job, query: "Why?", log_dir }), UsageError);
});
