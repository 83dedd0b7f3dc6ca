import assert from "node:assert/strict";
import { allText, assertAnswer, assertMentions, fastRlm, repl } from "../support/mod.ts";

Deno.test("each format gives its value, with every digit, under any locale", async () => {
  const record = "{'id': 12345678901234567891, 'name': 'é漢', 'day': '2026-01-02'}";
  const json = record.replaceAll("'", '"');
  for (
    const [name, content, expected] of [
      ["a.txt", "\ufeffé漢\r\nb", String.raw`'é漢\nb'`],
      ["a.JSON", json, record],
      ["a.jsonl", `${json}\n\n`, `[${record}]`],
      ["a.yaml", "id: 12345678901234567891\nname: é漢\nday: 2026-01-02", record],
    ]
  ) {
    const run = await fastRlm(["q", "--input-file", name], {
      files: { [name]: content },
      env: { LANG: "C" },
      model: repl("FINAL(repr(context))"),
    });
    assertAnswer(run, expected);
  }
});

Deno.test("the first request stays within 5,000 bytes, whatever the input's shape", async () => {
  const wide = Object.fromEntries(
    Array.from({ length: 5000 }, (_, i) => [`k${i}`, "漢".repeat(99)]),
  );
  for (const [name, content] of [["a.txt", '"\n'.repeat(1e6)], ["a.json", JSON.stringify(wide)]]) {
    const run = await fastRlm(["q", "--input-file", name], {
      files: { [name]: content },
      model: repl("FINAL(1)"),
    });
    assert.ok(run.requests[0].bytes <= 5000, `${run.requests[0].bytes} bytes`);
  }
});

Deno.test("data passed as the query goes to context, and only a part to the model", async () => {
  const query = `Count the x. ${"x".repeat(100_000)} Thanks.`;
  const run = await fastRlm([query], { model: repl("FINAL(len(context))") });
  assertAnswer(run, query.length);
  assert.ok(run.requests[0].bytes < 22_000);
  assertMentions(allText(run.requests[0]), "Count the x.", "Thanks.");
});
