import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { errorOf, finalOf, start } from "./harness.ts";

Deno.test("sub-calls", async (t) => {
  const requests = [];
  const gate = Promise.withResolvers();
  const givenUp = Promise.withResolvers();
  async function host(request, signal) {
    requests.push(request);
    if (request.type === "query") {
      await using child = run.child(request.context);
      return (await child.execute(request.instruction)).final;
    }
    if (request.prompt === "bad") throw new Error("the model is down");
    if (request.prompt === "never") await once(signal, "abort").then(givenUp.resolve);
    if (request.prompt === "blocked") await gate.promise;
    if (request.prompt === "unblock") sleep(20).then(gate.resolve);
    return request.schema ? "12345678901234567890" : JSON.stringify(`re:${request.prompt}`);
  }
  await using run = start({ host });
  const { root } = run;
  await root.execute("import asyncio");

  await t.step("overlap, and reach Python in the order in which they were asked", async () => {
    const code =
      "FINAL([await c for c in asyncio.as_completed([asyncio.create_task(llm_ask(p)) for p in ('blocked', 'unblock')])])";
    assert.deepEqual(await finalOf(root, code), ["re:blocked", "re:unblock"]);
  });

  await t.step("work with the usual ways of running coroutines", async () => {
    const code = `
limit = asyncio.Semaphore(2)
async def ask(p):
  async with limit:
    await asyncio.sleep(0.001)
    return asyncio.run(llm_ask(p))
def plain(p): return asyncio.get_event_loop().run_until_complete(ask(p))
async with asyncio.TaskGroup() as group: task = group.create_task(llm_ask("e"))
polled = asyncio.create_task(llm_ask("f"))
while not polled.done(): await asyncio.sleep(0)
FINAL([*await asyncio.gather(*map(ask, "abc")), plain("d"), task.result(), polled.result()])`;
    assert.deepEqual(await finalOf(root, code), [..."abcdef"].map((p) => `re:${p}`));
  });

  await t.step("can be given up on, or awaited in a later step", async () => {
    assert.match(
      await errorOf(root, "await asyncio.wait_for(llm_ask('never'), 0.02)"),
      /TimeoutError/,
    );
    assert.ok(await Promise.race([givenUp.promise, sleep(1000, false)]), "The host's work goes on");
    await root.execute("later = asyncio.create_task(llm_ask('x'))");
    assert.equal(await finalOf(root, "FINAL(await later)"), "re:x");
  });

  await t.step("are sent only when awaited, and only once", async () => {
    requests.length = 0;
    await finalOf(
      root,
      "llm_ask('unused')\nc = llm_ask('once')\nFINAL([await c, await c, await batch_llm_query(c)])",
    );
    assert.deepEqual(requests, [{ type: "ask", prompt: "once", schema: null, images: [] }]);
  });

  await t.step("cannot pass for text until they are awaited", async () => {
    const uses = [
      "str(c)",
      "f'{c}'",
      "f'{[c]}'",
      "'a' + c",
      "c + 'a'",
      "c.strip()",
      "'a' in c",
      "c == 'a'",
      "FINAL([c])",
      "''.join([c])",
      "llm_ask(c)",
      "llm_query(c)",
      "print(c)",
      "c",
    ];
    for (const use of uses) {
      assert.match(await errorOf(root, `c = llm_ask('x')\n${use}`), /Error.*await/, use);
    }
  });

  await t.step("leave a failure in its place in a batch, where it is no answer", async () => {
    const batch = "r = await batch_llm_query(*[llm_ask(p) for p in ('a', 'bad', 'c')])";
    assert.deepEqual(
      await finalOf(root, `${batch}\nFINAL([r[0], isinstance(r[1], LLMError), r[2]])`),
      ["re:a", true, "re:c"],
    );
    assert.match(await errorOf(root, "FINAL(r)"), /failure.*the model is down/);
  });

  await t.step("keep the results and prints from before a failure", async () => {
    const output = await errorOf(
      root,
      "r = []\nfor p in ('a', 'bad'):\n  print(p); r.append(await llm_ask(p))",
    );
    assert.match(output, /^a\nbad\n[^]*\nLLMError: the model is down\n.*kept/);
    assert.deepEqual(await finalOf(root, "FINAL(r)"), ["re:a"]);
  });

  await t.step("take a type as a schema, and keep every digit of the reply", async () => {
    assert.equal(
      (await root.execute("FINAL(await llm_ask('n', list[int]))")).final,
      "12345678901234567890",
    );
    assert.equal(requests.at(-1).schema, '{"type":"array","items":{"type":"integer"}}');
    assert.match(await errorOf(root, "llm_ask('n', 'int')"), /schema must be/);
  });

  await t.step("give a child its context and a look at it", async () => {
    const code = "FINAL(await llm_query({'id': 2**70}, instruction='FINAL(context)'))";
    assert.equal((await root.execute(code)).final, '{"id":1180591620717411303424}');
    assert.match(requests.at(-1).look, /dict of 1 key/);
  });

  await t.step("do not deadlock when children have children", async () => {
    const code = `
inner = "FINAL(await llm_query(context, instruction='FINAL(context * 2)'))"
FINAL(await batch_llm_query([llm_query(n, instruction=inner) for n in range(3)]))`;
    assert.deepEqual(await finalOf(root, code), [0, 2, 4]);
  });
});
