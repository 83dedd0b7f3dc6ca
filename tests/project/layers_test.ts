import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const ROOT = join(import.meta.dirname, "../..");
const LIB = join(ROOT, "lib");

Deno.test("imports point the way that the architecture page says", () => {
  const table = readFileSync(join(ROOT, "docs/architecture.md"), "utf8").match(/^\| `.*?\|/gm);
  const rows = table.map((cell) => cell.match(/\w+/g));
  const rowOf = (folder) => rows.findIndex((row) => row.includes(folder));
  const files = readdirSync(LIB, { recursive: true }).filter((name) => /\/.*\.ts$/.test(name));
  const wrong = files.flatMap((file) => {
    const [from] = file.split("/");
    assert.notEqual(rowOf(from), -1, `lib/${from} is not on the page`);
    const imports = readFileSync(join(LIB, file), "utf8").matchAll(
      /(?:from |import\()"(\.[^"]+\.ts)"/g,
    );
    return [...imports].map(([, path]) => relative(LIB, join(LIB, dirname(file), path)))
      .filter((target) =>
        !target.startsWith(`${from}/`) && rowOf(target.split("/")[0]) <= rowOf(from)
      )
      .map((target) => `${file} imports ${target}`);
  });
  assert.deepEqual(wrong, []);
});
