import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Grouper } from "../../lib/helpers/patterns/shapes.ts";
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
    ['<*> <*> <*> {"path":"<*>","status":200,"ms":<*>}', 39_999, lines[49_998]],
    ["<*> <*> <*> sshd[<*>]: Invalid user <*> from <*>", 10_000, lines[49_995]],
    ['<*> <*> <*> {"path":"<*>","status":500,"ms":<*>}', 1, lines[49_999]],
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
      const grouper = new Grouper();
      grouper.add(lines.join("\n"));
      const groups = grouper.finish();
      const numbers = new Uint32Array(Uint8Array.fromBase64(groups.lines).buffer);
      assert.deepEqual([...numbers.sort()], [...lines.keys()]);
      assert.equal(groups.counts.reduce((sum, count) => sum + count), lines.length);
    }),
    { seed: 4, numRuns: 300 },
  );
});

Deno.test("success and failure stay apart however a log writes them", async () => {
  const codes = [200, 201, 204, 206, 301, 302, 304, 400, 401, 403, 404, 429, 500, 502, 503];
  const logOf = (line) => Array.from({ length: 1500 }, (_, n) => `${line(n)}\n`).join("");
  const run = await fastRlm(["q", "in"], {
    files: {
      "in/web.log": logOf((n) =>
        `10.0.0.${n % 99} [01/Mar/2026:12:00:0${n % 9}] "GET /a" ${codes[n % 15]} ${n}`
      ),
      "in/jobs.log": logOf((n) => `12:00:0${n % 9},${100 + n % 800} job ${n} rc=${n % 3 ? 0 : -1}`),
      "in/exits.log": logOf((n) => `job ${n} exit code ${n % 2 && n % 250}`),
      "in/commas.log": logOf((n) => `GET,${n % 5 ? 200 : 500},${n % 90}`),
    },
    model: [repl(`found = {name: patterns(name) for name in context}
assert "(<*>: " in repr(found["commas.log"][0])
FINAL({name: {g.template: g.count for g in groups} for name, groups in found.items()}
  | {"web.log": sum(g.count for g in found["web.log"] if '" 5' in g.template),
     "values": found["commas.log"][1].values[0]["85"]})`)],
  });
  assertAnswer(run, {
    "web.log": 300,
    "jobs.log": { "<*> job <*> rc=0": 1000, "<*> job <*> rc=-1": 500 },
    "exits.log": { "job <*> exit code 0": 750, "job <*> exit code <*>": 750 },
    "commas.log": { "GET,200,<*>": 1200, "GET,500,<*>": 300 },
    values: 16,
  });
});
