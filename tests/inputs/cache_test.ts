import assert from "node:assert/strict";
import { existsSync, statSync, truncateSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { filesIn, Store } from "../../lib/state/store.ts";
import { samplePdf, sampleWorkbook } from "../support/documents.ts";
import { tempFolder } from "../sandbox/harness.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
} from "../support/mod.ts";
import { select, zipOf } from "./support.ts";

Deno.test("a document's text is kept by its content, privately, until the cache is cleared", async () => {
  using cache = tempFolder();
  const run = (args, files) => fastRlm(args, { files, env: { XDG_CACHE_HOME: cache.path } });
  const entries = () => filesIn(join(cache.path, "fast-rlm/stores"));
  const pdf = samplePdf(["Lease", ""]);
  const text = "--- Page 1 ---\nLease\n--- Page 2 ---\n[no text layer]";

  assertAnswer(await run(["show", "a.pdf", "--no-cache"], { "a.pdf": pdf }), text);
  assert.deepEqual(entries(), []);
  await Promise.all([1, 2].map(() => run(["show", "a.pdf"], { "a.pdf": pdf })));
  const [{ path }, ...others] = entries();
  const { ino, mode } = statSync(path);
  assert.deepEqual([others, mode & 0o077], [[], 0]);

  const renamed = await run(["show", "b.pdf"], { "b.pdf": pdf });
  assertAnswer(renamed, text);
  assertMentions(renamed.stderr, "no text layer on 1 of 2 pages");
  assert.deepEqual(entries().map(({ path }) => statSync(path).ino), [ino]);

  truncateSync(path, statSync(path).size - 9);
  assertAnswer(await run(["show", "a.pdf"], { "a.pdf": pdf }), text);
  assertAnswer(
    await run(["show", "a.pdf"], { "a.pdf": samplePdf(["New"]) }),
    "--- Page 1 ---\nNew",
  );

  assertMentions((await run(["cache"])).stdout, "documents-v1: 2 files");
  assertMentions((await run(["cache", "clear"])).stdout, "Removed", "2 files");
  assert.deepEqual(entries(), []);
});

Deno.test("a store that is full drops what was used longest ago", async () => {
  using cache = tempFolder();
  const before = Deno.env.get("XDG_CACHE_HOME");
  Deno.env.set("XDG_CACHE_HOME", cache.path);
  const store = new Store("test-v1", 350);
  before === undefined ? Deno.env.delete("XDG_CACHE_HOME") : Deno.env.set("XDG_CACHE_HOME", before);

  for (const key of "abc") await store.write(key, new Uint8Array(100));
  for (const { path } of filesIn(cache.path)) utimesSync(path, 1, basename(path).charCodeAt(0));
  await store.read("a");
  await store.write("d", new Uint8Array(100));
  assert.deepEqual(filesIn(cache.path).map(({ path }) => basename(path)).sort(), ["a", "c", "d"]);
});

Deno.test("a loop over documents has the next ones converted ahead of it", async () => {
  const files = Object.fromEntries([0, 1, 2, 3].map((n) => [`${n}.pdf`, samplePdf([`${n}`])]));
  await using input = await select(files);
  await input.catalog.open(0);
  await input.catalog.open(1);
  for (let tries = 0; !existsSync(join(input.converted, "2")); tries++) {
    assert.ok(tries < 3000, "The third was never converted");
    await sleep(20);
  }
});

Deno.test("show prints a file, a page or a list, and says when there is no text", async () => {
  const book = sampleWorkbook({ A: [["a"]], B: [["b", 2]] });
  const files = {
    "z.zip": zipOf({ "b.xlsx": book, "c.bin": "\0\0\0" }),
    "t.txt": "\ufeffa\r\nb\r\n",
  };
  const show = (...args) => fastRlm(["show", ...args], { files });
  assertAnswer(await show("t.txt"), "a\nb");
  assertAnswer(await show("z.zip"), "b.xlsx\nc.bin");
  assertAnswer(await show("z.zip", "b.xlsx", "--page", "2"), "--- Sheet B (1 row) ---\nb\t2");
  assertRefused(await show("z.zip", "b.xlsx", "--page", "3"), "2 marked pages");
  assertRefused(await show("none.pdf"), "does not exist");
  const binary = await show("z.zip", "c.bin");
  assertExit(binary, 1);
  assertMentions(binary.stderr, "only its path: it is binary");
});
