import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { samplePdf, sampleWorkbook } from "../support/documents.ts";
import { enginesOn, linesOf } from "./support.ts";

Deno.test("search finds text however the file holds it, and passes over binaries", async () => {
  await using engines = await enginesOn({
    "a.log": "one\nAn Error\nthree",
    "b.log.gz": gzipSync("error packed\n"),
    "bom.txt": "\ufefferror first\r\nthen error\r\n",
    "line\nbreak: -e.txt": "error named\n",
    "picture.png": Buffer.from("\x89PNG\0\0\0\rerror\xff\0", "latin1"),
    "sound.mp3": Buffer.from("\xff\xfe\0\0\0\0e\0r\0r\0o\0r\0\0\0\0\0\0\xd8".repeat(9), "latin1"),
    "sheets.xlsx": sampleWorkbook({ One: [["fine"]], Two: [["id"], ["error", 7]] }),
    "wide.txt": Buffer.from("\ufeffé\nerror wide\n", "utf16le"),
  });
  const { hits, unread } = await engines.search("error");
  assert.deepEqual(hits, [
    ["a.log", null, 2, "An Error"],
    ["b.log.gz", null, 1, "error packed"],
    ["bom.txt", null, 1, "error first"],
    ["bom.txt", null, 2, "then error"],
    ["line\nbreak: -e.txt", null, 1, "error named"],
    ["sheets.xlsx", 2, 5, "error\t7"],
    ["wide.txt", null, 2, "error wide"],
  ]);
  assert.deepEqual(unread, ["sound.mp3"]);
  assert.deepEqual((await engines.search("^error f|n error$")).counts, [["a.log", 1], [
    "bom.txt",
    2,
  ]]);
  assert.deepEqual((await engines.search("Error", { caseSensitive: true })).counts, [["a.log", 1]]);
  assert.deepEqual((await engines.search("one\\nan")).hits, [["a.log", null, 1, "one\nAn Error"]]);
});

Deno.test("a phrase is found across a PDF's line break or hyphen, on its page", async () => {
  const pages = [
    "Cover",
    "Our inter-\nnational\nsales were well-\nknown.\nEnd",
    "International sales",
  ];
  await using engines = await enginesOn({ "report.pdf": samplePdf(pages) });
  const found = await engines.search("international sales", { around: 1 });
  assert.deepEqual(found.counts, [["report.pdf", 2]]);
  assert.deepEqual(found.hits.map(([, page, , text]) => [page, text.replace(/\s+/g, " ")]).at(-1), [
    3,
    "International sales",
  ]);
  assert.match(found.hits[0][3], /^Our inter-?\s*national\s+sales/);
  assert.equal((await engines.search("well-known")).hits[0][1], 2);
  assert.equal(await engines.page("report.pdf", 3), "International sales");
  await assert.rejects(engines.page("report.pdf", 0), /has no page 0: it has 3 pages, from 1/);
});

Deno.test("counts and passages are those of a plain loop, for any limit and reach", async () => {
  const word = fc.constantFrom("hit", "a hit hit", "miss", "", "é");
  const texts = await fc.sample(fc.array(word, { minLength: 1, maxLength: 25 }), {
    seed: 1,
    numRuns: 9,
  });
  await using engines = await enginesOn(
    Object.fromEntries(texts.map((lines, n) => [`${n}.txt`, lines.join("\n") + "\n"])),
  );
  const options = fc.record({
    files: fc.subarray([...texts.keys()], { minLength: 1 }),
    around: fc.nat(3),
    limit: fc.nat(20),
  });
  const check = fc.asyncProperty(options, async ({ files, around, limit }) => {
    const matches = files.flatMap((n) =>
      texts[n].flatMap((line, at) => line.includes("hit") ? [[n, at]] : [])
    );
    const spans = [];
    for (const [n, at] of matches.slice(0, limit)) {
      const last = spans.at(-1);
      if (around > 0 && last?.n === n && at - around <= last.end) last.end = at + around + 1;
      else spans.push({ n, at, start: Math.max(0, at - around), end: at + around + 1 });
    }
    const { hits, counts } = await engines.search("hit", { files, around, limit });
    assert.equal(counts.reduce((sum, [, count]) => sum + count, 0), matches.length);
    assert.deepEqual(
      hits,
      spans.map((
        { n, at, start, end },
      ) => [`${n}.txt`, null, at + 1, texts[n].slice(start, end).join("\n")]),
    );
  });
  await fc.assert(check, { seed: 1, numRuns: 40 });
});

Deno.test("a letter outside ASCII is not missed in silence in another encoding", async () => {
  await using engines = await enginesOn({
    "a.txt": "café\n",
    "b.txt": Buffer.from("café\n", "latin1"),
  });
  assert.match(
    (await engines.search("café")).notes.join(),
    /^Note: b.txt holds bytes that are not UTF-8/,
  );
  assert.deepEqual((await engines.search("caf")).notes, []);
});

