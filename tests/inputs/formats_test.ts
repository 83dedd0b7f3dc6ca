import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gzipSync } from "node:zlib";
import { assertAnswer, assertMentions, lastText, repl } from "../support/mod.ts";
import { runOn, valuesOf } from "./support.ts";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const latin1 = (text) => Buffer.from(text, "latin1");
const PNG = latin1("\x89PNG\r\n\x1a\n\0\0\0");

Deno.test("files as people save them give what clean ones give", async () => {
  const cases = {
    "bom.txt": ["\ufeffé\r\nb\rc", "é\nb\nc"],
    "little.txt": [utf16("é🙂\r\n"), "é🙂\n"],
    "big.JSON": [utf16('{"é": 1}').swap16(), { é: 1 }],
    "stray.log": ["a stray \0 in a line of text", "a stray \0 in a line of text"],
    "empty.txt": ["", ""],
    "joined.log.1.gz": [Buffer.concat([gzipSync("a\r\n"), gzipSync("b\n")]), "a\nb\n"],
    "rows.JSONL.GZ": [gzipSync(utf16("1\r\n\r\n[2]")), [1, [2]]],
    "brackets.json": [JSON.stringify("[".repeat(5000)), "[".repeat(5000)],
    "plan.yml": [utf16("a: &a {day: 2026-01-02}\r\nb: {<<: *a}"), {
      a: { day: "2026-01-02" },
      b: { day: "2026-01-02" },
    }],
    "many.yaml.gz": [gzipSync("1\n---\n2\n"), [1, 2]],
  };
  const column = (n) =>
    Object.fromEntries(Object.entries(cases).map(([name, row]) => [name, row[n]]));
  assert.deepEqual((await valuesOf(column(0), { exit: 0 })).json, column(1));
});

Deno.test("YAML keeps the order of its keys and every digit", async () => {
  const files = { "a.yaml": "z: 12345678901234567890\n404: .inf\n200: ~" };
  const value = "{'z': 12345678901234567890, '404': inf, '200': None}";
  assertAnswer(await runOn(["a.yaml"], "FINAL(repr(context))", { files }), value);
});

