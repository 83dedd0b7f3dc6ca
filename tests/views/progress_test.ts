import assert from "node:assert/strict";
import { join } from "node:path";
import { Loopback } from "../support/loopback.ts";
import { assertMentions, hang, isPlain, mapping, play, repl, scripted } from "../support/mod.ts";
import { scriptedBackEnd } from "../support/scripted_agent.ts";
import { event, logOf, spent, wideRunSoFar } from "./logs.ts";
import { MAIN, openTerminal } from "./terminal.ts";

const FEED = join(import.meta.dirname, "feed.ts");
const WIDE = logOf(wideRunSoFar({ asks: 4, children: 500, done: 212 }));
// deno-lint-ignore no-control-regex
const COLOUR = /\x1b\[[\d;]*m/;

const stall = (_, signal) => hang(signal);

function watch(log, options = {}) {
  const args = [FEED, "events", JSON.stringify(options.settings ?? {})];
  return openTerminal(args, { ...options, files: { events: log } });
}

/** A whole run on a terminal, against a model that follows `script`. */
function runOn(loopback, flags = []) {
  const { config, env } = scriptedBackEnd(loopback.url);
  const files = { "fast-rlm/config.yaml": JSON.stringify(config) };
  return openTerminal([MAIN, "q", "--primary-agent", scripted("root"), ...flags], { files, env });
}

Deno.test("a terminal shows the run at work, and keeps only the steps and totals after it", async () => {
  const gate = Promise.withResolvers();
  const usage = { input: 100, output: 10, cost: 0.25 };
  await using loopback = await Loopback.start(play([
    { text: repl("FINAL(await llm_query('x', instruction='Count the birds'))"), usage },
    () => gate.promise,
  ]));
  using terminal = runOn(loopback);
  await terminal.shows(
    /root +step 1 +running/,
    /agent 1 +step 1 +thinking.*Count the birds/,
    /\$0.2500 of \$2/,
  );
  gate.resolve({ text: repl("FINAL('nine')"), usage });
  await terminal.shows(/exit 0/);
  assert.match(
    terminal.history(),
    /^Limits: .*\nroot step 1: .*\nTotal: 2 calls.*\nLog: [^]*\nnine\nexit 0/,
  );
});

Deno.test("a terminal says which service the run waits for, and for how long", async () => {
  await using loopback = await Loopback.start(() => ({
    failure: "rate_limit",
    retryAfterSeconds: 50,
  }));
  using terminal = runOn(loopback);
  await terminal.shows(
    /Waiting 50 s for/,
    /127\.0\.0\.1:\d+ is limiting requests: going on in \d+/,
  );
  terminal.press("C-c");
  await terminal.shows(/exit 130/);
});

Deno.test("full verbosity shows code while it still runs, and Ctrl-C takes the frame away", async () => {
  await using loopback = await Loopback.start(play([repl("await llm_ask('slow')"), stall]));
  using terminal = runOn(loopback, ["--verbosity", "full"]);
  await terminal.shows(/> await llm_ask\('slow'\)/, /1 in flight/);
  terminal.press("C-c");
  await terminal.shows(/exit 130/);
  assert.doesNotMatch(terminal.history(), /in flight|running/);
});

Deno.test("a run whose terminal is closed still stops in order", async () => {
  await using loopback = await Loopback.start(stall);
  using terminal = runOn(loopback, ["--verbosity", "full"]);
  await terminal.shows(/1 in flight/);
  terminal.tmux("respawn-pane", "-k", "tail -f logs/*.jsonl");
  await terminal.shows(/"run_end","status":"stopped"/);
});

Deno.test("500 children fit in a small terminal, and the frame survives a resize", async () => {
  using terminal = watch(WIDE, { columns: 120 });
  await terminal.shows(/in flight/);
  terminal.tmux("resize-window", "-x", "60");
  await terminal.shows(/agent \d+ .*…\n/, /in flight/);
  terminal.tmux("resize-window", "-y", "12");
  const screen = await terminal.shows(/more at work/, /in flight/);
  assertMentions(screen, /root +step 3/, "212/500", "212 agents done", "of $2", "of 500k");
  assert.match(terminal.raw(), COLOUR);
  terminal.press("Enter");
  assert.doesNotMatch(await terminal.shows(/exit 0/), /running|thinking|in flight/);
});

Deno.test("the budget counts what was spent before a resume, and says when the cost is estimated", async () => {
  const earlier = { calls: 7, ...spent(10, 1000, 1.5, { cost_estimated: true }) };
  using terminal = watch(logOf([event(0, "run_start", { earlier })]), {
    settings: { max_global_calls: 9 },
  });
  assertMentions(
    await terminal.shows(/in flight/),
    "~$1.50 of $2, estimated",
    "1,000 of 500k",
    "7 of 9",
  );
});

Deno.test("500 children that fail for one reason take three lines", async () => {
  const child = { parent_run_id: "5b1c7e52", depth: 1, error: "out of money" };
  const ends = Array.from(
    { length: 500 },
    (_, n) => event(0, "agent_end", { ...child, run_id: `c${n}` }),
  );
  using terminal = watch(logOf([event(0, "agent_start"), ...ends]));
  await terminal.shows(/500 failed/);
  assert.deepEqual(terminal.history().match(/.*out of money.*/g), [
    "agent 1: out of money",
    "agent 10: out of money (10 times so far)",
    "agent 100: out of money (100 times so far)",
  ]);
});

Deno.test("NO_COLOR is obeyed, and escape codes in data never reach the terminal", async () => {
  const text = "\x1b]0;title\x07\x1b[31mred\x9b2J";
  const log = logOf([
    event(0, "agent_start"),
    event(0, "notice", { text }),
    event(0, "step_start", { step: 1, code: text }),
    event(0, "progress", { label: text, done: 1, total: 2 }),
    event(0, "agent_start", { run_id: "b", parent_run_id: "5b1c7e52", depth: 1, task: text }),
  ]);
  using terminal = watch(log, { env: { NO_COLOR: "1" }, settings: { verbosity: "full" } });
  const screen = await terminal.shows(/agent 1.*red/);
  assert.equal(screen.match(/␛\[31mred/g).length, 5);
  assert.doesNotMatch(terminal.raw(), COLOUR);
  assert.ok(!terminal.raw().includes("\x07") && !terminal.raw().includes("\x9b"));
});

for (const env of [{ CI: "true" }, { TERM: "dumb" }]) {
  Deno.test(`with ${JSON.stringify(env)}, even a terminal gets plain lines, few for a long batch`, async () => {
    const ticks = (label, seconds) =>
      Array.from(
        { length: 101 },
        (_, done) => event(seconds * done / 100, "progress", { label, done, total: 100 }),
      );
    using terminal = watch(logOf([...ticks("quick", 1), ...ticks("slow", 20)]), { env });
    const screen = await terminal.shows(/100\/100/);
    assert.equal(screen, "Input: slow 10/100\nInput: slow 85/100\nInput: slow 100/100");
    assert.ok(!terminal.raw().includes("\x1b"));
  });
}

Deno.test("what is missing stays in the frame", async () => {
  const gaps = ["16 sub-calls got no reply: overloaded"];
  using terminal = watch(logOf([event(0, "run_start"), event(1, "gaps", { gaps })]));
  await terminal.shows(/Missing so far: 16 sub-calls[^]*! 16 sub-calls got no reply/);
});

Deno.test("a map that would pass the budget is put to the user once, and shows its price", async () => {
  const map = repl("FINAL(sum(await llm_map(range(1500), 'One.', int)))");
  for (const reply of ["y", "n"]) {
    const gate = Promise.withResolvers();
    let [calls, turns] = [0, 0];
    await using loopback = await Loopback.start(async (request) => {
      if (!isPlain(request)) return ++turns < 3 ? map : repl("FINAL(0)");
      if (++calls === 3) await gate.promise;
      return { text: mapping(() => 1)(request), usage: { output: 1800, cost: 0.5 } };
    });
    using terminal = runOn(loopback, ["--sub-agent", "sub", "--max-money-spent", "1"]);
    await terminal.shows(/needs about \$2\.0\d, .*\nLet the whole run use up to \$3\.5\d/);
    terminal.press(reply, "Enter");
    if (reply === "y") await terminal.shows(/items .* about \$2\.5\d.* left/, / of \$3\.5/);
    gate.resolve();
    await terminal.shows(reply === "y" ? /^1500\nexit 0/m : /exit 3/);
    assert.equal(terminal.history().match(/a margin\?/g).length, 1);
  }
});
