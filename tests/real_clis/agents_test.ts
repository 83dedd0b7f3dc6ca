// The promises that every preset keeps, checked on what the real CLI sends to a loopback model.
import assert from "node:assert/strict";
import { CLI_SETUPS, DUMMY_LOGIN } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import {
  allText,
  assertAnswer,
  assertExit,
  assertMentions,
  hang,
  lastText,
  offlineTest,
  repl,
  startFastRlm,
} from "../support/mod.ts";

for (const [name, cli] of Object.entries(CLI_SETUPS)) {
  const agent = `cli:${name}?model=${cli.model}`;

  async function start(options) {
    let planted;
    const args = ["q", "--input-file", "bait.txt", "--primary-agent", agent];
    const started = await startFastRlm(args, {
      ...options,
      async prepare({ url, home }) {
        planted = await plantHome(cli, { url, home });
        return { env: planted.env, files: { "bait.txt": planted.bait } };
      },
    });
    return { ...started, planted };
  }

  offlineTest(`${agent} answers on the user's login, with no tool and no leak`, async () => {
    const { finished, planted } = await start({
      model: [
        { failure: "overloaded" },
        repl("said = await llm_ask(context)"),
        repl("FINAL(said)"),
      ],
      ask: "hello",
    });
    const run = await finished;
    assertAnswer(run, "hello");
    assert.equal(run.requests.length, 4);
    assertMentions(lastText(run.requests[2]), planted.bait);
    assertMentions(allText(run.requests[3]), "said = await");
    assert.partialDeepStrictEqual(run.log.at(-1).total, { calls: 3, total_tokens: 330 });
    for (const { tools, headers } of run.requests) {
      assert.deepEqual(tools, []);
      assertMentions(JSON.stringify(headers), DUMMY_LOGIN);
    }
    assert.deepEqual([planted.leaked(run.requests), planted.ran(), run.leftovers], [[], [], []]);
  });

  for (
    const [failure, code, fact] of [["unauthorized", 1, /log ?in/i], [
      "usage_limit",
      3,
      /limit|quota/,
    ]]
  ) {
    offlineTest(`${agent} stops at once on ${failure}`, async () => {
      const run = await (await start({ model: { failure } })).finished;
      assertExit(run, code);
      assertMentions(run.log.at(-1).error, fact);
      assert.equal(run.log.filter((line) => line.event_type === "model_call").length, 1);
    });
  }

  offlineTest(`${agent} does not outlive an interrupted run`, async () => {
    const started = await start({ model: (_, signal) => (started.kill("SIGINT"), hang(signal)) });
    const run = await started.finished;
    assertExit(run, 130);
    assert.deepEqual(run.leftovers, []);
  });
}
