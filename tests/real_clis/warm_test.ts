// What a CLI that stays running must get right, judged by the requests that arrive.
import assert from "node:assert/strict";
import { readFileSync, readlinkSync } from "node:fs";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { descendantsOf } from "../support/leftovers.ts";
import {
  allText,
  assertExit,
  assertMentions,
  hang,
  isPlain,
  lastText,
  offlineTest,
  repl,
} from "../support/mod.ts";
import { assertSealed, runOn, startOn, transcriptsOf } from "./harness.ts";

const ASKS = 6;
const IN_FLIGHT = 2;

/** How many processes the root and the sub-calls may take, and where a request holds its effort. */
const CLIS = {
  "claude-code": { processes: 1 + IN_FLIGHT, effortIn: (body) => body.output_config.effort },
  codex: { processes: 1, effortIn: (body) => body.reasoning.effort },
  opencode: { processes: 1, effortIn: (body) => body.reasoning_effort },
  gemini: {
    processes: 2,
    effortIn: ({ generationConfig }) => generationConfig.thinkingConfig.thinkingLevel.toLowerCase(),
  },
};

/** Kills the CLIs that this test's run has started: those that work in its temp folder. */
function killAgents(temp) {
  for (const pid of descendantsOf(Deno.pid)) {
    try {
      const cwd = readlinkSync(`/proc/${pid}/cwd`);
      if (cwd.startsWith(temp) && cwd.endsWith("/cwd")) Deno.kill(pid, "SIGKILL");
    } catch {
      // It has just ended.
    }
  }
}

for (const [name, { processes, effortIn }] of Object.entries(CLIS)) {
  offlineTest(`${name}, warm: a run of many steps and sub-calls`, async (t) => {
    const live = await startOn(
      name,
      ["--json", "--transcripts", `--max-concurrency=${IN_FLIGHT}`],
      {
        model: [
          repl("print('first', 1)"),
          repl(`print(await batch_llm_query(*[llm_ask(f"item-{n}") for n in range(${ASKS})]))`),
          `${repl("print('third', 3)")}\nOutput: made up`,
          (_, signal) => {
            killAgents(live.temp);
            return hang(signal);
          },
          repl("FINAL('done')"),
        ],
        ask: (request) => `echo of ${lastText(request).match(/item-\d/)}`,
      },
    );
    const run = Object.assign(await live.finished, { planted: live.planted });
    assertExit(run, 0);
    const asks = run.requests.filter(isPlain);
    const [first, second, third, killed, retried] = run.requests.filter((r) => !isPlain(r));

    await t.step("sends each step as the one before, and two more messages", () => {
      for (const [before, after] of [[first, second], [second, third]]) {
        assert.equal(after.system, before.system);
        assert.deepEqual(after.messages.slice(0, -2), before.messages);
        assert.deepEqual(after.messages.slice(-2).map(({ role }) => role), ["assistant", "user"]);
      }
    });
    await t.step("shows no call another's text, and gives each its own reply", () => {
      assert.equal(asks.length, ASKS);
      for (const { body } of asks) assert.equal(body.match(/item-\d|Add it up|echo of/g).length, 1);
      assertMentions(lastText(third), /item-0.*item-1.*item-2.*item-3.*item-4.*item-5/s);
    });
    await t.step("starts over when a made-up tail has been cut from a reply", () => {
      assertMentions(allText(killed), "Add it up", "first 1", "third 3");
      assert.doesNotMatch(allText(killed), /made up/);
    });
    await t.step("replaces a killed process, and tries the call again", () => {
      assertMentions(allText(retried), "Add it up", "first 1", "third 3");
      assert.equal(run.json.results, "done");
      assert.doesNotMatch(run.stderr, /kept running/);
    });
    await t.step("counts each call's own tokens and cost", () => {
      const spent = readFileSync(run.json.log_file, "utf8").trim().split("\n")
        .map((line) => JSON.parse(line)).filter((event) =>
          event.event_type === "model_call" && event.spent
        )
        .map(({ spent }) => `${spent.total_tokens} ${spent.cost?.toFixed(8)}`);
      assert.equal(spent.length, 4 + ASKS);
      assert.deepEqual([...new Set(spent)], [`110 ${spent[0].split(" ")[1]}`]);
    });
    await t.step("starts few processes, and keeps what each printed", () => {
      const transcripts = transcriptsOf(run);
      assert.ok(transcripts.length <= processes + 1, `${transcripts.length} processes`);
      assertMentions(transcripts.join(""), "echo of item-5");
      assertSealed(run);
    });
    // It lowers the effort only of the models that it knows to reason.
    if (name === "opencode") return;
    await t.step("asks for low effort in sub-calls only", () => {
      assert.equal(effortIn(JSON.parse(asks[0].body)), "low");
      // Low is also the default of codex's model.
      if (name !== "codex") assert.notEqual(effortIn(JSON.parse(first.body)), "low");
    });
  });

  offlineTest(`${name}: ?effort= holds for the root and its sub-calls`, async () => {
    const run = await runOn(name, [
      "--sub-agent",
      `cli:${name}?model=${CLI_SETUPS[name].model}&effort=high&warm=false`,
    ], {
      suffix: "&effort=low",
      model: [repl("FINAL(await llm_ask('Hello'))"), "Hi"],
    });
    assertExit(run, 0);
    assert.deepEqual(run.requests.map(({ body }) => effortIn(JSON.parse(body))), ["low", "high"]);
  });
}

for (const name of ["codex", "gemini", "opencode"]) {
  offlineTest(`${name}, warm: a model that keeps asking for a tool is stopped`, async () => {
    const model = { toolCall: { name: "missing", input: {} } };
    const run = await runOn(name, ["--api-max-retries=0"], { model });
    assertExit(run, 1);
    assertMentions(run.stderr, "kept asking for a tool");
  });
}
