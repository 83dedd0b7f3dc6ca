// Each kind of troubled file, by each route that leads to it.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { constants, gzipSync, zstdCompressSync } from "node:zlib";
import { tempFolder } from "../sandbox/harness.ts";
import { samplePdf } from "../support/documents.ts";
import { assertExit, assertMentions, fastRlm, lastText, repl, writeFiles } from "../support/mod.ts";
import { git, runOn, select, zipOf } from "./support.ts";

const ROWS = "id,word\n1,needle\n";
const BINARY = Buffer.from("\x89\0\0\x01\xfe\0needle\0\xff\x02\0".repeat(9), "latin1");
const WIDE = Buffer.from(ROWS, "utf16le");

function flippedZstd() {
  const noise = Array.from({ length: 40 }, (_, n) => `${n},${Math.sin(n)}\n`).join("");
  const params = { [constants.ZSTD_c_checksumFlag]: 1 };
  const packed = zstdCompressSync(ROWS + noise, { params });
  packed[packed.length - 1] ^= 1;
  return packed;
}

/** Each with its contents, and the reason of its gap. */
const LACKING = {
  "wide.log": [WIDE, "UTF-16 with no BOM"],
  "wide.reg": [WIDE, "UTF-16 with no BOM"],
  "call.m4a": [BINARY, "a recording"],
  "plan.pages": [zipOf({ "Index/Document.iwa": BINARY }), "it is binary"],
  "download": [zipOf({ "a.txt": "needle" }), "needs its extension"],
  "talk.key": [zipOf({ "Index/Document.iwa": BINARY }), "it is binary"],
  "scan.pdf": [samplePdf(["needle", ""]), "no text layer on 1 of 2 pages (2)"],
  "ascii.1": [samplePdf(["needle"]), "a name that ends in .pdf"],
  "broken.pdf": ["needle", "cannot be read as PDF"],
  "flipped.csv.zst": [flippedZstd(), "match checksum"],
  "cut.csv.gz": [gzipSync(ROWS.repeat(999)).subarray(0, -12), "not valid gzip"],
  "unnamed.eml": ["From: a@example.org\n\n\x1b$B@A5a=q\x1b(B needle\n", "that it does not name"],
};
const WHOLE = {
  "holed.log": Buffer.concat([Buffer.alloc(600_000), Buffer.from(ROWS)]),
  "b.log.1": gzipSync(ROWS),
  "syslog.2": zstdCompressSync(ROWS),
  "mac.csv": ROWS.replaceAll("\n", "\r"),
  "Vertra\u0308ge.csv": ROWS,
};
const HARMLESS = { "logo.png": BINARY, "program": BINARY, "server.key": BINARY };
const FILES = {
  ...Object.fromEntries(Object.entries(LACKING).map(([name, [content]]) => [name, content])),
  ...WHOLE,
  ...HARMLESS,
};

/** Each gives what it finds on line 2 of a whole file. */
const ROUTES = {
  context: ["context[name].split('\\n')[1]", "1,needle"],
  search: ["[[h.line, h.text] for h in search('^1,needle$', name, around=0)]", [[2, "1,needle"]]],
  page: ["page(1, name)", null],
  sql: [`sql(f"SELECT word FROM '{name}'")`, [{ word: "needle" }]],
  patterns: ["sorted(p.lines[0] for p in patterns(name))", ["1,needle", "id,word"]],
  cite: ["cite('1,needle', name)[0]", "["],
};

/** Compared across the routes. */
let account;

for (const [route, [call, found]] of Object.entries(ROUTES)) {
  Deno.test(`${route} gives each file's text, or its gap, or no alarm`, async () => {
    using folder = tempFolder();
    writeFiles(folder.path, FILES);
    const code = `
def attempt(name):
  try: return ${call}
  except (ValueError, AttributeError): return None
found = {name: attempt(name) for name in context}
FINAL([found[name] for name in ${JSON.stringify(Object.keys(WHOLE)).normalize()}])`;
    const run = await runOn([folder.path], code, { flags: ["--json"] });
    assertExit(run, 3);
    assert.deepEqual(run.json.results, Object.keys(WHOLE).map(() => found));
    const [gap] = run.json.gaps;
    assert.match(gap, new RegExp(`^${Object.keys(LACKING).length} files could not be read whole`));
    for (const [name, [, reason]] of Object.entries(LACKING)) {
      assertMentions(gap.split(`${name} (`)[1].split(/\), \S+\.\w+ \(/)[0] + ")", reason);
    }
    assert.equal(gap, account ??= gap);
  });
}

