import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dirname, "../..");
const LIB = join(ROOT, "lib");

/** The files that each file under lib/ imports, types included. */
const IMPORTS = new Map(
  readdirSync(LIB, { recursive: true }).filter((name) => /\/.*\.ts$/.test(name)).map((file) => {
    const found = readFileSync(join(LIB, file), "utf8").matchAll(
      /(?:from |import\()"(\.[^"]+\.ts)"/g,
    );
    return [file, [...found].map(([, path]) => join(dirname(file), path))];
  }),
);

Deno.test("imports point the way that the architecture page says", () => {
  const table = readFileSync(join(ROOT, "docs/architecture.md"), "utf8").match(/^\| `.*?\|/gm);
  const rows = table.map((cell) => cell.match(/\w+/g));
  const rowOf = (folder) => rows.findIndex((row) => row.includes(folder));
  const wrong = [...IMPORTS].flatMap(([file, targets]) => {
    const [from] = file.split("/");
    assert.notEqual(rowOf(from), -1, `lib/${from} is not on the page`);
    return targets
      .filter((target) =>
        !target.startsWith(`${from}/`) && rowOf(target.split("/")[0]) <= rowOf(from)
      )
      .map((target) => `${file} imports ${target}`);
  });
  assert.deepEqual(wrong, []);
});

Deno.test("no files import each other in a circle", () => {
  const circles = [];
  const visited = new Set();
  function visit(file, path) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of IMPORTS.get(file) ?? []) visit(target, [...path, file]);
  }
  for (const file of IMPORTS.keys()) visit(file, []);
  assert.deepEqual(circles, []);
});
