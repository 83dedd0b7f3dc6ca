import assert from "node:assert/strict";
import {
  allText,
  assertAnswer,
  assertMentions,
  assertRefused,
  fastRlm,
  lastText,
  repl,
} from "../support/mod.ts";

const ECHO = [repl("FINAL(ascii(context))")];

function load(name, content, options) {
  return fastRlm(["q", "--input-file", name], {
    files: { [name]: content },
    model: ECHO,
    ...options,
  });
}

const LOADED = {
  "windows.txt": ["\uFEFFa\r\nb\r\n", String.raw`'a\nb\n'`],
  "ids.JSON": ['\uFEFF{"id": 12345678901234567890}', "{'id': 12345678901234567890}"],
  "rows.jsonl": ['{"a": 1}\r\n\r\n[2]\r\n', "[{'a': 1}, [2]]"],
  "plan.yaml": [
    "id: 12345678901234567890\nday: 2026-01-02\n",
    "{'id': 12345678901234567890, 'day': '2026-01-02'}",
  ],
};

for (const [name, [content, value]] of Object.entries(LOADED)) {
  Deno.test(`${name} becomes the value that it holds, and nothing more`, async () => {
    assertAnswer(await load(name, content), value);
  });
}

Deno.test("UTF-8 survives a locale that is not UTF-8", async () => {
  const text = "café 数据 🙂";
  const model = [repl("FINAL(f'{len(context)} {context}')")];
  assertAnswer(await load("a.txt", text, { model, env: { LANG: "C", LC_ALL: "C" } }), `9 ${text}`);
});

Deno.test("a file that does not parse arrives as a path, and both user and model are told", async () => {
  const run = await load("broken.json", '{"a": ', { model: [repl("FINAL(context.read_text())")] });
  assertAnswer(run, '{"a": ');
  assertMentions(run.stderr, /broken\.json.*(JSON|parse)/);
  assertMentions(lastText(run.requests[0]), /JSON|parse/);
});

Deno.test("a 150 MB text loads whole", async () => {
  const run = await load("big.log", new Uint8Array(150_000_000).fill(120), {
    model: [repl("FINAL(len(context))")],
  });
  assertAnswer(run, 150_000_000);
});

Deno.test("with no input, the query is the context", async () => {
  assertAnswer(await fastRlm(["only this"], { model: ECHO }), "'only this'");
});

Deno.test("a 16 KB query reaches the model whole", async () => {
  const query = `${"word ".repeat(3200)}end`;
  const run = await fastRlm([query, "--input-file", "a.txt"], {
    files: { "a.txt": "a" },
    model: ECHO,
  });
  assertMentions(allText(run.requests[0]), query);
});

Deno.test("bulk data in the query goes to context, and the model sees a bounded part", async () => {
  const run = await fastRlm(["datum ".repeat(20_000)], { model: [repl("FINAL(len(context))")] });
  assertAnswer(run, 120_000);
  assert.ok(run.requests[0].bytes < 25_000);
});

const SHAPES = {
  "quotes.txt": '"\n'.repeat(1e6),
  "wide.txt": "数据".repeat(100_000),
  "keys.json": JSON.stringify(
    Object.fromEntries(
      Array.from({ length: 2000 }, (_, i) => [`${i}`.repeat(99), "🙂".repeat(200)]),
    ),
  ),
  "rows.jsonl": `${JSON.stringify({ deep: [{ text: "é".repeat(9000) }] })}\n`.repeat(50),
};

for (const [name, content] of Object.entries(SHAPES)) {
  Deno.test(`the first request for ${name} is 5,000 bytes at most`, async () => {
    const run = await load(name, content, { model: [repl("FINAL(1)")] });
    assert.ok(run.requests[0].bytes <= 5000, `${run.requests[0].bytes} bytes`);
  });
}

Deno.test("a missing input is refused by name", async () => {
  assertRefused(await fastRlm(["q", "--input-file", "absent.log"]), "absent.log");
});
