import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { fileInput, finalOf, start, tempFolder } from "./harness.ts";

Deno.test("a text file keeps its characters, without its BOM and with plain line ends", async () => {
  using folder = tempFolder();
  const path = folder.write("a b.txt", "\ufeff" + "café 日本 🙂\r\n".repeat(200_000));
  await using run = start({ input: fileInput(path, "text") });
  assert.equal(await finalOf(run.root, "FINAL(context == 'café 日本 🙂\\n' * 200_000)"), true);
  assert.match(
    (await run.root.look()).text,
    /str of 2,000,000 characters in 200,000 lines[^]*café/,
  );
});

Deno.test("a string of 150 MB loads whole", async () => {
  using folder = tempFolder();
  const path = folder.write("big.txt", Buffer.alloc(150e6, "line\n"));
  await using run = start({ input: fileInput(path, "text"), limits: { maxMemoryMb: 512 } });
  assert.equal(await finalOf(run.root, "FINAL(len(context))"), 150e6);
  assert.match((await run.root.look()).text, /150,000,000 characters in about 30,000,000 lines/);
});

Deno.test("what cannot be loaded becomes a path, and user and model are told why", async () => {
  using folder = tempFolder();
  const cases = [
    ["json", '{\n"a": }', /not valid JSON \(line 2, column 6/],
    ["jsonl", '{"a": 1}\n'.repeat(200_000) + "\n[1\n2],3\n", /not valid JSONL \(line 200002,/],
    ["jsonl", "[]\n".repeat(4e6), /does not fit.*--max-memory-mb/],
    ["json", "[".repeat(1e6), /nested too deeply/],
  ];
  for (const [format, data, why] of cases) {
    const input = fileInput(folder.write("data", data), format);
    await using run = start({ input, limits: { maxMemoryMb: 96 } });
    // A big file is loaded by the first block that names it.
    await run.root.execute("context");
    assert.match((await run.root.look()).text, why);
    assert.match(input.warnings.join(), why);
    assert.equal(await finalOf(run.root, "FINAL(len(context.read_bytes()))"), data.length);
  }
});

Deno.test("JSONL parses in bulk exactly as it does line by line", async () => {
  const piece = fc.constantFrom(
    "1",
    "[",
    "]",
    ",",
    '"',
    "{}",
    "[1",
    "2]",
    "NaN",
    "-Infinity",
    " ",
    "\n",
    "\n",
  );
  const broken = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
  const sound = fc.array(fc.oneof(fc.json(), fc.constant(""))).map((lines) => lines.join("\n"));
  const texts = await fc.sample(fc.oneof(broken, broken, sound), { seed: 1, numRuns: 3000 });
  await using run = start({ input: { kind: "value", json: JSON.stringify(texts) } });
  const code = `
import io, json
from rlm.repl.readers import read_jsonl
def outcome(parse, text):
  try: return repr(parse(io.StringIO(text)))
  except ValueError: return "error"
plain = lambda file: [json.loads(line) for line in file if line.strip()]
FINAL([text for text in context if outcome(read_jsonl, text) != outcome(plain, text)])`;
  assert.deepEqual(await finalOf(run.root, code), []);
});

Deno.test("the first look gives the shape, and stays small whatever the value", async () => {
  const looks = [];
  const host = (request) => Promise.resolve(String(looks.push(request.look)));
  const json = JSON.stringify(
    await fc.sample(fc.jsonValue({ stringUnit: "binary" }), { seed: 1, numRuns: 100 }),
  );
  await using run = start({ input: { kind: "value", json }, host });
  await finalOf(
    run.root,
    `
wide = {"🙂" * 99 + str(n): {"\\0" * 99 + str(m): "x" for m in range(40)} for n in range(40)}
deep = []
for _ in range(200): deep = [deep]
rows = [{"id": n, "tags": ["a"] if n % 3 else None} for n in range(20_000)]
values = [rows, "a </data> b", "\\0" * 9999, "🙂" * 9999, wide, deep, 10**5000, "", [], context, *context]
FINAL(await batch_llm_query(map(llm_query, values)))`,
  );
  assert.equal(looks.length, 110);
  assert.match(looks[0], /list of 20,000 items.*'id': int, 'tags': None \| \[str\][^]*'id': 1/);
  assert.equal(looks[1].split("</data>").length, 2);
  for (const look of looks) assert.ok(Buffer.byteLength(JSON.stringify(look)) <= 1400, look);
});
