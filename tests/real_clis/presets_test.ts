// Each preset drives its real CLI through main.ts, and is judged by the requests that arrive.
import assert from "node:assert/strict";
import { DUMMY_LOGIN } from "../../lib/loopback/clis.ts";
import {
  allText,
  assertAnswer,
  assertExit,
  assertMentions,
  hang,
  offlineTest,
  repl,
} from "../support/mod.ts";
import { startOn } from "./harness.ts";

/** What each way of running a CLI adds to the agent's name. */
const MODES = { "one-shot": "&warm=false", warm: "" };

/**
 * `shell` is its own tool, `login` a header, and `spent` what the user is told of a spent plan.
 * `patienceMs` lets the CLI start and send its request before a timeout ends it.
 */
const CLIS = {
  "claude-code": {
    protocol: "anthropic",
    shell: "Bash",
    spent: /limit.*resets/,
    login: "authorization",
    patienceMs: 3000,
  },
  codex: {
    protocol: "responses",
    shell: "exec_command",
    spent: /usage limit.*again at/,
    login: "authorization",
    patienceMs: 3000,
  },
  opencode: {
    protocol: "chat",
    shell: "bash",
    spent: /usage limit/,
    login: "authorization",
    patienceMs: 15_000,
  },
  gemini: {
    protocol: "gemini",
    shell: "run_shell_command",
    spent: /quota/,
    login: "x-goog-api-key",
    patienceMs: 8000,
  },
};

for (const [name, cli] of Object.entries(CLIS)) {
  for (const [mode, suffix] of Object.entries(MODES)) describe(name, { ...cli, mode, suffix });
}

function describe(name, { protocol, login, spent, shell, patienceMs, mode, suffix }) {
  const test = (claim, fn) => offlineTest(`${name}, ${mode}: ${claim}`, fn);

  const start = (flags, scripts) => startOn(name, flags, { ...scripts, suffix });

  async function run(flags, scripts) {
    const { finished, planted } = await start(flags, scripts);
    return { run: await finished, planted };
  }

  test("a run of two steps and a sub-call", async (t) => {
    const usage = { input: 1000, cached: 400, output: 50 };
    const { run: done, planted } = await run(["--json"], {
      model: [
        { text: repl("n = int(await llm_ask(context))\nprint('got', n)"), usage },
        { text: repl("FINAL(n + 1)"), usage },
      ],
      ask: [{ text: "41", usage }],
    });
    assertExit(done, 0);
    const [first, sub, second] = done.requests;

    await t.step("gives the answer and the usage", () => {
      assert.equal(done.json.results, 42);
      assert.partialDeepStrictEqual(done.json.usage, {
        calls: 3,
        prompt_tokens: 3000,
        cached_tokens: 1200,
        completion_tokens: 150,
      });
      assertMentions(allText(second), "Add it up", "got 41");
    });
    await t.step("sends one request a call, under the user's login", () => {
      assert.deepEqual(done.requests.map((request) => request.protocol), Array(3).fill(protocol));
      for (const { headers } of done.requests) assertMentions(headers[login], DUMMY_LOGIN);
      assert.ok(!`${done.stderr}${JSON.stringify(done.log)}`.includes(DUMMY_LOGIN));
    });
    await t.step("offers no tool, and none of the user's instructions, hooks or skills", () => {
      assert.deepEqual(done.requests.flatMap(({ tools }) => tools), []);
      assert.deepEqual(planted.leaked(done.requests), []);
      assert.deepEqual(planted.ran(), []);
      assertMentions(first.system, "FINAL");
    });
    await t.step("keeps @path, $skill and /command as text", () => {
      assertMentions(allText(sub), planted.bait);
    });
    await t.step("leaves no process or temp file", () => assert.deepEqual(done.leftovers, []));
  });

  test("a refused login stops the run at once, and says to log in", async () => {
    const { run: failed } = await run([], { model: { failure: "unauthorized" } });
    assertExit(failed, 1);
    assertMentions(failed.stderr, /log ?in|sign in/i);
    // A CLI may try once more by itself, after refreshing its token.
    assert.ok(failed.requests.length <= 2, `${failed.requests.length} requests`);
  });

  test("a spent plan stops the run at once", async () => {
    const { run: stopped } = await run(["--json"], { model: { failure: "usage_limit" } });
    assertExit(stopped, 3);
    assert.partialDeepStrictEqual(stopped.json, { status: "stopped", results: null });
    assertMentions(stopped.stderr, spent);
    assert.equal(stopped.requests.length, 1);
  });

  test("a 429 is a rate limit, and a prompt that is too long is told from a bad one", async () => {
    const failures = ["rate_limit", "too_long", "rejected"];
    let asked = 0;
    const { run: done } = await run([], {
      model: repl(
        "for text in 'ab':\n  try: await llm_ask(text)\n  except Exception: pass\nFINAL(1)",
      ),
      // claude sends a rejected request again by itself, in other forms.
      ask: () => ({ failure: failures[Math.min(asked++, 2)], retryAfterSeconds: 1 }),
    });
    const kinds = done.log.flatMap(({ failure }) => failure ?? []);
    assert.deepEqual(kinds.slice(0, 3), failures, done.stderr);
  });

  test("a 503 is tried again, and a cut stream never passes for a reply", async () => {
    const failures = [{ failure: "overloaded" }, { failure: "cut_stream", text: "Let me see." }];
    // After a cut, a CLI may send a further request of its own before it is ended.
    const { run: done } = await run([], {
      model: () => failures.shift() ?? repl("FINAL('whole')"),
    });
    assertAnswer(done, "whole");
    const replies = done.log.filter(({ event_type }) => event_type === "code_generated");
    assert.deepEqual(replies.map(({ step }) => step), [1]);
  });

  test("a tool that the model calls unasked does not run", async () => {
    const { run: done } = await run([], {
      model: [{
        toolCall: {
          name: shell,
          input: { command: "echo $((6 * 7))ran", cmd: "echo $((6 * 7))ran" },
        },
      }, repl("FINAL(1)")],
    });
    assertAnswer(done, 1);
    assert.doesNotMatch(allText(done.requests[1]), /42ran/);
  });

  test("a call that times out leaves no process", async () => {
    const flags = ["--api-timeout-ms", `${patienceMs}`, "--api-max-retries", "0"];
    const { run: failed } = await run(flags, { model: (_, signal) => hang(signal) });
    assertExit(failed, 1);
    assertMentions(failed.stderr, /api.timeout.ms|timed out|no (reply|answer)/i);
    assert.deepEqual(failed.leftovers, []);
  });

  test("Ctrl-C during a call leaves no process", async () => {
    const live = await start([], {
      model(_, signal) {
        live.kill("SIGINT");
        return hang(signal);
      },
    });
    const stopped = await live.finished;
    assertExit(stopped, 130);
    assert.equal(stopped.requests.length, 1);
    assert.deepEqual(stopped.leftovers, []);
  });
}
