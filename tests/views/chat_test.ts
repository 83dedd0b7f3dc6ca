import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as fc from "fast-check";
import { Loopback } from "../support/loopback.ts";
import { markdownForTerminal } from "../../lib/views/markdown.ts";
import { assertMentions, fastRlm, lastText, repl, startFastRlm } from "../support/mod.ts";
import { MAIN, openTerminal } from "./terminal.ts";

/** Each question is the code that answers it. */
const obey = (request) => ({
  text: repl(request.messages[0].text.match(/^Task: ([^]*)/m)[1]),
  usage: { cost: 0.01 },
});

function terminalOn(loopback, args, files = {}) {
  const env = { RLM_MODEL_BASE_URL: loopback.url, XDG_STATE_HOME: Deno.makeTempDirSync() };
  return openTerminal([MAIN, ...args], { env, files, rows: 80 });
}

Deno.test("a chat keeps its interpreter, survives Ctrl-C, has history and sees a changed file", async () => {
  await using loopback = await Loopback.start(obey);
  using terminal = terminalOn(loopback, ["chat", "a.txt", "-m", "m"], { "a.txt": "12345" });
  let asked = 0;
  const prompted = () => terminal.shows(new RegExp(`This chat: ${++asked} question.*\n\n>$`));
  const ask = (line) => (terminal.press("-l", line), terminal.press("Enter"), prompted());
  await terminal.shows(/^>$/m);

  // A generator cannot be saved, so only a warm interpreter still has it.
  await ask("n = 7; lazy = (i for i in [41]); FINAL(len(context))");
  assertMentions(await ask("FINAL(next(lazy) + 1)"), /^42$/m, "2 questions, $0.0200");

  terminal.press("while True: pass", "Enter");
  await terminal.shows(/running/);
  terminal.press("C-c");
  assertMentions(await prompted(), "interrupted");
  assertMentions(await ask("FINAL(n * 100 + len(context))"), /^705$/m);

  appendFileSync(join(terminal.dir, "a.txt"), "6");
  terminal.press("Up", "Enter");
  assertMentions(await prompted(), /^706$/m, /changed: a\.txt/, "The code used n");
  terminal.press("half a line", "C-c");
  await terminal.shows(/half a line\n>$/);
  terminal.press("C-d");
  await terminal.shows(/exit 0\n +echo/);
  assert.equal(loopback.requests.length, 6);
});

Deno.test("a chat takes its questions from a pipe too", async () => {
  const run = await fastRlm(["chat", "a.txt"], {
    files: { "a.txt": "12345" },
    stdin: "n = 2; FINAL(n)\n\nFINAL(n * len(context))\n",
    model: obey,
  });
  assert.deepEqual([run.code, run.stdout], [0, "2\n10\n"]);
});

Deno.test("each question of a chat gets the whole input, whatever the last did to it", async () => {
  for (const [path, list] of [["a.json", "context"], [".", "context['a.json']"]]) {
    const run = await fastRlm(["chat", path], {
      files: { "a.json": "[1, 2, 3]" },
      stdin: `FINAL(${list}.pop())\nFINAL(len(${list}))\n`,
      model: obey,
    });
    assert.deepEqual([run.code, run.stdout], [0, "3\n3\n"]);
  }
});

Deno.test("a piped chat exits with the code of its first question that had no whole answer", async () => {
  const run = await fastRlm(["chat", "a.txt", "--max-calls", "1"], {
    files: { "a.txt": "12345" },
    stdin: "print(1)\nFINAL(2)\n",
    model: [repl("print(1)"), repl("FINAL(1)"), repl("FINAL(2)")],
  });
  assert.deepEqual([run.code, run.stdout], [3, "1\n2\n"]);
});

Deno.test("a chat sees a file that is added to its folder, and stays warm past its own logs", async () => {
  const { dir, finished } = await startFastRlm(["chat", "."], {
    files: { "a.txt": "1" },
    stdin:
      "lazy = (i for i in [41]); FINAL(len(context))\nFINAL(next(lazy))\nFINAL(len(context))\n",
    model(request) {
      if (lastText(request).includes("Task: FINAL(next")) writeFileSync(join(dir, "b.txt"), "2");
      return obey(request);
    },
  });
  const run = await finished;
  assert.deepEqual([run.code, run.stdout], [0, "1\n41\n2\n"], run.stderr);
});

Deno.test("another run in the folder does not cost a chat its past or its sources", async () => {
  await using loopback = await Loopback.start(obey);
  const env = { RLM_MODEL_BASE_URL: loopback.url, XDG_STATE_HOME: Deno.makeTempDirSync() };
  const files = { "a.txt": "red fox\nblue hen\n" };
  using terminal = openTerminal([MAIN, "chat", "a.txt", "-m", "m"], { env, files, rows: 80 });
  await terminal.shows(/^>$/m);
  terminal.press("-l", "fox = cite('red fox'); FINAL(fox)");
  terminal.press("Enter");
  await terminal.shows(/1 question.*\n\n>$/);

  const other = { cwd: terminal.dir, env: { XDG_STATE_HOME: env.XDG_STATE_HOME }, model: obey };
  assert.equal((await fastRlm(["FINAL(0)", "a.txt"], other)).code, 0);
  terminal.press("-l", "FINAL(fox + cite('blue hen'))");
  terminal.press("Enter");
  assertMentions(await terminal.shows(/2 questions/), /^\[1\]\[2\]$/m, /\[2\] a\.txt, line 2/);
});