Deno.test("show gives the same text, and the same reasons", async () => {
  const show = (name) => fastRlm(["show", name], { files: { [name]: FILES[name] } });
  for (const [name, [, reason]] of Object.entries(LACKING)) {
    assertMentions((await show(name)).stderr, reason);
  }
  for (const name of Object.keys(WHOLE)) assert.equal((await show(name)).stdout, ROWS);
});

Deno.test("a warning about an encoding reaches the model by any route", async () => {
  const files = {
    "a.csv": Buffer.concat([Buffer.from("\ufeffid\n1", "utf16le"), Buffer.from([0, 0xd8])]),
  };
  for (const call of ["search('1')", "sql('FROM context')"]) {
    const run = await runOn(["."], `${call}\nFINAL(1)`, { files });
    assertMentions(lastText(run.requests[1]), "a.csv: it is not valid UTF-16LE in 1 place");
  }
});

Deno.test("letters that JSON writes as escapes are found and quoted", async () => {
  const line = String.raw`{"city": "M\u00fcnchen \ud83d\ude42", "path": "C:\\u00fc"}` + "\n";
  const code = String.raw`
[hit] = search("München 🙂", limit=1, around=0)
FINAL([[search(p).total for p in ("München 🙂", "M.nchen", "C:.*ü")], cite(hit)])`;
  const run = await runOn(["a.jsonl"], code, { files: { "a.jsonl": line.repeat(30_000) } });
  assert.deepEqual(run.json, [[30_000, 30_000, 0], "[1]"]);
});

Deno.test("so is the punctuation that Go, .NET and PHP escape, with the escape or without", async () => {
  const line = String
    .raw`{"by": "AT\u0026T \u003Cb\u003E \u002B1", "at": "\/api\/v1", "x": "\u00fc"}`;
  const code = String.raw`
found = ["AT&T", "<b>", r"\+1", "/api/v1", r"\/api", r"AT\\u0026T.", r"\\/api", r"\u00fc"]
FINAL([[search(p).total for p in found], cite("AT&T"), cite(search("api")[0]), cite(search("/v")[0])])`;
  const run = await runOn(["app.log"], code, { files: { "app.log": line } });
  assert.deepEqual(run.json, [Array(8).fill(1), "[1]", "[2]", "[3]"]);
});

Deno.test("a file that did not parse is not hidden by a search, or by another try", async () => {
  const files = { "a.json": "[1]", "bad.json": "[2," };
  const sum = "total = sum(v[0] for v in context.values() if isinstance(v, list))";
  // A large folder's parsed values are dropped in the same way.
  for (const then of ["search('x')", "list(context.texts())", `context._parsed.clear()\n${sum}`]) {
    const run = await runOn(["."], `${sum}\n${then}\nFINAL(total)`, { files });
    assertMentions(lastText(run.requests[1]), "bad.json (it is not valid JSON");
  }
});

Deno.test("a look at a file that did not parse leaves its gap open, and reading it closes that", async () => {
  const files = { "in/a.json": "[1]", "in/bad.json": "[2," };
  const sum = repl("total = sum(v[0] for v in context.values() if isinstance(v, list))");
  const runWith = (...then) =>
    fastRlm(["q", "in"], { files, model: [sum, ...then.map((code) => repl(code))] });
  const looked = await runWith("search('2')", "FINAL(total)");
  assertMentions(lastText(looked.requests[2]), "stays a gap");
  assertExit(looked, 3);
  assertExit(await runWith("FINAL(total + int(context['bad.json'].read_text()[1]))"), 0);
});

Deno.test("a repository's sounds are no gap, and a log with a hole in it is text", async () => {
  const files = { "ding.wav": BINARY, "app.log": `a\n${"\0".repeat(5000)}b\n` };
  await using input = await select(files, {
    prepare: (folder) => git(folder, "init"),
  });
  const [log, sound] = await Promise.all([0, 1].map((file) => input.catalog.open(file)));
  assert.deepEqual([log.problem, log.lacks, sound.lacks], [undefined, [], []]);
});
