import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  assertAnswer,
  assertBestEffort,
  assertExit,
  assertMentions,
  repl,
} from "../support/mod.ts";
import { ANSWER, claude, codex, CODEX_TURN, mine, print, runFake, startFake } from "./fake_cli.ts";

/** A root that answers with what its one `llm_ask` gave; `onAsk` is the script of that call. */
function asking(prompt, onAsk) {
  const root = print(repl(`FINAL(await llm_ask(${prompt}))`));
  return `if [ -e "$NOTES/asked" ]; then ${onAsk}\nelse touch "$NOTES/asked"; ${root} fi`;
}

Deno.test("a prompt larger than an argument or a pipe arrives whole, while the CLI is printing", async () => {
  const onAsk = `yes chatter | head -c 300000 >&2; tr -cd '§' | wc -c | tr -d ' '`;
  const run = await runFake(mine(asking('"§" * 150_000', onAsk), { system_prompt_flag: "-s" }));
  assertAnswer(run, "300000");
});

Deno.test("a prompt too large for an argument is an error that names prompt_via", async () => {
  const code = 'try: await llm_ask("x" * 200_000)\nexcept Exception as error: FINAL(str(error))';
  const run = await runFake(mine(print(repl(code)), { prompt_via: "arg" }));
  assertMentions(run.stdout, "prompt_via");
});

for (const exit of [0, 1]) {
  Deno.test(`an error that claude reports as a success, with exit ${exit}, is not a reply`, async () => {
    const result = `API Error: 400 no such thing\n${ANSWER}`;
    const script = print({ type: "result", subtype: "success", is_error: true, result });
    const run = await runFake({ ...claude, script: `${script}exit ${exit}` });
    assertExit(run, 1);
    assertMentions(run.stderr, "API Error: 400 no such thing");
    assert.equal(run.stdout, "");
  });
}

Deno.test("a plan's usage limit stops the run at once, and says when it resets", async () => {
  const message = "You’ve hit your usage limit. Try again at 9:48 AM.";
  const script = `${print({ type: "turn.failed", error: { message } })}exit 1`;
  const run = await runFake({ ...codex, script });
  assertExit(run, 3);
  assertMentions(run.stderr, "9:48 AM");
  assert.equal(run.calls, 1);
});

Deno.test("codex's notes about reconnecting do not fail a turn that completes", async () => {
  const notes = [
    { type: "error", message: "Reconnecting... 1/5" },
    { type: "item.completed", item: { type: "error", message: "a warning" } },
  ];
  assertAnswer(await runFake({ ...codex, script: print(...notes, ...CODEX_TURN) }), "done");
});

Deno.test("a CLI's stdin is closed, and is never the caller's own", async () => {
  const script = `cat > "$NOTES/stdin"\n${print(ANSWER)}`;
  const run = await runFake({
    ...mine(script, { prompt_via: "arg" }),
    args: ["--input-file", "a.txt"],
    files: { "a.txt": "a" },
    stdin: "the caller's",
  });
  assertAnswer(run, "done");
  assert.equal(run.note("stdin"), "");
});

const STUBBORN = `trap '' TERM; sleep 1000 & touch "$NOTES/started"; wait`;

Deno.test("a timeout ends a CLI and its worker, although both ignore SIGTERM", async () => {
  const run = await runFake(mine(STUBBORN, { timeout_ms: 500 }, { api_max_retries: 0 }));
  assertExit(run, 1);
  assert.deepEqual(run.leftovers, []);
});

Deno.test("Ctrl-C ends a CLI and its worker, although both ignore SIGTERM", async () => {
  const { kill, finished, dir } = await startFake(mine(STUBBORN));
  const started = join(dir, "../home/notes/started");
  for (let waits = 0; !existsSync(started) && waits < 1200; waits++) await sleep(50);
  kill("SIGINT");
  const run = await finished;
  assertExit(run, 130);
  assert.deepEqual(run.leftovers, []);
});

Deno.test("a worker that a CLI leaves holding its pipe neither delays the reply nor lives on", async () => {
  const run = await runFake(mine(`sleep 1000 &\n${print(ANSWER)}`));
  assertAnswer(run, "done");
  assert.deepEqual(run.leftovers, []);
});

const gemini = { agent: "cli:gemini?model=m&warm=false", command: "gemini" };

Deno.test("a CLI that rejects a flag is quoted, and not tried again", async () => {
  const run = await runFake({ ...gemini, script: "echo 'Unknown argument: o' >&2; exit 1" });
  assertExit(run, 1);
  assertMentions(run.stderr, "gemini exited with 1", "Unknown argument: o", "cli_agents");
  assert.equal(run.calls, 1);
});

Deno.test("plain text where JSON is expected is quoted, with what to do", async () => {
  const run = await runFake({ ...gemini, script: print("Just some words") });
  assertExit(run, 1);
  assertMentions(run.stderr, "gemini gave no reply", "Just some words", "install version");
});

Deno.test("a key that a failing CLI prints reaches neither the terminal nor the log", async () => {
  const script = `echo "bad call: $MY_API_KEY, Bearer abcdef0123456789" >&2; exit 1`;
  const run = await runFake({ ...mine(script), env: { MY_API_KEY: "opaque-value" } });
  assertMentions(run.stderr, "bad call");
  assert.doesNotMatch(run.stderr + readFileSync(run.logFile, "utf8"), /opaque-value|abcdef0123/);
});

Deno.test("a CLI that prints without end is stopped", async () => {
  const run = await runFake(mine("cat /dev/zero"));
  assertExit(run, 1);
  assertMentions(run.stderr, "64 MiB");
});

Deno.test("an older claude's usage limit, which is marked only as a 429, is not retried", async () => {
  const result = "You've hit your session limit · resets 10:36am (UTC)";
  const script = `${
    print({ type: "result", is_error: true, api_error_status: 429, result })
  }exit 1`;
  const run = await runFake({ ...claude, script });
  assertExit(run, 3);
  assert.equal(run.calls, 1);
});

Deno.test("a path that leads to no text, or a crash at line 401, is reported as what it is", async () => {
  const extract = { kind: "json", path: "reply" };
  const wrongPath = await runFake(mine(print({ reply: [{ text: "x" }] }), { extract }));
  assertExit(wrongPath, 1);
  assert.equal(wrongPath.calls, 1);
  assertMentions(wrongPath.stderr, "gave no reply", '[{"text":"x"}]');

  const crash = await runFake(mine(`echo 'File "x.py", line 401' >&2; exit 1`));
  assertMentions(crash.stderr, "line 401");
  assert.doesNotMatch(crash.stderr, /log in/);
});

Deno.test("a CLI that echoes an item's 401 as it crashes fails that call, for no known reason", async () => {
  const code = 'try: await llm_ask("GET /a: 401 unauthorized")\nexcept Exception: FINAL("went on")';
  const script = `if [ -e "$NOTES/asked" ]; then tail -n 1 >&2; exit 1
else touch "$NOTES/asked"; ${print(repl(code))} fi`;
  const run = await runFake(mine(script));
  assertBestEffort(run, "went on");
  assert.equal(run.log.find(({ failure }) => failure).failure, "unknown");
});
