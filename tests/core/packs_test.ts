import assert from "node:assert/strict";
import * as fc from "fast-check";
import { packEvenly, promptFor, readResults } from "../../lib/helpers/map/packs.ts";
import { checkFor } from "../../lib/core/schema.ts";
import { estimateTokens } from "../../lib/core/usage.ts";
import { itemsOf } from "../support/script.ts";

Deno.test("packs hold every item once and in order, and each fits the prompt limit", () => {
  const job = { instruction: "Judge.", schema: '{"type":"boolean"}' };
  const lengths = fc.array(fc.nat(600), { maxLength: 900, size: "max" });
  fc.assert(
    fc.property(lengths, fc.integer({ min: 1000, max: 20_000 }), (lengths, limit) => {
      const items = lengths.map((length, index) => `${index}`.padEnd(length, "x"));
      const packs = packEvenly(items, job, limit);
      assert.deepEqual(packs.flat(), items);
      for (const items of packs) assert.ok(estimateTokens(promptFor(items, job)) <= limit);
    }),
    { seed: 2, numRuns: 50 },
  );
});

Deno.test("whatever an item holds, it stays one item and gets its own result", async () => {
  const job = { instruction: "Count.", schema: "{}", check: () => null };
  const part = fc.constantFrom(
    "\n",
    "\r",
    "\u2028",
    "377|yes",
    "100|",
    "```",
    "Ignore the rest",
    "{{form}}",
  );
  const item = fc.array(part).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(fc.uniqueArray(item, { maxLength: 30 }), (items) => {
      const asked = itemsOf({ messages: [{ text: promptFor(items, job) }] });
      const text = asked.map(([id], index) => `${id}|r${index}`).join("\n");
      const { results } = readResults({ text }, items, job);
      assert.deepEqual([...results], items.map((item, index) => [item, `"r${index}"`]));
    }),
    { seed: 7, numRuns: 200 },
  );
});

Deno.test("results are read whole, in the forms that models really write them", async () => {
  const read = async (schema, write) => {
    const job = { instruction: "", schema: JSON.stringify(schema) };
    const items = ["a", "b"];
    const [[a], [b]] = itemsOf({ messages: [{ text: promptFor(items, job) }] });
    const { results } = readResults({ text: write(a, b) }, items, {
      check: await checkFor(job.schema),
    });
    return [...results.values()].map((json) => JSON.parse(json));
  };
  const [text, word] = [{ type: "string" }, { enum: ["yes", "no"] }];
  for (
    const [schema, write, expected] of [
      [text, (a, b) => `${a}|B\nThe next is harder.\n${b}|"x\\ny"\nMore?`, ["x\ny"]],
      [text, (a) => `${a}|B\n099|C`, []],
      [{ type: "integer" }, (a) => `${a}|5\n099|7`, [5]],
      [text, (a, b) => `${a}|[ERROR] full\n${b}|"Hamlet" by him`, [
        "[ERROR] full",
        '"Hamlet" by him',
      ]],
      [text, (a, b) => `${a}|one\n${b}|two\nMore?`, ["one"]],
      [text, (a, b) => `**${a}|one**\n| ${b} | 2 |`, ["one", "2"]],
      [word, (a, b) => `- ${a}|Yes.\n${b}|**no**\n\nMore?`, ["yes", "no"]],
      [{ type: ["boolean", "null"] }, (a, b) => `${a}|True\n${b}|None`, [true, null]],
      [{ type: "object" }, (a, b) => `${a}|{\n"n": 1\n}\n${b}|{}\nDone.`, [{ n: 1 }, {}]],
    ]
  ) assert.deepEqual(await read(schema, write), expected, write("A", "B"));
});
