import assert from "node:assert/strict";
import * as fc from "fast-check";
import { checkFor } from "../../lib/core/schema.ts";
import { readValue } from "../../lib/core/value_text.ts";

async function read(text, schema) {
  const reading = readValue(text, await checkFor(JSON.stringify(schema)));
  return "json" in reading ? JSON.parse(reading.json) : undefined;
}

const LIST = { type: "array", items: { type: "integer" } };
const CHOICE = { enum: ["spam", "ham"] };

Deno.test("a list or an object is found among prose and fences", async () => {
  const value = fc.oneof(fc.array(fc.jsonValue()), fc.dictionary(fc.string(), fc.jsonValue()));
  const before = fc.constantFrom("", "Here it is: ", 'Sure, "as asked" [see 1].\n\n');
  const after = fc.constantFrom("", " Hope that helps!", "\n\nLet me know {if} you need more.");
  await fc.assert(
    fc.asyncProperty(
      value,
      before,
      after,
      fc.nat(2),
      fc.boolean(),
      async (value, before, after, indent, fence) => {
        const json = JSON.stringify(value, null, indent);
        const text = before + (fence ? `\n\`\`\`json\n${json}\n\`\`\`\n` : json) + after;
        assert.deepEqual(await read(text, { type: ["array", "object"] }), JSON.parse(json));
      },
    ),
    { seed: 7, numRuns: 200 },
  );
});

Deno.test("a scalar is found on the first or the last line", async () => {
  assert.equal(await read("42\n\nI counted twice.", { type: "integer" }), 42);
  assert.equal(await read("It sells pills, so:\n**Spam**", CHOICE), "spam");
  assert.equal(await read("The answer is -42.", { type: "integer" }), -42);
  assert.equal(await read("It sells pills.\n**Answer:** spam", CHOICE), "spam");
  assert.equal(await read('"Paris"\n\nAnything else?', { type: "string" }), "Paris");
  assert.equal(await read("One line.\nAnother.", { type: "string" }), "One line.\nAnother.");
});

Deno.test("a lone value that is wrapped in an object is taken out", async () => {
  assert.equal(await read('{"type":"integer","value":42}', { type: "integer" }), 42);
  assert.equal(await read('```json\n{ "answer": "ham" }\n```', CHOICE), "ham");
  assert.equal(await read('{"value": 1, "error": "unsure"}', { type: "integer" }), undefined);
  assert.deepEqual(await read('{"value": {}}', { type: "object" }), { value: {} });
});

Deno.test("a footnote, a part of a broken value, or one of two values is no value", async () => {
  const texts = ["I cannot say, see [1]", '{"a": [1], "b": [2', "Draft: [1]\nFinal: [2]"];
  for (const text of texts) assert.equal(await read(text, LIST), undefined, text);
  assert.equal(await read("spam\nor rather\nham", CHOICE), undefined);
  assert.equal(await read("Rating: 5", { type: "integer" }), undefined);
  assert.equal(await read("1\n2", { type: "integer" }), undefined);
});
