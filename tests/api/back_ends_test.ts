// The API back ends against the loopback model.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  assertAnswer,
  assertExit,
  assertMentions,
  assertRefused,
  fastRlm,
  repl,
} from "../support/mod.ts";

const KEY = "key-that-must-stay-private";
const twoTurns = () => [repl("print(await llm_ask('hi'))"), "hello", repl("FINAL(1)")];
const bodies = (run) => run.requests.map(({ body }) => JSON.parse(body));

const BACK_ENDS = {
  "gpt-5": (url) => ({ RLM_MODEL_BASE_URL: `${url}/v1`, RLM_MODEL_API_KEY: KEY }),
  "anthropic/claude-sonnet-4-6": (url) => ({
    RLM_MODEL_BASE_URL: undefined,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
  }),
};

for (const [agent, envOf] of Object.entries(BACK_ENDS)) {
  const runWith = (model, ...flags) =>
    fastRlm(["q", "--primary-agent", agent, "--json", ...flags], {
      model,
      prepare: ({ url }) => ({ env: envOf(url) }),
    });

  Deno.test(`${agent} rides out transient failures, with an estimated cost and cheap sub-calls`, async () => {
    const failures = [{ failure: "rate_limit", retryAfterSeconds: 1 }, { failure: "cut_stream" }];
    const run = await runWith([...failures, ...twoTurns()], "--llm-kwargs", '{"top_p": 0.5}');
    assertExit(run, 0);
    assert.partialDeepStrictEqual(run.json.usage, {
      calls: 5,
      total_tokens: 330,
      cost_estimated: true,
    });
    assert.ok(run.json.usage.cost > 0);
    assert.ok(bodies(run).every(({ top_p }) => top_p === 0.5));
    assert.deepEqual(run.requests.slice(2).map(({ body }) => body.includes('effort":"low"')), [
      false,
      true,
      false,
    ]);
  });

  Deno.test(`${agent} stops at once on a bad key, which reaches no output`, async () => {
    const run = await runWith({ failure: "unauthorized" });
    assertExit(run, 1);
    assert.deepEqual(run.requests.map(({ headers }) => JSON.stringify(headers).includes(KEY)), [
      true,
    ]);
    assertMentions(run.stderr, "_API_KEY");
    assert.ok(!(run.stdout + run.stderr + readFileSync(run.logFile, "utf8")).includes(KEY));
  });

  Deno.test(`${agent} is bound by the money limit, on the table's prices`, async () => {
    const run = await runWith(
      { text: repl("1"), usage: { output: 100_000 } },
      "--max-money-spent",
      "0.5",
    );
    assertExit(run, 3);
    assert.equal(run.requests.length, 1);
  });
}

Deno.test("Anthropic's cache marks cover the system prompt and the newest message", async () => {
  const run = await fastRlm(["q", "--primary-agent", "claude-haiku-4-5?effort=high"], {
    model: twoTurns(),
    prepare: ({ url }) => ({ env: { RLM_ANTHROPIC_BASE_URL: url, RLM_ANTHROPIC_API_KEY: KEY } }),
  });
  const [, , { system, messages, output_config }] = bodies(run);
  const blocks = [...system, ...messages.flatMap(({ content }) => content)];
  assert.deepEqual(blocks.map((block) => "cache_control" in block), [true, false, false, true]);
  assert.doesNotMatch(run.requests[1].body, /cache_control/);
  assert.deepEqual(output_config, { effort: "high" });
});

Deno.test("a server of one's own needs no key, and gets none of another service's", async () => {
  const env = {
    OPENAI_API_KEY: KEY,
    OPENROUTER_API_KEY: KEY,
    OPENAI_ORG_ID: KEY,
    OPENAI_CUSTOM_HEADERS: `X-Key: ${KEY}`,
  };
  const run = await fastRlm(["q"], { model: twoTurns(), env });
  assertAnswer(run, 1);
  assert.ok(!JSON.stringify(run.requests).includes(KEY));
  assert.equal(run.requests[0].headers.authorization, undefined);
  assert.ok(run.requests[1].bytes - "hi".length <= 100);
});

Deno.test("OpenAI's key goes to OpenAI's address, and never to OpenRouter", async () => {
  const runOn = (agent) =>
    fastRlm(["q", "--primary-agent", agent], {
      model: repl("FINAL(1)"),
      env: { RLM_MODEL_BASE_URL: undefined, OPENAI_API_KEY: KEY },
      prepare: ({ url }) => ({ env: { OPENAI_BASE_URL: url } }),
    });
  assert.equal((await runOn("gpt-5")).requests[0].headers.authorization, `Bearer ${KEY}`);
  assertRefused(await runOn("z-ai/glm-5"), "OPENROUTER_API_KEY", "cli:claude-code");
});

Deno.test("an agent CLI's bare name is never sent to an API as a model", async () => {
  const env = { ANTHROPIC_API_KEY: KEY };
  assertRefused(
    await fastRlm(["q", "--primary-agent", "claude"], { env }),
    "cli:claude-code?model=",
  );
});

Deno.test("Vertex AI is called with a token from Google's credentials", async () => {
  await using tokens = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => Response.json({ access_token: KEY, expires_in: 3600, token_type: "Bearer" }),
  );
  const credentials = {
    type: "external_account_authorized_user",
    audience: "//iam.googleapis.com/locations/global/workforcePools/p/providers/p",
    client_id: "id",
    client_secret: "secret",
    refresh_token: "refresh",
    token_url: `http://127.0.0.1:${tokens.addr.port}/`,
  };
  const run = await fastRlm(["q", "--primary-agent", "vertex/gemini-2.5-flash"], {
    files: { "login.json": JSON.stringify(credentials) },
    env: {
      GOOGLE_APPLICATION_CREDENTIALS: "login.json",
      GOOGLE_CLOUD_PROJECT: "p",
      METADATA_SERVER_DETECTION: "none",
    },
    prepare: ({ url }) => ({ env: { RLM_VERTEX_ORIGIN: url } }),
    model: repl("FINAL(1)"),
  });
  assertAnswer(run, 1);
  assert.partialDeepStrictEqual(run.requests, [
    { model: "google/gemini-2.5-flash", headers: { authorization: `Bearer ${KEY}` } },
  ]);
  assertRefused(await fastRlm(["q", "--vertex"]), "GOOGLE_CLOUD_PROJECT");
});
