import assert from "node:assert/strict";
import * as fc from "fast-check";
import { groupLines, mergeTemplates } from "../../lib/helpers/patterns/shapes.ts";
import { assertAnswer, fastRlm, repl } from "../support/mod.ts";

Deno.test("patterns groups a streamed log by shape, and keeps statuses apart", async () => {
  const letters = (n) =>
    n.toString(26).replace(/./g, (c) => String.fromCharCode(97 + parseInt(c, 26)));
  const lines = Array.from({ length: 50_000 }, (_, n) => {
    const time = `Mar ${1 + n % 2} 12:${n % 3}0:0${n % 2}`;
    if (n % 5 === 0) {
      return `${time} sshd[${n}]: Invalid user x${letters(n)} from 10.0.0.${n % 250}`;
    }
    const status = n === 49_999 ? 500 : 200;
    return `${time} {"path":"/item/${n}","status":${status},"ms":${n % 1500}}`;
  });
  // So little memory that the later lines are kept compressed.
  const run = await fastRlm(["q", "--input-file", "app.log"], {
    files: { "app.log": lines.join("\n") + "\n" },
    model: [repl(`import rlm.repl.files
rlm.repl.files.memory = 2**23
groups = patterns(open("/input/app.log"))
assert all(len(group.lines) == group.count for group in groups)
patterns = [[group.template, group.count, group.lines[-1]] for group in groups]
FINAL(patterns)`)],
  });
  assertAnswer(run, [
    ['<*> <*> {"path":"<*>","status":200,"ms":<*>}', 39_999, lines[49_998]],
    ["<*> <*> sshd[<*>]: Invalid user <*> from <*>", 10_000, lines[49_995]],
    ['<*> <*> {"path":"<*>","status":500,"ms":<*>}', 1, lines[49_999]],
  ]);
});

Deno.test("whatever the lines hold, each is in exactly one group", () => {
  const piece = fc.constantFrom(
    "a",
    "Mon",
    "1",
    "404",
    "12:30",
    "/",
    " ",
    "\t",
    "\r",
    "<*>",
    "=",
    "é",
  );
  const line = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 80, size: "max" }), (lines) => {
      const groups = groupLines(lines.join("\n"));
      assert.deepEqual([...groups.values()].flat().sort((a, b) => a - b), [...lines.keys()]);
      assert.equal(mergeTemplates([...groups.keys()]).length, groups.size);
    }),
    { seed: 4, numRuns: 300 },
  );
});
