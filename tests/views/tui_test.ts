import assert from "node:assert/strict";
import { event, logOf, wideRun } from "./logs.ts";
import { MAIN, openTerminal } from "./terminal.ts";

function browse(events, options) {
  const files = { "a.jsonl": logOf(events) };
  return openTerminal([MAIN, "log", "a.jsonl", "--tui"], { ...options, files });
}

for (const columns of [60, 120]) {
  Deno.test(`the TUI walks a tree of 500 children in ${columns} columns, and gives the terminal back`, async () => {
    using terminal = browse(wideRun({ asks: 30, children: 500 }), { columns });
    await terminal.shows(/^answered/, /Charged twice/, /q quit$/);
    terminal.press("e");
    await terminal.shows(/root › step 1 › sub-call/, /^>.*✗ sub-call overloaded/m);
    terminal.press("e");
    await terminal.shows(/NameError/);
    terminal.press("Down", "Right", "G", "k", "Enter", "l", "j");
    await terminal.shows(/agent 500 › step 1/, /\[\{'id': 7\}\]/);
    terminal.press("Left", "Left", "Left", "Left");
    await terminal.shows(/^> +▸ ✓ step 3/m, /step 4/);
    terminal.press("q");
    assert.equal(await terminal.shows(/echo/), "exit 0\n echo");
  });
}

Deno.test("the TUI scrolls long output, shows escape codes as text, and follows a resize", async () => {
  const lines = Array.from({ length: 40 }, (_, index) => `line ${index}`).join("\n");
  const code = `print("<b>" if a & b else '\x1b]0;title\x07')`;
  using terminal = browse([
    event(0, "execution_result", { step: 1, code, output: `${lines}\x1b[2J` }),
  ]);
  await terminal.shows(/step 1/);
  terminal.press("Down");
  await terminal.shows(/│ print\("<b>" if a & b else '␛\]0;title␇'\)/, /line 0/);
  terminal.press("Space");
  await terminal.shows(/line 39␛\[2J/);
  terminal.tmux("resize-window", "-x", "60");
  await terminal.shows(/^root › step 1/m);
  assert.ok(!terminal.raw().includes("\x07"));
  terminal.press("C-c");
  await terminal.shows(/^exit 0\n echo$/);
});
