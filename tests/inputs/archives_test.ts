import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { constants, gzipSync, zstdCompressSync } from "node:zlib";
import { pack } from "tar-stream";
import { samplePdf } from "../support/documents.ts";
import { assertAnswer, assertBestEffort, assertMentions } from "../support/mod.ts";
import { converted, runOn, select, zipOf } from "./support.ts";

/** "ERROR xz\n" and "ERROR bz2\n". */
const XZ = Buffer.from(
  "/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQAIRVJST1IgeHoKAAAAAE0ubv0a4PEJAAEhCWwYxdUftvN9AQAAAAAEWVo=",
  "base64",
);
const BZ2 = Buffer.from(
  "QlpoOTFBWSZTWV0oeV8AAAHfgAAQQAAQAAIAkAAQAAAQIAAiDRtIQwITmowJ4u5IpwoSC6UPK+A=",
  "base64",
);
const PACKED = {
  gz: gzipSync("ERROR gz\n"),
  zst: zstdCompressSync("ERROR zst\n"),
  xz: XZ,
  bz2: BZ2,
};

async function tarOf(files, links = []) {
  const tar = pack();
  for (const [name, content] of Object.entries(files)) tar.entry({ name }, Buffer.from(content));
  for (const name of links) tar.entry({ name, type: "symlink", linkname: "a.log" });
  tar.finalize();
  return Buffer.concat(await Array.fromAsync(tar));
}

Deno.test("rotated logs are all read, however they are packed", async () => {
  const twice = Object.entries(PACKED)
    .map(([suffix, bytes]) => [`logs/app.log.${suffix}`, Buffer.concat([bytes, bytes])]);
  const files = {
    ...Object.fromEntries(twice),
    "logs/app.log": "ERROR\n",
    "logs/old.tar.gz": gzipSync(
      await tarOf({ "./a.log": "ERROR\n", "b.log.xz": XZ, ".env": "" }, ["link"]),
    ),
    "logs/more.zip": zipOf({ "inner.tzst": zstdCompressSync(await tarOf({ "c.log": "ERROR\n" })) }),
  };
  const run = await runOn(["logs"], "FINAL({n: t.count('ERROR') for n, t in context.texts()})", {
    files,
  });
  assertAnswer(run, {
    "app.log": 1,
    "app.log.bz2": 2,
    "app.log.gz": 2,
    "app.log.xz": 2,
    "app.log.zst": 2,
    "more.zip/inner.tzst/c.log": 1,
    "old.tar.gz/a.log": 1,
    "old.tar.gz/b.log.xz": 1,
  });
  assertMentions(run.stderr, "1 hidden", "1 linked");
});

Deno.test("a compressed file that is cut anywhere never passes for a whole one", async () => {
  const files = Object.entries(PACKED).flatMap(([suffix, bytes]) =>
    Array.from(bytes.subarray(1), (_, n) => [`${n}.log.${suffix}`, bytes.subarray(0, n + 1)])
  );
  const results = Object.entries(await converted(Object.fromEntries(files)));
  assert.deepEqual(results.filter(([, { problem, missing }]) => !problem && !missing), []);
});

Deno.test("a tar that is cut short gives the members before the cut, as a best effort", async () => {
  const tar = await tarOf({ "a.log": "whole", "b.log": "x".repeat(5000) });
  const files = { "in/t.tar": tar.subarray(0, 3000), "in/bad.zip": "no zip" };
  const run = await runOn(["in"], "FINAL(list(context))", { files });
  assertBestEffort(run, ["bad.zip", "t.tar/a.log"], /bad\.zip \(it cannot be unpacked/, "t.tar");
});

Deno.test("archives that nest without end stop at a limit", async () => {
  let zip = zipOf({ "a.txt": "a" });
  for (let depth = 0; depth < 5; depth++) zip = zipOf({ "z.zip": zip });
  await using input = await select({ "z.zip": zip });
  assertMentions([...input.unread.values()][0], "limit of 4");
});

Deno.test("small files that inflate share one limit, and leave nothing behind when refused", async () => {
  const gzip = Buffer.concat(Array(60).fill(gzipSync(Buffer.alloc(1e7, "x"))));
  await using input = await select({ "a.gz": gzip, "b.gz": gzip });
  assert.equal((await input.catalog.open(0)).isConverted, true);
  assertMentions(
    (await input.catalog.open(1)).problem,
    "this run unpacks more than its limit of 1,000 MB",
  );
  assert.deepEqual(readdirSync(input.converted), ["0"]);
});

Deno.test("a file that has grown is converted as it was selected", async () => {
  await using input = await select({ "a.log.gz": PACKED.gz });
  appendFileSync(input.files[0].path, PACKED.gz);
  await input.conversions.convert(0);
  assert.equal(Deno.readTextFileSync(join(input.converted, "0")), "ERROR gz\n");
});

Deno.test("a name of 255 bytes is read", async () => {
  const name = `${"n".repeat(251)}.pdf`;
  const run = await runOn([name], "FINAL([context])", { files: { [name]: samplePdf(["A"]) } });
  assertAnswer(run, ["--- Page 1 ---\nA\n"]);
});

Deno.test("a document in /dev/shm is read", { ignore: Deno.build.os !== "linux" }, async () => {
  const path = Deno.makeTempFileSync({ dir: "/dev/shm", suffix: ".pdf" });
  Deno.writeFileSync(path, samplePdf(["A"]));
  const files = await converted({}, { paths: [path] }).finally(() => Deno.remove(path));
  assert.equal(Object.values(files)[0].text, "--- Page 1 ---\nA\n");
});

Deno.test("members that a disk could take for one are both kept, apart", async () => {
  await using input = await select({ "a.zip": zipOf({ "Bill.txt": "1", "bill.txt": "2" }) });
  assert.deepEqual(input.files.map(({ path }) => Deno.readTextFileSync(path)), ["1", "2"]);
  assert.equal(new Set(input.files.map(({ path }) => path.toLowerCase())).size, 2);
});

Deno.test("zstd gives every frame, and a cut anywhere is reported", async () => {
  const params = { [constants.ZSTD_c_checksumFlag]: 1 };
  const skippable = Buffer.from("502a4d1802000000abcd", "hex");
  const [first, second] = ["a\n".repeat(200_000), "b\n"];
  const whole = Buffer.concat([
    skippable,
    zstdCompressSync(first, { params }),
    zstdCompressSync(second),
  ]);
  const cuts = [1, 2, 5, 9, 13, 17, 30].map((cut) => [`${cut}.zst`, whole.subarray(0, -cut)]);
  const { "a.zst": read, ...cut } = await converted({
    "a.zst": whole,
    ...Object.fromEntries(cuts),
  });
  assert.deepEqual([read.text === first + second, read.missing], [true, undefined]);
  for (const { problem, missing } of Object.values(cut)) assertMentions(problem ?? missing, "zstd");
});
