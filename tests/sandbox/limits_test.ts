import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { errorOf, finalOf, start } from "./harness.ts";

Deno.test("a step's time", async (t) => {
  const host = () => sleep(700, '"slow"');
  await using run = start({ limits: { execTimeoutMs: 300 }, host });
  const { root } = run;
  // On a busy machine, a fresh sandbox's first block can itself pass the limit.
  while ((await root.execute("import asyncio, re, time\nx = 1")).failed);

  await t.step("ends code that would never finish, and the variables survive", async () => {
    const endless = [
      "while True: print('spam' * 1000)",
      "while True:\n  try: sum(range(99))\n  except Exception: pass",
      "re.match('(a+)+$', 'a' * 99 + '!')",
      "time.sleep(1e9)",
      "await asyncio.Event().wait()",
      "while True: await asyncio.sleep(0)",
      "async def spin():\n  while True: pass\nasyncio.run(asyncio.wait([asyncio.create_task(spin())]))",
    ];
    for (const code of endless) {
      const output = await errorOf(root, code);
      assert.match(output, /TimeoutError.*0\.3 s.*\nVariables/, code);
      assert.ok(output.length < 2100);
      assert.equal(await finalOf(root, "FINAL(x)"), 1);
    }
  });

  await t.step("leaves out the wait for sub-calls", async () => {
    assert.equal(await finalOf(root, "FINAL(await llm_ask('?'))"), "slow");
  });

  await t.step("ends a loop in C by a restart, which keeps the input", async () => {
    assert.match(await errorOf(root, "sum(range(10**12))"), /killed[^]*variables.*lost/);
    assert.deepEqual(await finalOf(root, "FINAL([context, 'x' in globals()])"), ["hello", false]);
  });
});

Deno.test("a memory bomb or a full /tmp costs one step", async () => {
  await using run = start({ limits: { maxMemoryMb: 128 } });
  const { root } = run;
  assert.match(await errorOf(root, "x = 1\nb = bytearray(200 << 20)"), /MemoryError/);
  assert.match(await errorOf(root, "b = []\nwhile True: b.append(str(len(b)) * 9)"), /MemoryError/);
  assert.equal(await finalOf(root, "del b\nFINAL(x)"), 1);
  const fill = "f = open('/tmp/a', 'wb', 0)\nwhile True: f.write(bytes(1 << 20))";
  assert.match(await errorOf(root, fill), /No space left/);
  assert.equal(
    await finalOf(
      root,
      "import os\nf.close(); os.remove('/tmp/a')\nFINAL(open('/tmp/b', 'wb').write(bytes(20 << 20)))",
    ),
    20 << 20,
  );
});

Deno.test("a crash, or nonsense sent to the host, costs the variables and no more", async () => {
  await using run = start();
  const sends = (line) => `open('/dev/host', 'wb', 0).write(b'''${line}\\n''')`;
  const badFinal = '{"type": "done", "text": "", "failed": false, "final": "{"}';
  for (const code of ["import os; os.abort()", sends("null"), sends(badFinal)]) {
    assert.match(await errorOf(run.root, code), /crashed[^]*lost/);
  }
  assert.equal(await finalOf(run.root, "FINAL(context)"), "hello");
});
