import assert from "node:assert/strict";
import { bodyOf } from "../../lib/models/api/openai.ts";
import { planApiAgent } from "../../lib/models/api/plan.ts";

function routeOf(name, env) {
  const { get } = Deno.env;
  Deno.env.get = (variable) => env[variable];
  try {
    const { baseUrl, modelId } = planApiAgent({ name, label: name, options: {} }, {});
    return `${new URL(baseUrl).host} ${modelId}`;
  } finally {
    Deno.env.get = get;
  }
}

const keys = (...names) => Object.fromEntries(names.map((name) => [`${name}_API_KEY`, "key"]));
const vertex = (GOOGLE_CLOUD_LOCATION) => ({ GOOGLE_CLOUD_PROJECT: "p", GOOGLE_CLOUD_LOCATION });

Deno.test("a model's id goes to the service that knows it", () => {
  const google = "generativelanguage.googleapis.com gemini-3.8-flash";
  const gateway = { RLM_MODEL_BASE_URL: "https://gateway.test", ...keys("ANTHROPIC") };
  const routes = [
    ["claude-x", gateway, "gateway.test claude-x"],
    [
      "anthropic/x",
      { ...gateway, ANTHROPIC_BASE_URL: "https://a.test" },
      "gateway.test anthropic/x",
    ],
    ["claude-x", { ...gateway, ...keys("RLM_ANTHROPIC") }, "api.anthropic.com claude-x"],
    ["claude-x", { ...gateway, RLM_ANTHROPIC_BASE_URL: "https://a.test" }, "a.test claude-x"],
    [
      "anthropic/claude-sonnet-4.6",
      keys("ANTHROPIC", "OPENROUTER"),
      "openrouter.ai anthropic/claude-sonnet-4.6",
    ],
    [
      "anthropic/claude-sonnet-4-6",
      keys("ANTHROPIC", "OPENROUTER"),
      "api.anthropic.com claude-sonnet-4-6",
    ],
    ["anthropic/claude-sonnet-4.6", keys("ANTHROPIC"), "api.anthropic.com claude-sonnet-4-6"],
    ["gemini-3.8-flash", keys("GEMINI", "OPENAI", "OPENROUTER"), google],
    ["google/gemini-3.8-flash", keys("GEMINI"), google],
    [
      "google/gemini-3.8-flash",
      keys("GEMINI", "OPENROUTER"),
      "openrouter.ai google/gemini-3.8-flash",
    ],
    ["vertex/gemini-3.8-flash", vertex(), "aiplatform.googleapis.com google/gemini-3.8-flash"],
    [
      "vertex/gemini-3.8-flash",
      vertex("eu"),
      "aiplatform.eu.rep.googleapis.com google/gemini-3.8-flash",
    ],
    [
      "vertex/gemini-2.5-flash",
      vertex(),
      "us-central1-aiplatform.googleapis.com google/gemini-2.5-flash",
    ],
  ];
  for (const [name, env, route] of routes) assert.equal(routeOf(name, env), route);
  assert.throws(() => routeOf("gemini-3.8-flash", keys("OPENAI")), /GEMINI_API_KEY/);
});

Deno.test("a sub-call turns no thinking on, and pays for no cache write", () => {
  const sent = (modelId, role = "plain", baseUrl = "https://api.openai.com/v1") => {
    const body = bodyOf([], { system: "s", role }, { modelId, baseUrl });
    return [body.reasoning_effort, body.prompt_cache_options?.mode];
  };
  for (const id of ["gpt-5.1", "gpt-5.2-2025-12-11", "gpt-5.4-mini", "gpt-4.1"]) {
    assert.deepEqual(sent(id), [undefined, undefined], id);
  }
  for (const id of ["gpt-5", "gpt-5-mini", "gpt-5.5"]) {
    assert.deepEqual(sent(id), ["low", undefined]);
  }
  for (const id of ["gpt-5.6-luna", "gpt-6-luna"]) assert.deepEqual(sent(id), ["low", "explicit"]);
  assert.deepEqual(sent("gpt-6-luna", "root"), [undefined, undefined]);
  assert.deepEqual(sent("gpt-6-luna", "plain", "https://gateway.test"), ["low", undefined]);
});
