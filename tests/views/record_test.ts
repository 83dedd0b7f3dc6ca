import assert from "node:assert/strict";
import * as fc from "fast-check";
import { agentItem, stateOf } from "../../lib/views/outline.ts";
import { RunRecord } from "../../lib/views/record.ts";
import { renderReport } from "../../lib/views/report/mod.ts";
import { logStats } from "../../lib/views/stats.ts";
import { Browser } from "../../lib/views/tui/browser.ts";
import { Frame } from "../../lib/views/tui/frame.ts";
import { call, event, spent, wideRun } from "./logs.ts";

const DAY = 86_400;

Deno.test("a resumed run shows each step once, with its calls from both starts and no pause", () => {
  const opening = (time, output) => [
    event(time, "run_start", { query: "q" }),
    event(time, "agent_start"),
    event(time, "execution_result", { step: 0, output }),
  ];
  const run = RunRecord.of([
    ...opening(0, "old look"),
    call(0, 2, { spent: spent(10, 1, 1) }),
    call(2, 5, { kind: "ask", spent: spent(10, 1, 1) }),
    event(5, "agent_end", { error: "out of money" }),
    event(5, "run_end", { status: "stopped", error: "out of money" }),
    event(DAY, "notice", { text: "resuming" }),
    ...opening(DAY, "new look"),
    call(DAY + 1, DAY + 3, { kind: "ask", spent: spent(10, 1, 1) }),
    event(DAY + 3, "code_generated", { step: 1, code: "FINAL(1)", usage: spent(30, 3, 3) }),
    event(DAY + 3, "final_result", { result: "1" }),
    event(DAY + 3, "run_end", { status: "answered", error: null }),
  ]);
  assert.deepEqual([run.status, run.total.cost, run.elapsed], ["answered", 3, 8000]);
  assert.deepEqual(run.calls.map(({ start }) => start), [0, 2000, 6000]);
  const root = agentItem(run.roots[0]);
  assert.equal(root.state, "done");
  assert.deepEqual(root.children.map(({ children }) => children.length), [0, 3]);
  assert.equal(root.children[0].sections[0].text, "new look");
});

Deno.test("a whole answer makes up for a failed call, but not for a tool's error", () => {
  const run = RunRecord.of([
    event(0, "run_start", { format_version: 2 }),
    call(0, 1, { kind: "map", error: "overloaded" }),
    event(1, "tool_call", { name: "f", error: "no such row" }),
    event(1, "run_end", { status: "answered" }),
  ]);
  assert.deepEqual(run.calls.map(stateOf), ["retried", "failed"]);
});

Deno.test("no missing or misplaced line breaks a view", async () => {
  const events = wideRun({ asks: 2, children: 2 }).map((line) =>
    line.result ? { ...line, result: JSON.stringify(line.result) } : line
  );
  events.push(event(99, "tool_call", { name: "f", result: "{}" }));
  const order = fc.shuffledSubarray(events, { minLength: 1 });
  const property = fc.asyncProperty(order, async (lines) => {
    const run = RunRecord.of(lines);
    const items = run.roots.map(agentItem);
    const screen = items.length
      ? new Frame(run, new Browser(items)).draw({ columns: 60, rows: 20 })
      : [];
    for (const view of [logStats(run), await renderReport(run, "log"), screen.join("\n")]) {
      assert.doesNotMatch(view, /NaN|undefined|Infinity|\[object/);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
