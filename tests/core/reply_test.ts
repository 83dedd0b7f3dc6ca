import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseReply } from "../../lib/core/loop/reply.ts";

const seeded = { seed: 7, numRuns: 300 };
const stringBody = fc.array(fc.constantFrom("```", "```repl", "a", " ", "#", "\\\\", "é"))
  .map((parts) => parts.join(""));
const statement = fc.oneof(
  stringBody.map((body) => `x = "${body}"`),
  stringBody.map((body) => `x = '${body}"'`),
  stringBody.map((body) => `x = """\n${body}\n\`\`\`\n'"""`),
  stringBody.map((body) => `y = 1  # it's ${body}.`),
  fc.constant("if x:\n    print(x)"),
);
const block = fc.array(statement, { minLength: 1 }).map((lines) => lines.join("\n"));
const prose = fc.constantFrom(
  "",
  "Let's look.\n",
  "I'll call `FINAL` next.\n",
  "```json\n{}\n```\n",
);

Deno.test("blocks come back whole and in order, whatever their strings and the prose hold", async () => {
  const piece = fc.tuple(prose, fc.constantFrom("repl", "python", "Python"), block);
  await fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const reply = pieces.map(([text, label, code]) => `${text}\`\`\`${label}\n${code}\n\`\`\`\n`);
      assert.deepEqual(parseReply(reply.join("")).blocks, pieces.map(([, , code]) => code));
    }),
    seeded,
  );
});

Deno.test("any text parses, and what is kept of it is a prefix", () => {
  const token = fc.constantFrom("```", "repl", "\n", "\r\n", '"""', "'", "\\", " ", "x", "Output");
  fc.assert(
    fc.property(fc.array(token, { maxLength: 40 }), (tokens) => {
      assert.ok(tokens.join("").startsWith(parseReply(tokens.join("")).text));
    }),
    seeded,
  );
});

Deno.test("fences are found as models really write them", () => {
  for (
    const reply of [
      "Here: ```repl\nif a:\n  b\n```",
      "```repl\nif a:\n  b```",
      "1. Step\n   ```repl\n   if a:\n     b\n   ```",
      "````repl\nif a:\n  b\n````",
      "```repl \r\nif a:\n  b\r\n```\r\n",
    ]
  ) assert.deepEqual(parseReply(reply).blocks, ["if a:\n  b"], reply);
});

Deno.test("made-up output is cut from the reply, and a harmless remark is kept", () => {
  const code = "```repl\nprint(1)\n```";
  assert.equal(parseReply(`${code}\nOutput:\n2`).text, code);
  assert.equal(parseReply(`${code}\n\`\`\`\n2\n\`\`\``).text, code);
  assert.equal(parseReply(`${code}\nI will wait.`).text, `${code}\nI will wait.`);
});
