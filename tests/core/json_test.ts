import assert from "node:assert/strict";
import * as fc from "fast-check";
import { indentJson } from "../../lib/core/json.ts";

Deno.test("any JSON is indented as the standard library would", async () => {
  await fc.assert(
    fc.property(fc.jsonValue(), fc.constantFrom(0, 1), (value, space) => {
      assert.equal(indentJson(JSON.stringify(value, null, space)), JSON.stringify(value, null, 2));
    }),
    { seed: 7, numRuns: 300 },
  );
});

Deno.test("indenting keeps every digit and the order of keys", () => {
  assert.equal(
    indentJson('{"9":12345678901234567891,"1":1.0}'),
    '{\n  "9": 12345678901234567891,\n  "1": 1.0\n}',
  );
});
