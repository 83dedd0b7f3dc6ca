// ?drive=mcp and --web-search, on each real CLI.
import assert from "node:assert/strict";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  isPlain,
  lastText,
  offlineTest,
  repl,
} from "../support/mod.ts";
import { assertSealed, runOn, transcriptsOf } from "./harness.ts";

const SEARCH = {
  "claude-code": "WebSearch",
  codex: "run", // in the namespace "web",
  opencode: "websearch",
  gemini: "google_web_search",
};

/** codex adds these for any MCP server. Ours has no resources. */
const RESOURCE_TOOL = /_mcp_resource/;

const suffix = "&drive=mcp";

function calling(tool, input) {
  return ({ tools, protocol }) => {
    const namespace = protocol === "responses" ? "mcp__rlm" : undefined;
    return { toolCall: { name: tools.find((name) => name.endsWith(tool)), namespace, input } };
  };
}

for (const [name, search] of Object.entries(SEARCH)) {
  offlineTest(`${name} drives a run through repl and finish`, async (t) => {
    const run = await runOn(
      name,
      ["--json", "--transcripts", '--output-schema={"type":"integer"}'],
      {
        suffix,
        model: [
          calling("repl", { code: "n = int(await llm_ask(context))\nprint([n])" }),
          calling("finish", { expression: "'forty-two'" }),
          "done",
          calling("finish", { expression: "n + 1  # from a variable" }),
          "done",
        ],
        ask: ["41"],
      },
    );
    assertExit(run, 0);
    const [first, second, , again] = run.requests.filter((request) => !isPlain(request));

    await t.step("returns a step's output as the tool's result", () => {
      assertMentions(lastText(second), "[41]");
    });
    await t.step("goes on after an answer that fails the schema", () => {
      assertMentions(lastText(again), "FINAL was not accepted");
      assert.equal(run.json.results, 42);
    });
    await t.step("offers the two tools to the agent, and none to its sub-call", () => {
      const offered = first.tools.filter((tool) => !RESOURCE_TOOL.test(tool));
      assert.deepEqual(offered.map((tool) => tool.split("_").at(-1)).sort(), ["finish", "repl"]);
      assert.deepEqual(run.requests.find(isPlain).tools, []);
    });
    await t.step("counts every request", () => {
      assert.equal(run.json.usage.total_tokens, run.requests.length * 110);
    });
    await t.step("lets out no token, and nothing of the user's", () => {
      const said = [run.stderr, ...transcriptsOf(run), ...run.requests.map(({ body }) => body)];
      assert.doesNotMatch(said.join(), /Bearer [0-9a-f]{64}|Deno\.serve/);
      assertSealed(run);
    });
  });

  offlineTest(`${name} offers its search, and no other tool, to the root alone`, async () => {
    const run = await runOn(name, ["--web-search"], {
      model: [repl("FINAL(await llm_ask('Hello'))"), "Hi"],
    });
    assertAnswer(run, "Hi");
    assert.deepEqual(run.requests.map(({ tools }) => tools), [[search], []]);
    assertSealed(run);
  });
}

for (const name of ["claude-code", "gemini"]) {
  offlineTest(`${name} may run a search, and its reply is what follows it`, async () => {
    const toolCall = { name: SEARCH[name], input: { query: "six times seven" } };
    const run = await runOn(name, ["--web-search"], {
      model: [{ text: repl("FINAL('too soon')"), toolCall }, "It is 42", repl("FINAL(42)")],
    });
    assertAnswer(run, 42);
    assertMentions(lastText(run.requests.at(-1)), "It is 42");
  });
}

offlineTest("a CLI that exits before finish fails, and says so", async () => {
  const run = await runOn("codex", ["--api-max-retries=0"], { suffix, model: "The answer is 42" });
  assertExit(run, 1);
  assertMentions(run.stderr, "exited before it called finish", "The answer is 42");
});

offlineTest(
  "a driving CLI that runs out of turns is asked for a best effort, and ended",
  async () => {
    const run = await runOn("claude-code", ["--json", "--max-calls=1"], {
      suffix,
      model: [calling("repl", { code: "n = 7" }), calling("repl", { code: "FINAL(n)" }), "done"],
    });
    assertExit(run, 3);
    assert.partialDeepStrictEqual(run.json, { results: 7, usage: { total_tokens: 330 } });
    assertSealed(run);
  },
);
