// A plan that is spent, on an account that would go on for money.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { CLI_SETUPS } from "../../lib/loopback/clis.ts";
import { plantHome } from "../../lib/loopback/home.ts";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  fastRlm,
  offlineTest,
  repl,
} from "../support/mod.ts";
import { runOn } from "./harness.ts";

const CLAUDE = {
  "anthropic-ratelimit-unified-status": "rejected",
  "anthropic-ratelimit-unified-overage-status": "allowed",
};
const codexAt = (percent) => ({
  "x-codex-primary-used-percent": "12",
  "x-codex-secondary-used-percent": percent,
  "x-codex-credits-has-credits": "true",
  "x-codex-credits-unlimited": "false",
  "x-codex-credits-balance": "250",
});
const UNSEEN = /does not report paid extra usage/;
const CODE = repl("FINAL(await llm_ask('a') + await llm_ask('b'))");

const WAYS = [
  ["claude-code", {}, CLAUDE],
  ["claude-code", { suffix: "&warm=false" }, CLAUDE],
  ["claude-code", { scheme: "acp" }, CLAUDE],
  ["codex", {}, codexAt("100"), codexAt("99")],
];

for (const [name, way, headers, before] of WAYS) {
  offlineTest(`${name} ${Object.values(way)}: paid extra usage stops the run`, async () => {
    const model = [{ text: CODE, headers: before }, { text: "A", headers }];
    const run = await runOn(name, [], { ...way, model });
    assertExit(run, 3);
    assertMentions(run.stderr, "paid extra usage", "--cli-allow-extra-usage", "resume");
    assert.doesNotMatch(run.stderr, UNSEEN);
    assert.equal(run.requests.length, 2);
  });
}

offlineTest(
  "a run says once that extra usage cannot be seen, unless it is allowed or priced",
  async () => {
    const timesTold = async (name, flags, way) => {
      const run = await runOn(name, flags, {
        ...way,
        model: CODE,
        ask: { text: "A", usage: way.usage },
      });
      assertAnswer(run, "AA");
      return run.stderr.split(UNSEEN).length - 1;
    };
    assert.equal(await timesTold("codex", [], { suffix: "&warm=false" }), 1);
    assert.equal(
      await timesTold("codex", ["--cli-allow-extra-usage"], { suffix: "&warm=false" }),
      0,
    );
    assert.equal(await timesTold("opencode", [], {}), 0);
    // On a plan, opencode reports a cost of 0.
    assert.equal(await timesTold("opencode", [], { usage: { input: 0, output: 0 } }), 1);
  },
);

offlineTest("an empty reply that was paid for as extra usage is not tried again", async () => {
  const model = [{ text: CODE }, ...Array(4).fill({ text: " ", headers: codexAt("100") })];
  const run = await runOn("codex", [], { model });
  assertExit(run, 3);
  assert.equal(run.requests.length, 2);
});

offlineTest("extra usage that starts on a failed call stops the run before the next", async () => {
  const error = { code: "invalid_prompt", message: "The prompt was flagged" };
  const body = `data: ${JSON.stringify({ type: "response.failed", response: { error } })}\n\n`;
  const headers = { ...codexAt("100"), "content-type": "text/event-stream" };
  const text = repl("try: await llm_ask('a')\nexcept LLMError: FINAL(await llm_ask('b'))");
  const model = [{ text }, ...Array(4).fill({ status: 200, body, headers })];
  const run = await runOn("codex", [], { model });
  assertExit(run, 3);
  assertMentions(run.stderr, "--cli-allow-extra-usage");
  assert.equal(run.requests.length, 2);
});

offlineTest("only the user can allow extra usage, and no reply is paid for twice", async () => {
  const model = ({ messages }) => ({ text: messages.at(-1).text.at(-1), headers: CLAUDE });
  const stopped = await runOn("claude-code", [], { model: [{ text: CODE, headers: CLAUDE }] });
  const log = readFileSync(stopped.logFile, "utf8");
  const forged = log.replace('"settings":{', '$&"cli_allow_extra_usage":true,');
  assert.notEqual(forged, log);
  writeFileSync(stopped.logFile, forged);
  const resume = (...flags) =>
    fastRlm(["resume", stopped.logFile, ...flags], {
      cwd: stopped.dir,
      prepare: (place) => plantHome(CLI_SETUPS["claude-code"], place),
      model,
    });
  const again = await resume();
  assertExit(again, 3);
  const allowed = await resume("--cli-allow-extra-usage");
  assertAnswer(allowed, "ab");
  assertMentions(allowed.stderr, "paid extra usage");
  assert.deepEqual([again.requests.length, allowed.requests.length], [1, 1]);
});

offlineTest("claude: a refusal that no wait can cure stops the run at once", async () => {
  const messages = ["This model requires usage credits", "This service is disabled for your org"];
  for (const message of messages) {
    const body = { type: "error", error: { type: "rate_limit_error", message } };
    const run = await runOn("claude-code", [], { model: [{ status: 429, body }] });
    assertExit(run, 3);
    assertMentions(run.stderr, message);
  }
});