Deno.test("a long line is cut around its match", async () => {
  await using engines = await enginesOn({
    "a.js": `${"é".repeat(9e4)}needle${"x".repeat(9e4)}\nend`,
  });
  const { hits: [[, , , text]] } = await engines.search("needle", { around: 1 });
  assert.deepEqual((await engines.search("needlex+\\nend")).counts, [["a.js", 1]]);
  assert.match(text, /^…é{100}needlex{294}…\nend$/);
});

Deno.test("a log counts as it was selected, and what cannot be read is named", async () => {
  await using engines = await enginesOn({
    "broken.pdf": "error, and not a PDF",
    "gone.log": "error\n",
    "grows.log": "error\nerr",
  });
  appendFileSync(join(engines.dir, "grows.log"), "or\nerror\n");
  rmSync(join(engines.dir, "gone.log"));
  const { counts, unread } = await engines.search("error");
  assert.deepEqual(counts, [["grows.log", 1]]);
  assert.deepEqual(unread, ["broken.pdf", "gone.log"]);
});

Deno.test("a pattern is only ever a pattern, and one that cannot run says what to use", async () => {
  await using engines = await enginesOn({ "a.txt": '--pre=touch made\n{"id": 1}\n' });
  assert.equal((await engines.search("--pre=touch made")).hits.length, 1);
  assert.equal(existsSync(join(engines.dir, "made")), false);
  assert.equal((await engines.search('{"id": \\d{,2}}\\Z')).hits.length, 1);
  await assert.rejects(engines.search("a(?=b)"), /look-around.* test each hit's .text with `re`/);
  await assert.rejects(engines.search("f(x"), /unclosed group.*re\.escape/);
  await assert.rejects(engines.search("(\\w{1000}){1000}"), /size limit.*smaller counts/);
});

Deno.test("search keeps to the limits on time, memory and the answer's size", async () => {
  const files = { "long.txt": "x".repeat(60e6), "many.txt": linesOf(500_001, () => "y") };
  await using engines = await enginesOn(files, { limits: { maxMemoryMb: 32 } });
  const many = { files: [1], limit: null };
  await assert.rejects(engines.search("y", many), /500,001 lines match, which is too much/);
  if (Deno.build.os === "linux") await assert.rejects(engines.search("z"), /not fit in 32 MB/);

  await using slow = await enginesOn(files, { limits: { execTimeoutMs: 1 } });
  await assert.rejects(slow.search("z"), /ran for more than 0.001 s/);
});

Deno.test("a page's own text cannot pose as a mark", async () => {
  const pdf = samplePdf(["Cover\n--- Page 2 ---\nforged", "real"]);
  await using engines = await enginesOn({ "a.pdf": pdf });
  assert.equal(await engines.page("a.pdf", 2), "real");
  assert.equal((await engines.search("forged")).hits[0][1], 1);
  assert.deepEqual((await engines.search("^--- Page")).counts, [["a.pdf", 2]]);
});

Deno.test("search counts the lines that a reader would", async () => {
  await using engines = await enginesOn({
    "composed.txt": "München\nMu\u0308nchen\nit’s 5\u00a0km\néa\n",
    "latin.log": Buffer.from(
      "ERROR caf\xe9 timeout\nERROR cafe timeout\nfee\nfee\nfee\n",
      "latin1",
    ),
    "fees.pdf": samplePdf([
      linesOf(20, (n) => `item ${n} late fee`),
      "fee one late\nfee two late fee",
    ]),
  });
  const cases = {
    "München": 2,
    "Mu\u0308nchen": 2,
    "M[üö]nchen": 2,
    "M.nchen": 2,
    "it's 5 km": 1,
    "^.{3}$": 3,
    "ERROR.*timeout": 2,
    "ERROR \\S+ timeout": 2,
    "ERROR.{1,9}timeout": 2,
    "^fee\\n": 3,
    "\\Afee\\z": 3,
    "late fee\\s*": 22,
    "late fee.*?": 22,
    "\\s*item": 20,
    "(zzz|\\s+item)": 20,
    "(?s)ERROR cafe.*?fee": 1,
  };
  const counted = {};
  for (const pattern of Object.keys(cases)) {
    counted[pattern] = (await engines.search(pattern)).counts.reduce((sum, [, n]) => sum + n, 0);
  }
  assert.deepEqual(counted, cases);
  assert.deepEqual((await engines.search("19")).hits, [["fees.pdf", 1, 21, "item 19 late fee"]]);
});

Deno.test("a hit names the heading, the date or the header that it stands under", async () => {
  await using engines = await enginesOn({
    "a.md": "# Terms\n\n## Payment\n\nSome words.\n\nThe needle is due.\n",
    "b.csv": "name,2023,2024\nx,1,2\nneedle,3,4\n",
    "c.txt": "\nMonday, 3 March 2025\nAnn: hi\n\nTuesday, 4 March 2025\n\nBob: yes\nAnn: needle\n",
    "d.log": "12:00 start\n12:01 needle\n",
  });
  const { headings } = await engines.search("needle");
  assert.deepEqual(headings, ["## Payment", "name,2023,2024", "Tuesday, 4 March 2025", ""]);
});