Deno.test("what cannot be loaded is a path, with the cause told to model and user", async () => {
  const laughs = Array.from(
    { length: 12 },
    (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`,
  );
  const cases = {
    "logo.png": [PNG, /binary/],
    "cut.log.gz": [gzipSync("abc".repeat(99)).subarray(0, 15), /not valid gzip/],
    "deep.json": ['{"a":'.repeat(1e5), /nested too deeply/],
    "deep.jsonl": ["[".repeat(1e6), /nested too deeply/],
    "bad.yaml": ["a: [1", /not valid YAML/],
    "laughs.yaml": [`a0: &a0 lol\n${laughs.join("\n")}`, /aliases.*limit/],
    "circle.yaml": ["&a [*a]", /limit of 100|not valid YAML/],
    "fake.pdf": ["text", /cannot be read as PDF/],
    "fake.xlsx": ["text", /cannot be read as XLSX/],
  };
  const run = await valuesOf(
    Object.fromEntries(Object.entries(cases).map(([name, [data]]) => [name, data])),
    { exit: 3 },
  );
  for (const [name, [, why]] of Object.entries(cases)) {
    assertMentions(run.json[name], `/input/${name}: `, why);
    if (name !== "logo.png") assertMentions(run.stderr.split(`${name} (`)[1].slice(0, 80), why);
  }
});

Deno.test("--encoding reads older files, and a byte order mark still wins", async () => {
  const files = {
    "a.csv": latin1("caf\xe9 \x80"),
    "b.txt": "\ufeffé",
    "c.yaml": latin1("é: 1"),
    "d.png": PNG,
  };
  const { json: { "d.png": image, ...texts } } = await valuesOf(files, {
    exit: 0,
    flags: ["--encoding", "latin-1"],
  });
  assert.deepEqual(texts, { "a.csv": "café €", "b.txt": "é", "c.yaml": { é: 1 } });
  assertMentions(image, "/input/d.png: it is binary");
});

Deno.test("texts() gives only text, and the pictures that it passes over raise no alarm", async () => {
  const images = Array.from({ length: 50 }, (_, n) => [`in/${n}.png`, PNG]);
  const files = { ...Object.fromEntries(images), "in/a.json": "{ }", "in/b.yaml": "b: !Ref x" };
  const model = [
    repl("texts = dict(context.texts())"),
    repl("FINAL([texts, len(context.problems)])"),
  ];
  const run = await runOn(["in"], "", { files, model });
  assertAnswer(run, [{ "a.json": "{ }", "b.yaml": "b: !Ref x" }, 50]);
  for (const text of [run.stderr, lastText(run.requests[1])]) {
    assert.doesNotMatch(text, /\.png/);
  }
});

Deno.test("a gzipped log too big for memory is a path to its plain text", async () => {
  const files = { "app.log.gz": gzipSync(Buffer.alloc(60e6, `${"x".repeat(999)}\n`)) };
  const flags = ["--max-memory-mb", "100"];
  const run = await runOn(["app.log.gz"], "FINAL(sum(1 for _ in open(context)))", { files, flags });
  assertAnswer(run, 60_000);
  for (const text of [run.stderr, run.look]) assertMentions(text, "--max-memory-mb");
});

Deno.test("the first look at a table gives its header and its rows", async () => {
  const files = { "t.CSV": `id;note\r\n${'1;"two\r\nlines"\r\n'.repeat(1234)}` };
  const { look } = await runOn(["t.CSV"], "FINAL(1)", { files });
  assertMentions(look, "t.CSV", "1,234 rows", "id BIGINT, note VARCHAR", "';'");
});

Deno.test("a database that is in use shows its tables and its newest rows", async () => {
  let database;
  function prepare({ dir }) {
    database = new DatabaseSync(join(dir, "my shop.db"));
    database.exec("PRAGMA journal_mode = WAL; CREATE TABLE orders (id, total)");
    database.exec("INSERT INTO orders VALUES (1, 5), (2, 7)");
  }
  const code =
    "import sqlite3\nFINAL(sqlite3.connect(context).execute('SELECT sum(total) FROM orders').fetchone())";
  const live = await runOn(["my shop.db"], code, { prepare });
  database.close();
  const closed = await runOn([join(live.dir, "my shop.db")], code);
  for (const run of [live, closed]) {
    assertAnswer(run, [12]);
    assertMentions(run.look, "orders(id, total): 2 rows", "sqlite3.connect");
  }
});

Deno.test("zoneinfo knows the world's time zones", async () => {
  const code = `
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones
times = [datetime(2026, month, 1, tzinfo=ZoneInfo("Europe/Paris")).isoformat() for month in (1, 7)]
FINAL([*times, "America/Argentina/Salta" in available_timezones(), str(ZoneInfo("UTC"))])`;
  assertAnswer(await runOn([], code), [
    "2026-01-01T00:00:00+01:00",
    "2026-07-01T00:00:00+02:00",
    true,
    "UTC",
  ]);
});

Deno.test("text with bytes that do not decode is read, and both sides hear how many", async () => {
  const files = {
    "in/a.log": latin1("ERROR \xff\xfe\r\n" + "ERROR\r\n".repeat(200_000)),
    "in/b.csv": latin1("café"),
    "in/c.jsonl.gz": gzipSync(latin1('"\xe9"\n1')),
    "in/d.txt": "a real \ufffd",
    "in/e.txt": utf16("ab").subarray(0, 5),
  };
  const code =
    `FINAL([context["a.log"].count("ERROR"), list(context.values())[1:], context.undecoded,
    open("/input/b.csv", encoding="latin-1").read()])`;
  const run = await runOn(["in"], code, { files });
  assertAnswer(run, [
    200_001,
    ["caf\ufffd", ["\ufffd", 1], "a real \ufffd", "a\ufffd"],
    { "a.log": 2, "b.csv": 1, "c.jsonl.gz": 1 },
    "café",
  ]);
  for (const text of [run.stderr, lastText(run.requests[1])]) {
    assertMentions(
      text,
      /a\.log'? has 2 bytes/,
      /b\.csv has 1 byte|so have further files/,
      /e\.txt: .*UTF-16LE in 1 place/,
    );
    assert.doesNotMatch(text, /--encoding|d\.txt/);
  }
});

Deno.test("HTML stays as it is, and html_text gives what a browser shows", async () => {
  const html =
    "<style>p {}</style><p>Up  10<sup>6</sup>\n&times;<br><a href='https://example.org/a'>more</a>";
  const run = await runOn(["a.html"], "FINAL([context, html_text(context)])", {
    files: { "a.html": html },
  });
  assertAnswer(run, [html, "Up 10⁶ ×\nmore <https://example.org/a>\n"]);
  assertMentions(run.requests[0].system, "html_text(");
});
