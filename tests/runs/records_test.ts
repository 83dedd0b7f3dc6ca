import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { settingsSchema, splitPrivate } from "../../lib/config/settings.ts";
import { filesIn } from "../../lib/state/store.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  repl,
} from "../support/mod.ts";
import { newFolder } from "./folder.ts";

const STOP = { failure: "usage_limit" };
const DAY_MS = 24 * 3600 * 1000;

Deno.test("runs lists the folder's runs, and --run picks one for -c, resume and log", async () => {
  const { run } = newFolder();
  assertMentions((await run(["runs"])).stdout, "no run");
  await run(["First\x1b[2J", "a.log"], {
    model: { text: repl("n = 1\nFINAL(n)"), usage: { cost: 0.25 } },
  });
  await run(["Second", "b.log"], { model: [repl("n = 2"), STOP] });
  await run(["Third"], { stdin: "x", model: [STOP] });
  const { stdout } = await run(["runs"]);
  assertMentions(
    stdout,
    /stopped .* - +Third\n.*stopped .* b\.log +Second\n/,
    /answered +\$0\.2500 +a\.log +First␛/,
  );
  const [, second, first] = stdout.match(/^[\da-f]{8}/gm);

  const model = repl("FINAL([n, context])");
  assertAnswer(await run(["-c", "--run", first, "And?"], { model }), [1, "one\ntwo\n"]);
  assertAnswer(await run(["resume", "--run", second], { model }), [2, "three\n"]);
  assertMentions((await run(["log", "--run", first.slice(0, 6)])).stdout, "$0.250000");
  assertRefused(await run(["log", "--run", "zzz"]), 'no run "zzz"', "fast-rlm runs");
  assertRefused(await run(["resume", "x.jsonl", "--run", first]), "not both");
});

Deno.test("variables are kept for the last 10 runs and 30 days, whatever programs run there", async () => {
  const { run, state } = newFolder();
  await run(["First", "a.log"], { model: repl("n = 1\nFINAL(n)") });
  const { path } = filesIn(state).find(({ path }) => path.endsWith("run.json"));
  const facts = JSON.parse(readFileSync(path, "utf8"));
  const copy = (id, changes) => {
    const folder = join(dirname(path), `../run-${id}`);
    cpSync(dirname(path), folder, { recursive: true });
    writeFileSync(join(folder, "run.json"), JSON.stringify({ ...facts, id, ...changes }));
    return () => existsSync(join(folder, "state.json"));
  };
  const older = Array.from({ length: 10 }, (_, n) => copy(`old${n}`, { time: facts.time - 1 - n }));
  const unfinished = copy("stopped", { time: facts.time - 29 * DAY_MS, isAnswered: false });
  copy("expired", { time: facts.time - 31 * DAY_MS });
  for (let n = 0; n < 10; n++) {
    copy(`job${n}`, { time: facts.time + 1, isAside: true, paths: ["b.log"] });
  }

  assertAnswer(await run(["-c", "Again"], { model: repl("FINAL(context)") }), "one\ntwo\n");
  assert.deepEqual(older.map((isKept) => isKept()), [...Array(8).fill(true), false, false]);
  assert.ok(unfinished());
  const listed = (await run(["runs", "--json"])).json.map(({ id }) => id);
  assert.deepEqual(["old9", "job0", "expired"].map((id) => listed.includes(id)), [
    true,
    true,
    false,
  ]);
});

Deno.test("cache lists what runs have left, and clear --all removes it and nothing else", async () => {
  const { run, state } = newFolder();
  const flags = ["--no-cache", "--llm-kwargs", '{"user": "me"}'];
  await run(["First", ...flags], { stdin: "piped", model: repl("n = 1\nFINAL(n)") });
  await run(["Second", "a.log", "--session-dir", "s", ...flags], { model: [STOP] });
  // On macOS, the config file lies in the same folder.
  const config = join(state, "fast-rlm/config.yaml");
  for (const file of [config, join(state, "fast-rlm/chat-history")]) writeFileSync(file, "x");
  for (const args of [["cache"], ["cache", "clear"]]) {
    assertMentions((await run(args)).stdout, "piped input", "chat", "cache clear --all");
  }
  await run(["cache", "clear", "--all"]);
  assert.deepEqual(filesIn(state).map(({ path }) => path), [config]);
  assertMentions((await run(["cache"])).stdout, "Nothing");
});

Deno.test("with a state folder that cannot be written, piped input is still answered", async () => {
  const env = { XDG_STATE_HOME: "/dev/null" };
  const run = await fastRlm(["q"], { stdin: "12345", env, model: repl("FINAL(len(context))") });
  assertAnswer(run, 5);
  assert.deepEqual(run.leftovers, []);
});

Deno.test("a log holds only the settings that are listed as safe", () => {
  const { open, withheld } = splitPrivate({ ...settingsSchema.parse({}), newer: true });
  assert.deepEqual([withheld, "newer" in open, open.max_depth], [{ newer: true }, false, 3]);
});

Deno.test("a log cannot raise what its resume may spend, but the user's own record can", async () => {
  const { run, cwd } = newFolder();
  const flags = ["--max-money-spent", "50", "--max-global-calls", "7", "--json"];
  const { json: { log_file } } = await run(["First", "a.log", ...flags], { model: [STOP] });
  const text = readFileSync(log_file, "utf8");
  const asStranger = (log) =>
    fastRlm(["resume", "theirs.jsonl"], { files: { "theirs.jsonl": log }, model: [STOP] });
  const raise = {
    ...JSON.parse(text.split("\n")[1]),
    event_type: "limits_raised",
    limits: { max_completion_tokens: 1e9 },
  };
  const free = '"settings":{"prices":{"root":{"input":0,"output":0}},"cli_native_tools":"off",';
  const theirs = await asStranger(
    text.replace('"settings":{', free) + JSON.stringify(raise) + "\n",
  );
  assertMentions(theirs.stderr, /Limits: \$2, 500,000 completion.* 7 calls/);
  assert.deepEqual(
    JSON.parse(
      readFileSync(join(theirs.dir, "theirs.jsonl"), "utf8").match(/.*"run_start".*/g).at(-1),
    ).recipe.withheld,
    [],
  );
  const refund = { ...raise, event_type: "model_call", spent: { cost: -100 } };
  assertRefused(await asStranger(text + JSON.stringify(refund) + "\n"), "damaged");

  const own = await run(["resume"], { cwd, model: [STOP] });
  assertExit(own, 3);
  assertMentions(own.stderr, "Limits: $50");
});
