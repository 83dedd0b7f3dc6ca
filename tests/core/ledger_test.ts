import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readLedger } from "../../lib/core/calls/ledger.ts";
import { Mask } from "../../lib/core/mask.ts";

const event = (event_type, fields) => ({ event_type, run_id: "root", ...fields });
const [START, END] = [event("run_start", { format_version: 2 }), event("run_end")];
const step = (step, output) => event("execution_result", { step, output, hasError: false });
const turn = (reply) => event("model_call", { kind: "turn", reply });
const read = (...events) => readLedger(events, new Mask());

Deno.test("a turn that was asked for again drops the recorded turns after it", () => {
  const { turns } = read(
    ...[START, step(0, ""), turn("a"), step(1, "slow"), turn("b"), step(2, ""), turn("c")],
    ...[START, step(0, ""), step(1, "quick"), turn("d")],
  );
  const course = turns.get("root").map(({ after, text }) => [after.output, text]);
  assert.deepEqual(course, [["", "a"], ["quick", "d"]]);
});

Deno.test("a failure is replayed only while the run has got past it", () => {
  const open = event("gap_open", { key: "k", error: "down" });
  const retry = event("model_call", { kind: "ask", key: "k-1", reply: "up" });
  const mended = [START, open, retry, event("gap_close", { keys: ["k"], by: "root" }), END];
  const isFinal = (...events) => read(...events).failures.get("k").isFinal;
  assert.equal(isFinal(START, open, END), false);
  assert.equal(isFinal(...mended), true);
  assert.equal(isFinal(...mended, START, open), true);
  assert.equal(isFinal(...mended, START, open, END), false);
  assert.equal(read(...mended, START, open, END).results.get("k").text, "up");
});

Deno.test("a child's answer is reused only if it was whole", () => {
  const child = (run_id, end) =>
    [["final_result", { result: "1" }], ["agent_end", end]]
      .map(([type, fields]) => event(type, { run_id, parent_run_id: "root", ...fields }));
  const { results } = read(
    START,
    ...child("a"),
    ...child("b", { gaps: ["x"] }),
    ...child("c", { error: "x" }),
  );
  assert.deepEqual([...results.keys()], ["a"]);
});

Deno.test("what is masked for a replay holds no secret, and comes back exactly", () => {
  const variables = { A: "production", B: "production-key", C: 'a "quoted"\nvalue' };
  const mask = new Mask(variables);
  const piece = fc.constantFrom(
    ...Object.values(variables),
    "[env:",
    "[env:A]",
    "[env::",
    "]",
    ":",
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = pieces.join("");
      const [hidden, json] = [text, JSON.stringify(text)].map((form) => mask.hideReversibly(form));
      assert.doesNotMatch(hidden + json, /production|quoted/);
      assert.deepEqual([mask.reveal(hidden), JSON.parse(mask.revealJson(json))], [text, text]);
    }),
    { seed: 5, numRuns: 500 },
  );
});
