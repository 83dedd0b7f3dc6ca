import assert from "node:assert/strict";
import { tempFolder } from "../sandbox/harness.ts";
import { fastRlm, repl, writeFiles } from "../support/mod.ts";

Deno.test("our logs and output are left out, and the user's files beside them are not", async () => {
  using folder = tempFolder();
  const model = repl("open('/output/sum.csv', 'w').write('1')\nFINAL(list(context))");
  const names = async (path) =>
    (await fastRlm(["q", "-f", path, "--output-dir", "out"], { cwd: folder.path, model })).json;
  writeFiles(folder.path, { "a.jsonl": "1", "out/mine.csv": "1" });
  assert.deepEqual(await names("."), ["a.jsonl", "out/mine.csv"]);
  writeFiles(folder.path, { "logs/app.log": "1" });
  assert.deepEqual(await names("."), ["a.jsonl", "logs/app.log", "out/mine.csv"]);
  assert.deepEqual(await names("**/*.jsonl"), ["a.jsonl"]);
  // As release 0.2.0 wrote it.
  writeFiles(folder.path, { "logs/.gitignore": "*\n" });
  assert.deepEqual(await names("logs"), ["app.log"]);
});
