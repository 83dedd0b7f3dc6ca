import assert from "node:assert/strict";
import { findProvider } from "@pydantic/genai-prices";
import { PROPOSED } from "../../lib/cli/setup.ts";
import { priceOf } from "../../lib/models/prices.ts";
import { mine, print, runFake } from "../models/fake_cli.ts";
import { assertExit, assertMentions, fastRlm, repl } from "../support/mod.ts";

const DONE = repl("FINAL(1)");
const TOKENS = { input: 100_000, output: 10_000 };
const costOf = async (id, baseUrl) => (await priceOf([id], { prices: {}, baseUrl })).of(TOKENS);

/** A completion from `model`, with this `usage`. */
function answering(model, usage) {
  return { status: 200, body: { model, usage, choices: [{ message: { content: DONE } }] } };
}

Deno.test("a model is free at a local address, unless only its vendor can run it", async () => {
  for (const host of ["localhost", "127.0.0.1", "[::1]", "192.168.1.9", "gpu", "mac.local"]) {
    assert.equal(await costOf("deepseek-r1:8b", `http://${host}:11434/v1`), 0, host);
  }
  assert.equal(await costOf("gpt-oss:20b", "http://localhost"), 0);
  assert.ok(await costOf("gpt-5", "http://localhost") > 0);
  assert.ok(await costOf("deepseek-r1", "https://api.deepseek.com") > 0);
  for (const host of ["172.32.0.1", "[2001:db8::1]", "[::ffff:203.0.113.9]", "[fd::1]"]) {
    assert.ok(await costOf("deepseek-r1", `https://${host}`) > 0, host);
  }
  assert.equal(await costOf("deepseek-r1", "http://[fd12::1]"), 0);
});

Deno.test("a release that the table lacks costs more than the one before it", async () => {
  assert.ok(await costOf("gpt-6.9-astra") > await costOf("gpt-6-astra"));
  assert.ok(await costOf("claude-opus-5-9") > await costOf("claude-opus-5"));
  assert.ok(await costOf("gpt-6.9-luna") < await costOf("gpt-6-sol"));
});

Deno.test("the money limit binds a model with no known price, and the user is told of prices", async () => {
  const run = await fastRlm(["q", "--primary-agent", "gpt-9-nova", "--json"], {
    model: { text: repl("1"), usage: { output: 30_000 } },
  });
  assertExit(run, 3);
  assert.partialDeepStrictEqual(run.json.usage, { calls: 2, cost_estimated: true });
  assertMentions(run.stderr, "No price is known for gpt-9-nova", '"prices"', "max_money_spent");
});

Deno.test("the user's prices win, and count cache reads and writes", async () => {
  const prices = { "gpt-5": { input: 4, output: 10, cached: 1 } };
  const prompt_tokens_details = { cached_tokens: 100, cache_write_tokens: 100 };
  const run = await fastRlm(["q", "--primary-agent", "gpt-5", "--json"], {
    config: { prices },
    model: answering("gpt-5", { prompt_tokens: 300, completion_tokens: 10, prompt_tokens_details }),
  });
  assert.equal(run.json.usage.cost, (100 * 4 + 100 * 1 + 100 * 5 + 10 * 10) / 1e6);
});

Deno.test("the model that answered is the one that is priced", async () => {
  const run = await fastRlm(["q", "--primary-agent", "gemini-3.5-flash-lite", "--json"], {
    model: answering("gemini-3.8-flash", { prompt_tokens: 100_000, completion_tokens: 10_000 }),
  });
  assert.equal(run.json.usage.cost, await costOf("gemini-3.8-flash"));
});

Deno.test("a CLI that reports no usage is bound by an estimate, marked as one", async () => {
  const args = ["--json", "--max-money-spent", "0.02"];
  const run = await runFake({ ...mine(print(repl("1"))), args });
  assertExit(run, 3);
  assertMentions(run.json.error, "max_money_spent");
  assert.partialDeepStrictEqual(run.json.usage, { cost_estimated: true, tokens_estimated: true });
});

Deno.test("counts that a CLI gives as text are counts", async () => {
  const entry = { extract: { kind: "json", path: "text" }, usage: { input: "in", output: "out" } };
  const script = print({ text: DONE, in: "1200", out: "34" });
  const { json } = await runFake({ ...mine(script, entry), args: ["--json"] });
  assert.deepEqual([json.usage.total_tokens, json.usage.tokens_estimated], [1234, undefined]);
});

Deno.test("setup proposes models that have a price, and that the table has no successor to", async () => {
  const listed = ["anthropic", "openai", "google"]
    .flatMap((providerId) => findProvider({ providerId }).models.map(({ id }) => id));
  const familyOf = (id) => id.replace(/-\d+([.-]\d)?\b/, "");
  const { "cli:claude-code": _aliases, ...byId } = PROPOSED;
  for (const [strong, cheap] of Object.values(byId)) {
    assert.ok(await costOf(cheap) < await costOf(strong) / 3, cheap);
    for (const id of [strong, cheap]) {
      const versionOf = (id) => parseFloat(id.match(/\d+([.-]\d)?/)[0].replace("-", "."));
      const family = listed.filter((other) => familyOf(other) === familyOf(id));
      assert.equal(family.sort((a, b) => versionOf(b) - versionOf(a))[0], id);
    }
  }
});