Deno.test("with no agent set, the user picks one, it is saved, and the question goes on", async () => {
  await using loopback = await Loopback.start(obey);
  using terminal = terminalOn(loopback, ["FINAL('hello')"], { "fast-rlm/config.yaml": "# Mine\n" });
  const [, number] = (await terminal.shows(/Which one \[1\]\?/)).match(/(\d)\. MODEL, by API/);
  terminal.press(number, "Enter");
  await terminal.shows(/Its model\?/);
  terminal.press("big", "Enter");
  await terminal.shows(/sub-calls \[big\]\?/);
  terminal.press("small", "Enter");
  await terminal.shows(/^hello\nexit 0/m);
  const saved = readFileSync(join(terminal.dir, "fast-rlm/config.yaml"), "utf8");
  assertMentions(saved, "# Mine", "primary_agent: big\nsub_agent: small\n");
});

const MARKDOWN =
  "# Totals\n\n**Two** in `a_b`: 2*3*4 <*>\nnext\n\n| a | n |\n|-|-:|\n| long | 5 |\n| b | 10 |";

Deno.test("a Markdown answer is laid out on a terminal, and unchanged in a pipe", async () => {
  const code = `FINAL(${JSON.stringify(MARKDOWN)})`;
  await using loopback = await Loopback.start(obey);
  using terminal = terminalOn(loopback, [code, "-m", "m", "-q"]);
  assertMentions(
    await terminal.shows(/exit 0/),
    "Totals\n\nTwo in a_b: 2*3*4 <*>\nnext\n\na      n\n────  ──\nlong   5\nb     10\n",
  );
  assert.equal((await fastRlm([code], { model: obey })).stdout, `${MARKDOWN}\n`);
});

Deno.test("laying Markdown out loses no word, and lets no control code through", () => {
  const marks = [
    "# ",
    "**",
    "*",
    "`",
    "```\n",
    "| ",
    "- ",
    "> ",
    "|-|-|\n",
    "\n",
    " ",
    "[",
    "]: ",
    "&#27;",
    "\x1b]0;",
  ];
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...marks, "w", "w"), { maxLength: 30, size: "max" }),
      (parts) => {
        const text = parts.join("");
        // deno-lint-ignore no-control-regex
        const shown = markdownForTerminal(text, 20).replace(/\x1b\[\d+m/g, "");
        // A table that is shown as records repeats its header.
        assert.ok(shown.split("w").length >= text.split("w").length);
        assert.ok(!shown.includes("\x1b"));
      },
    ),
    { seed: 9, numRuns: 3000 },
  );
});

Deno.test("fences and tables are laid out, in a list too, and a wide table becomes records", () => {
  const shown = (text, columns = 40) =>
    stripVTControlCharacters(markdownForTerminal(text, columns));
  const list = shown(
    "1. Run **it**:\n   ```sh\n   ls **\n   ```\n2. See:\n\n   |a|n|\n   |-|-|\n   |x|5|\n   |y|$10|\n",
  );
  assertMentions(
    list,
    /^ {3}sh:\n +ls \*\*\n2\. See:/m,
    "   a    n\n   ─  ───\n   x    5\n   y  $10\n",
  );
  assert.doesNotMatch(list + shown("```\nx = 1\n```"), /```/);
  const wide = "|supplier|renewal|notice|\n|-|-|-|\n|Northwind|2027-05-01|90 days|";
  assert.equal(shown(wide, 24), "supplier: Northwind\nrenewal: 2027-05-01\nnotice: 90 days");
});

Deno.test("a step shows as its opening comment, and no model text is a command to a CI runner", async () => {
  const run = await fastRlm(["q", "--json"], {
    model: [
      repl("# Count the ##[error]lines\nn = 1"),
      repl("FINAL('##[group]', note='a\\n ::error::b ##vso[task.complete]')"),
    ],
  });
  assertMentions(run.stderr, /^root step 1: Count the .*lines$/m, "root step 2: FINAL(", "::b");
  assert.equal(run.json.results, "##[group]");
  assert.doesNotMatch(run.stderr + run.stdout, /##\w*\[|^\s*::/m);
});

Deno.test("a plain answer holds no command where a CI runner reads it, and is otherwise unchanged", async () => {
  const code = "::std::swap(a##b[0], c)";
  const answer = `##[error]a\r\n ::Add-Mask::b\r::error file=c::d ##vso[task.complete]\n${code}`;
  const runWith = (env) => fastRlm(["q"], { env, model: repl(`FINAL(${JSON.stringify(answer)})`) });
  assert.equal((await runWith({ CI: "true" })).stdout, `${answer}\n`);
  for (const env of [{ GITHUB_ACTIONS: "true" }, { TF_BUILD: "True" }]) {
    const { stdout, stderr } = await runWith(env);
    const inert = "# #[error]a\r\n : :Add-Mask::b\r: :error file=c::d # #vso[task.complete]";
    assert.equal(stdout, `${inert}\n${code}\n`);
    assertMentions(stderr, "redirect stdout to a file");
  }
});
